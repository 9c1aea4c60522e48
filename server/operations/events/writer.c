#include "operations/events/writer.h"
#include "base/memory.h"
#include "base/text.h"
#include "handlers/form.h"
#include "handlers/formats/json.h"

enum {
    MAX_TEXT_BYTES = 80
};

static void add_start(struct buffer *out, struct slice raw)
{
    char *decoded;
    struct slice text = slice_trim(json_text(raw, &decoded));
    size_t kept = text.bytes < MAX_TEXT_BYTES ? text.bytes : MAX_TEXT_BYTES;
    while (kept && kept < text.bytes && (text.data[kept] & 0xc0) == 0x80)
        kept--;
    buffer_add(out, text.data, kept);
    buffer_add_text(out, kept < text.bytes ? "..." : "");
    free(decoded);
}

static bool is_address(struct slice raw)
{
    return memchr(raw.data, '@', raw.bytes) && !memchr(raw.data, ' ', raw.bytes);
}

static bool says_name(struct slice raw)
{
    return memmem(raw.data, raw.bytes, "name", 4) || memmem(raw.data, raw.bytes, "Name", 4);
}

static void add_writer(struct buffer *out, struct slice fields)
{
    struct slice first = {0}, named = {0}, address = {0};
    for (struct slice name, value; json_next(&fields, &name, &value);) {
        if (!json_is(value, '"') || slice_is(value, "\"\""))
            continue;
        struct slice *found = is_address(value) ? &address : says_name(name) ? &named : &first;
        if (!found->bytes)
            *found = value;
    }
    if (named.bytes || (first.bytes && !address.bytes))
        add_start(out, named.bytes ? named : first);
    if (address.bytes) {
        buffer_add_text(out, out->bytes ? ", " : "");
        add_start(out, address);
    }
}

void writer_add_members(cJSON *json, struct reading *reading)
{
    struct buffer form = {0}, text = {0};
    if (form_write(reading, &form)) {
        add_start(&text, json_get(buffer_slice(&form), slice_of("form")));
        text_add_member(json, "form", buffer_slice(&text));
        buffer_clear(&text);
        add_writer(&text, json_get(buffer_slice(&form), slice_of("fields")));
    }
    if (text.bytes)
        text_add_member(json, "writer", buffer_slice(&text));
    buffer_release(&text);
    buffer_release(&form);
}
