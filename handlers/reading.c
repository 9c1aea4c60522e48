#include "handlers/reading.h"
#include "base/memory.h"
#include "base/text.h"
#include "handlers/formats/compression.h"
#include "handlers/formats/sha256.h"
#include "handlers/formats/urlencoded.h"
#include "handlers/sender/description.h"
#include <stddef.h>

void reading_start(struct reading *reading, const struct sender *sender,
                   const struct source_set *set, const struct request *request,
                   int64_t max_body_bytes)
{
    memset(reading, 0, offsetof(struct reading, found_room));
    reading->sender = sender;
    reading->request = request;
    reading->paths = set ? &set->paths : &sender->paths;
    reading->max_body_bytes = (size_t)max_body_bytes;
}

void reading_release(struct reading *reading)
{
    void **owned = (void **)reading->owned.data;
    for (size_t i = 0; i < reading->owned.bytes / sizeof *owned; i++)
        free(owned[i]);
    buffer_release(&reading->owned);
}

static void *own(struct reading *reading, void *memory)
{
    if (memory)
        buffer_add(&reading->owned, (const void *)&memory, sizeof memory);
    return memory;
}

static struct slice own_buffer(struct reading *reading, struct buffer buffer)
{
    own(reading, buffer.data);
    return buffer_slice(&buffer);
}

struct slice reading_body(struct reading *reading)
{
    if (!reading->has_body) {
        struct buffer decoded = {0};
        struct slice sent = reading->request->body;
        bool is_plain =
            reading->max_body_bytes == 0 ||
            compression_decode(sent, reading->max_body_bytes, &decoded) == DECODING_PLAIN;
        reading->body = is_plain ? sent : own_buffer(reading, decoded);
        reading->has_body = true;
    }
    return reading->body;
}

static struct slice pairs_of(struct reading *reading, const struct source *source)
{
    if (source->kind == SOURCE_QUERY)
        return reading->request->query;
    struct slice body = reading_body(reading);
    return urlencoded_is_likely(body) ? body : slice_of("");
}

/* Counts the pairs of that name, and sets text to the last, as JSON does with a repeated name. */
static size_t read_pair(struct reading *reading, struct slice pairs, const char *name,
                        struct slice *text)
{
    size_t count = 0;
    struct slice encoded;
    while (urlencoded_find(&pairs, name, &encoded))
        count++;
    if (count) {
        struct buffer decoded = {0};
        urlencoded_decode(&decoded, encoded);
        *text = own_buffer(reading, decoded);
    }
    return count;
}

static void scan(struct reading *reading)
{
    size_t places = reading->paths->count + 1;
    reading->found = places <= COUNT_OF(reading->found_room)
                         ? reading->found_room
                         : own(reading, memory_resize(NULL, places, sizeof *reading->found));
    struct slice text = reading_body(reading);
    if (reading->sender->json_field && urlencoded_is_likely(text))
        read_pair(reading, text, reading->sender->json_field, &text);
    json_find(text, reading->paths, reading->found);
}

/* A raw value, and its place among the paths of the scan while those still lead on. */
struct position {
    struct slice raw;
    size_t place;
    bool is_on_path;
};

static void step_down(const struct reading *reading, struct position *at, struct slice step)
{
    at->place = at->is_on_path ? json_paths_follow(reading->paths, at->place, step) : 0;
    at->is_on_path = at->place != 0;
    at->raw = at->is_on_path ? reading->found[at->place] : json_get(at->raw, step);
}

/* Takes steps off path up to its end, or up to and with a *. Returns whether it met one. */
static bool follow(const struct reading *reading, struct position *at, struct slice *path)
{
    for (struct slice step; source_take_step(path, &step); step_down(reading, at, step))
        if (slice_is(step, "*"))
            return true;
    return false;
}

static struct position top_of(struct reading *reading)
{
    if (!reading->found)
        scan(reading);
    return (struct position){reading->found[0], 0, true};
}

static struct position position_of(struct reading *reading, const struct source *source)
{
    struct position at = top_of(reading);
    struct slice path = slice_of(source->kind == SOURCE_JSON ? source->name : "");
    follow(reading, &at, &path);
    return at;
}

