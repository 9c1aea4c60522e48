#include "handlers/form.h"
#include "base/memory.h"
#include "base/text.h"
#include "handlers/formats/urlencoded.h"
#include "handlers/sender/description.h"

/* Ends the member before, if there is one. */
static struct buffer *next_member(struct buffer *object)
{
    if (object->data[object->bytes - 1] != '{')
        buffer_add_text(object, ",");
    return object;
}

static void add_member(struct buffer *object, struct slice name, struct slice value)
{
    json_add_strict(next_member(object), name);
    buffer_add_text(object, ":");
    json_add_strict(object, value);
}

struct form {
    struct reading *reading;
    struct buffer *fields, meta;
    const char *shown[2 * MAX_SOURCES]; /* where the name and the test flag start in the body */
    size_t shown_count;
};

static void note_shown(struct form *form, const struct sources *sources, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (sources->list[i].kind == SOURCE_JSON)
            form->shown[form->shown_count++] = reading_json(form->reading, &sources->list[i]).data;
}

static bool is_shown(const struct form *form, struct slice value)
{
    for (size_t i = 0; i < form->shown_count; i++)
        if (form->shown[i] == value.data)
            return true;
    return false;
}

static bool is_meta(const struct form *form, struct slice name)
{
    const char *prefix = form->reading->sender->form_meta_prefix;
    return prefix && *prefix && slice_take_prefix(&name, prefix);
}

static void add_json_form(struct form *form, struct slice raw)
{
    const struct source *fields = form->reading->sender->form_fields.list;
    struct slice path = slice_of(fields->name), step = slice_of("body"), name, value;
    while (source_take_step(&path, &step)) {
        for (struct slice rest = raw; json_next(&rest, &name, &value) && name.bytes;)
            if (!json_name_is(name, step) && !is_shown(form, value))
                add_member(&form->meta, name, value);
        raw = json_get(raw, step);
    }
    if (!json_is(raw, '{')) {
        /* PHP writes no answers as []. Anything else becomes one field, so that it is not lost. */
        struct slice rest = raw;
        if (json_is(raw, '[') ? json_next(&rest, &name, &value) : raw.bytes && !json_is(raw, 'n')) {
            text_add_json(form->fields, step);
            buffer_add_text(form->fields, ":");
            json_add_strict(form->fields, raw);
        }
        return;
    }
    while (json_next(&raw, &name, &value)) {
        char *decoded;
        bool belongs_in_meta = is_meta(form, json_text(name, &decoded));
        if (!is_shown(form, value))
            add_member(belongs_in_meta ? &form->meta : form->fields, name, value);
        free(decoded);
    }
}

/* The pairs of one name, such as ticked boxes. */
struct group {
    const struct pair *pairs;
    size_t count;
};

static int by_place(const struct pair *a, const struct pair *b)
{
    return (a->name.data > b->name.data) - (a->name.data < b->name.data);
}

static int by_name_and_place(const void *a, const void *b)
{
    int order = urlencoded_compare(((const struct pair *)a)->name, ((const struct pair *)b)->name);
    return order ? order : by_place(a, b);
}

static int by_first_place(const void *a, const void *b)
{
    return by_place(((const struct group *)a)->pairs, ((const struct group *)b)->pairs);
}

static void add_group(struct form *form, struct group group, struct buffer *text)
{
    buffer_clear(text);
    urlencoded_decode(text, group.pairs->name);
    struct buffer *object = is_meta(form, buffer_slice(text)) ? &form->meta : form->fields;
    text_add_json(next_member(object), buffer_slice(text));
    buffer_add_text(object, group.count > 1 ? ":[" : ":");
    for (size_t i = 0; i < group.count; i++) {
        buffer_clear(text);
        urlencoded_decode(text, group.pairs[i].value);
        buffer_add_text(object, i ? "," : "");
        text_add_json(object, buffer_slice(text));
    }
    buffer_add_text(object, group.count > 1 ? "]" : "");
}

static void add_urlencoded_form(struct form *form, struct slice body)
{
    struct buffer list = {0}, text = {0};
    for (struct pair pair; urlencoded_next(&body, &pair);)
        buffer_add(&list, &pair, sizeof pair);
    struct pair *pairs = (void *)list.data;
    size_t count = list.bytes / sizeof *pairs, group_count = 0;
    if (!pairs)
        return;
    qsort(pairs, count, sizeof *pairs, by_name_and_place);
    struct group *groups = memory_resize(NULL, count, sizeof *groups);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || urlencoded_compare(pairs[i - 1].name, pairs[i].name) != 0)
            groups[group_count++] = (struct group){&pairs[i], 0};
        groups[group_count - 1].count++;
    }
    qsort(groups, group_count, sizeof *groups, by_first_place);
    for (size_t i = 0; i < group_count; i++)
        add_group(form, groups[i], &text);
    free(groups);
    buffer_release(&list);
    buffer_release(&text);
}

bool form_write(struct reading *reading, struct buffer *out)
{
    if (!reading_is_form(reading))
        return false;
    const struct sender *sender = reading->sender;
    const struct source whole = {.kind = SOURCE_BODY};
    struct form form = {.reading = reading, .fields = out};
    struct value name, test;
    reading_value(reading, &(struct source){.kind = SOURCE_FORM}, 1, &name);
    reading_value(reading, sender->form_test.list, sender->form_test.count, &test);
    note_shown(&form, &sender->form_name, name.count ? sender->form_name.count : 0);
    note_shown(&form, &sender->form_test, test.sources_asked);

    buffer_add_text(out, "{\"form\":");
    text_add_json(out, name.parts[0]);
    buffer_add_text(out, ",\"fields\":{");
    buffer_add_text(&form.meta, "},\"meta\":{");
    struct slice body = reading_body(reading), raw = reading_json(reading, &whole);
    if (raw.bytes) {
        add_json_form(&form, raw);
    } else if (sender->form_fields.list->kind == SOURCE_BODY && urlencoded_is_likely(body)) {
        add_urlencoded_form(&form, body);
    } else if (body.bytes) { /* we cannot find the answers in it, but a person may */
        buffer_add_text(out, "\"body\":");
        text_add_json(out, body);
    }
    buffer_add_slice(out, buffer_slice(&form.meta));
    bool is_test = slice_is_any_case(test.parts[0], "true") || slice_is(test.parts[0], "1");
    buffer_add_text(out, is_test ? "},\"test\":true}" : "},\"test\":false}");
    buffer_release(&form.meta);
    return true;
}
