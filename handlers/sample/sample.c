#include "handlers/sample/sample.h"
#include "base/clock.h"
#include "base/memory.h"
#include "handlers/formats/urlencoded.h"
#include "handlers/sample/sample_bodies.h"
#include "handlers/sender/description.h"
#include <cJSON.h>
#include <fnmatch.h>

/* What the $ words of a template stand for. */
struct filling {
    const struct event_facts *facts;
    const char *hex;
};

static void add_word(struct buffer *out, struct slice *rest, const struct filling *filling)
{
    const char *hex = filling->hex, *type = filling->facts->type;
    const char *dot = type ? strrchr(type, '.') : NULL;
    if (slice_take_prefix(rest, "id"))
        buffer_add_text(out, filling->facts->id);
    else if (slice_take_prefix(rest, "hex"))
        buffer_format(out, "%.20s", hex);
    else if (slice_take_prefix(rest, "uuid"))
        buffer_format(out, "%.8s-%.4s-4%.3s-a%.3s-%.12s", hex, hex + 8, hex + 13, hex + 17,
                      hex + 20);
    else if (slice_take_prefix(rest, "number"))
        buffer_add_number(out, 1 + (int64_t)(strtoull(hex + 20, NULL, 16) >> 8));
    else if (slice_take_prefix(rest, "time"))
        buffer_add_text(out, clock_text(filling->facts->now_ms).text);
    else if (slice_take_prefix(rest, "seconds"))
        buffer_add_number(out, filling->facts->now_ms / 1000);
    else if (slice_take_prefix(rest, "ms"))
        buffer_add_number(out, filling->facts->now_ms);
    else if (type && slice_take_prefix(rest, "type"))
        json_add_escaped(out, slice_of(type));
    else if (type && slice_take_prefix(rest, "object"))
        json_add_escaped(out, (struct slice){type, dot ? (size_t)(dot - type) : strlen(type)});
    else if (slice_take_prefix(rest, "action"))
        json_add_escaped(out, slice_of(dot ? dot + 1 : ""));
}

static void fill(struct buffer *out, const char *template, const struct filling *filling)
{
    for (struct slice rest = slice_of(template); rest.bytes;) {
        char c = *rest.data;
        rest = (struct slice){rest.data + 1, rest.bytes - 1};
        if (c == '$')
            add_word(out, &rest, filling);
        else
            buffer_add(out, c == '\'' ? "\"" : &c, 1);
    }
}

/* It becomes URL-encoded if the description reads any field of such a body. */
struct custom_body {
    const struct sender *sender;
    cJSON *root;
    struct buffer pairs;
};

/* The first value for a member stands. Takes over item. */
static void put_item(cJSON *object, const char *written_path, cJSON *item)
{
    struct slice path = slice_of(written_path);
    for (struct slice step; cJSON_IsObject(object) && source_take_step(&path, &step);) {
        char *name = memory_copy_slice(step);
        cJSON *inner = cJSON_GetObjectItemCaseSensitive(object, name);
        if (!inner && path.bytes)
            inner = cJSON_AddObjectToObject(object, name);
        else if (!inner && cJSON_AddItemToObject(object, name, item))
            item = NULL;
        object = inner;
        free(name);
    }
    cJSON_Delete(item);
}

static void put_member(void *context, const struct source *source, struct slice value)
{
    struct custom_body *body = context;
    if (source->kind == SOURCE_URLENCODED)
        urlencoded_put(&body->pairs, source->name, value);
    if (source->kind != SOURCE_JSON)
        return;
    char *text = memory_copy_slice(value);
    const struct sources *timestamp = &body->sender->timestamp;
    bool is_number = source >= timestamp->list && source < timestamp->list + timestamp->count &&
                     body->sender->timestamp_unit != TIMESTAMP_RFC3339;
    put_item(body->root, source->name, (is_number ? cJSON_CreateRaw : cJSON_CreateString)(text));
    free(text);
}

static void put_answer(struct custom_body *body, const char *name, const char *text)
{
    const char *fields = body->sender->form_fields.list->name;
    char *path = memory_format("%s%s%s", fields, *fields ? "." : "", name);
    put_item(body->root, path, cJSON_CreateString(text));
    if (body->pairs.bytes)
        urlencoded_put(&body->pairs, name, slice_of(text));
    free(path);
}

/* Of a sender from the configuration we know only the members that its description names. */
static void make_custom(const struct sender *sender, struct sample *sample)
{
    struct custom_body body = {.sender = sender, .root = memory_checked(cJSON_CreateObject())};
    struct slice id = slice_of(sample->facts.id);
    facts_place(sender, &sample->facts, true, put_member, &body);
    for (size_t i = 0; i < sender->piece_count; i++)
        put_member(&body, &sender->message[i].source, id);
    if (sender_is_form_type(sender, sample->facts.type)) {
        put_member(&body, sender->form_name.list, slice_of("Contact"));
        put_answer(&body, "name", "Test visitor");
        put_answer(&body, "email", "visitor@example.com");
    }
    bool is_urlencoded = body.pairs.bytes || description_signs(sender, PIECE_PARAMS);
    put_member(&body,
               &(struct source){.kind = is_urlencoded ? SOURCE_URLENCODED : SOURCE_JSON,
                                .name = "test_delivery"},
               id);
    char *text = memory_checked(cJSON_PrintUnformatted(body.root));
    buffer_add_text(&sample->body, is_urlencoded ? body.pairs.data : text);
    free(text);
    cJSON_Delete(body.root);
    buffer_release(&body.pairs);
}

static const struct sample_body *row_of(const struct sender *sender, size_t index)
{
    for (const struct sample_body *row = sample_bodies; row->senders && sender->is_builtin; row++)
        if (fnmatch(row->senders, sender->name, FNM_EXTMATCH) == 0 && index-- == 0)
            return row;
    return NULL;
}

const char *sample_type(const struct sender *sender, size_t index)
{
    const struct sample_body *row = row_of(sender, index);
    return row ? row->type : NULL;
}

static const struct sample_body *find_body(const struct sender *sender, const char *type)
{
    const struct sample_body *row;
    for (size_t i = 0; type && (row = row_of(sender, i)); i++)
        if (strcmp(row->type, type) == 0)
            return row;
    return row_of(sender, 0);
}

void sample_make(const struct sender *sender, const char *type, int64_t now_ms,
                 const unsigned char random[SAMPLE_RANDOM_BYTES], struct sample *sample)
{
    const struct sample_body *row = find_body(sender, type);
    *sample = (struct sample){.facts = {"", type ? type : row ? row->type : "test", now_ms}};
    struct buffer hex = {0};
    codec_encode(ENCODING_HEX, random, SAMPLE_RANDOM_BYTES, &hex);
    struct filling filling = {&sample->facts, hex.data};
    fill(&sample->id, row ? row->id : "$hex", &filling);
    sample->facts.id = sample->id.data;
    if (row)
        fill(&sample->body, row->body, &filling);
    else
        make_custom(sender, sample);
    buffer_release(&hex);
}

void sample_release(struct sample *sample)
{
    buffer_release(&sample->id);
    buffer_release(&sample->body);
}