struct slice reading_json(struct reading *reading, const struct source *source)
{
    return position_of(reading, source).raw;
}

bool reading_is_form(struct reading *reading)
{
    const struct sender *sender = reading->sender;
    if (!reading->knows_form && sender_has_forms(sender)) {
        struct value type;
        reading_value(reading, sender->type.list, sender->type.count, &type);
        reading->is_form = sender_is_form_type(sender, own(reading, value_text(&type)));
    }
    reading->knows_form = true;
    return reading->is_form;
}

/* Where the value of a json, urlencoded, query or field source lies: one of these two is set. */
struct location {
    struct slice raw, pairs;
};

static struct location locate(struct reading *reading, const struct source *source)
{
    struct location location = {slice_of(""), slice_of("")};
    const struct source *fields = reading->sender->form_fields.list;
    if (source->kind == SOURCE_JSON) {
        location.raw = reading_json(reading, source);
    } else if (source->kind != SOURCE_FIELD) {
        location.pairs = pairs_of(reading, source);
    } else if (reading_is_form(reading)) {
        struct position at = position_of(reading, fields);
        if (at.raw.bytes == 0 && fields->kind == SOURCE_BODY)
            location.pairs = pairs_of(reading, source);
        step_down(reading, &at, slice_of(source->name));
        location.raw = at.raw;
    }
    return location;
}

static bool is_filled_container(struct slice raw)
{
    return (json_is(raw, '[') || json_is(raw, '{')) && slice_trim(slice_after(raw, 1)).bytes > 1;
}

static bool any_pair(struct slice pairs, const char *name, reading_test_fn *test, void *context)
{
    struct buffer text = {0};
    bool found = false;
    for (struct slice encoded; !found && urlencoded_find(&pairs, name, &encoded);) {
        buffer_clear(&text);
        urlencoded_decode(&text, encoded);
        found = text.bytes && test(context, buffer_slice(&text));
    }
    buffer_release(&text);
    return found;
}

static bool add_element(void *context, struct slice text)
{
    struct buffer *list = context;
    buffer_add_text(list, list->bytes ? "," : "[");
    (text_is_utf8(text) ? text_add_json : buffer_add_slice)(list, text);
    return false;
}

/* Like request_header, the read_ functions count what they find, and set text. */

static size_t read_located(struct reading *reading, const struct source *source, bool whole,
                           struct slice *text)
{
    struct location location = locate(reading, source);
    struct buffer json = {0};
    char *decoded;
    *text = json_text(location.raw, &decoded);
    own(reading, decoded);
    size_t count =
        location.pairs.bytes ? read_pair(reading, location.pairs, source->name, text) : 1;
    if (whole && count > 1) {
        any_pair(location.pairs, source->name, add_element, &json);
        buffer_add_text(&json, json.bytes ? "]" : "");
    } else if (whole && is_filled_container(location.raw)) {
        /* The strict form would merge bytes that are not UTF-8. As they are, they get a stand-in.
         */
        (text_is_utf8(location.raw) ? json_add_strict : buffer_add_slice)(&json, location.raw);
    }
    if (json.data)
        *text = own_buffer(reading, json);
    return count;
}

static size_t read_item(const struct reading *reading, const char *name, struct slice *text)
{
    const struct sources *headers = &reading->sender->signature_headers;
    struct slice entries = {0}, entry;
    for (size_t i = 0; i < headers->count && entries.bytes == 0; i++)
        request_header(reading->request, headers->list[i].name, &entries);
    size_t count = 0;
    while (slice_take_field(&entries, reading->sender->separator, &entry))
        if (slice_take_prefix(&entry, name) && slice_take_prefix(&entry, "=") && count++ == 0)
            *text = entry;
    return count;
}

static struct slice read_sha256(struct reading *reading)
{
    if (reading->sha256.bytes == 0) {
        /* Where the address is signed, two real events may differ only in their query strings. */
        const struct request *request = reading->request;
        struct slice pieces[] = {request->query, slice_of("\n"), request->body};
        size_t first = request->query.bytes && sender_signs_url(reading->sender) ? 0 : 2;
        struct sha256 digest = sha256_of(pieces + first, COUNT_OF(pieces) - first);
        struct buffer hex = {0};
        codec_encode(ENCODING_HEX, digest.bytes, sizeof digest.bytes, &hex);
        reading->sha256 = own_buffer(reading, hex);
    }
    return reading->sha256;
}

static struct slice read_form_name(struct reading *reading)
{
    const struct sources *sources = &reading->sender->form_name;
    struct value name;
    reading_value(reading, sources->list, reading_is_form(reading) ? sources->count : 0, &name);
    return name.count > 1 ? slice_of(own(reading, value_text(&name))) : name.parts[0];
}

static size_t read_source(struct reading *reading, const struct source *source, bool whole,
                          struct slice *text)
{
    *text = slice_of("");
    switch (source->kind) {
    case SOURCE_HEADER:
        return request_header(reading->request, source->name, text);
    case SOURCE_ITEM:
        return read_item(reading, source->name, text);
    case SOURCE_JSON:
    case SOURCE_URLENCODED:
    case SOURCE_QUERY:
    case SOURCE_FIELD:
        return read_located(reading, source, whole, text);
    case SOURCE_SHA256:
        *text = read_sha256(reading);
        break;
    case SOURCE_FORM:
        *text = read_form_name(reading);
        break;
    case SOURCE_BODY:
        *text = reading_body(reading);
        break;
    case SOURCE_NONE:
    case SOURCE_KINDS:
        break;
    }
    return 1;
}

static void read_first(struct reading *reading, const struct source *list, size_t count, bool whole,
                       struct value *value)
{
    value->count = value->sources_asked = 0;
    value->repeated = false;
    bool has_all_parts = true;
    while (value->sources_asked < count) {
        const struct source *source = &list[value->sources_asked++];
        struct slice *part = &value->parts[value->count++];
        value->repeated |= read_source(reading, source, whole, part) > 1;
        has_all_parts &= part->bytes > 0;
        if (source->joins_next)
            continue;
        if (has_all_parts)
            return;
        value->count = 0;
        has_all_parts = true;
    }
    value->parts[0] = slice_of("");
}

void reading_value(struct reading *reading, const struct source *list, size_t count,
                   struct value *value)
{
    read_first(reading, list, count, false, value);
}

void reading_whole_value(struct reading *reading, const struct source *list, size_t count,
                         struct value *value)
{
    read_first(reading, list, count, true, value);
}

static bool test_raw(struct slice raw, reading_test_fn *test, void *context)
{
    char *decoded = NULL;
    struct slice text = is_filled_container(raw) ? raw : json_text(raw, &decoded);
    bool passes = text.bytes && test(context, text);
    free(decoded);
    return passes;
}

/* Recurses once for each step *. */
static bool any_below(const struct reading *reading, struct position at, struct slice path,
                      reading_test_fn *test, void *context)
{
    bool met_star = follow(reading, &at, &path);
    if (!json_is(at.raw, '['))
        return !met_star && test_raw(at.raw, test, context);
    for (struct slice name, element; json_next(&at.raw, &name, &element);)
        if (met_star ? any_below(reading, (struct position){.raw = element}, path, test, context)
                     : test_raw(element, test, context))
            return true;
    return false;
}

static bool any_header(const struct request *request, const char *name, reading_test_fn *test,
                       void *context)
{
    for (size_t i = 0; i < request->header_count; i++)
        if (slice_is_any_case(request->headers[i].name, name) && request->headers[i].value.bytes &&
            test(context, request->headers[i].value))
            return true;
    return false;
}

bool reading_any(struct reading *reading, const struct source *source, reading_test_fn *test,
                 void *context)
{
    if (source->kind == SOURCE_HEADER)
        return any_header(reading->request, source->name, test, context);
    if (source->kind == SOURCE_JSON)
        return any_below(reading, top_of(reading), slice_of(source->name), test, context);
    if (source->kind == SOURCE_URLENCODED || source->kind == SOURCE_QUERY ||
        source->kind == SOURCE_FIELD) {
        struct location location = locate(reading, source);
        return any_pair(location.pairs, source->name, test, context) ||
               any_below(reading, (struct position){.raw = location.raw}, slice_of(""), test,
                         context);
    }
    struct slice text;
    read_source(reading, source, false, &text);
    return text.bytes && test(context, text);
}
