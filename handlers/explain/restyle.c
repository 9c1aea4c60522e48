#include "handlers/explain/restyle.h"
#include "base/memory.h"
#include "handlers/formats/json.h"
#include <utf8proc.h>

static const struct layout {
    const char *comma, *colon;
    const char *indent; /* NULL for one line */
} layouts[] = {
    {",", ":", NULL}, {", ", ": ", NULL}, {",", ": ", "  "}, {",", ": ", "    "}, {",", ": ", "\t"},
};

static const struct escaping {
    bool as_found;
    bool all_but_ascii;
    bool slash;
    bool html;
} escapings[] = {
    {.as_found = true},
    {0},                                    /* JavaScript */
    {.all_but_ascii = true},                /* Python */
    {.all_but_ascii = true, .slash = true}, /* PHP */
    {.html = true},                         /* Go, Rails */
};

const size_t restyle_count = COUNT_OF(layouts) * COUNT_OF(escapings);

static void add_character(struct buffer *out, int32_t c, struct slice bytes,
                          const struct escaping *escaping)
{
    static const char plain[] = "\"\\\b\f\n\r\t/", letters[] = "\"\\bfnrt/";
    const char *known = c > 0 && c < 0x80 ? strchr(plain, c) : NULL;
    bool is_html = c == '<' || c == '>' || c == '&' || c == 0x2028 || c == 0x2029;
    if (known && (c != '/' || escaping->slash))
        buffer_add(out, (char[]){'\\', letters[known - plain]}, 2);
    else if (c > 0xffff && escaping->all_but_ascii)
        buffer_format(out, "\\u%04x\\u%04x", 0xd7c0 + ((unsigned)c >> 10),
                      0xdc00 + ((unsigned)c & 0x3ff));
    else if (c < ' ' || (c >= 0x80 && escaping->all_but_ascii) || (is_html && escaping->html))
        buffer_format(out, "\\u%04x", (unsigned)c);
    else
        buffer_add_slice(out, bytes);
}

/* Returns how many bytes the string at start takes. */
static size_t add_string(struct buffer *out, const char *start, const struct escaping *escaping)
{
    struct slice raw = {start, 1};
    while (start[raw.bytes] != '"')
        raw.bytes += start[raw.bytes] == '\\' ? 2 : 1;
    raw.bytes++;
    if (escaping->as_found) {
        buffer_add_slice(out, raw);
        return raw.bytes;
    }
    char *decoded;
    struct slice text = json_text(raw, &decoded);
    buffer_add_text(out, "\"");
    for (size_t i = 0, bytes; i < text.bytes; i += bytes) {
        int32_t c;
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text.data + i,
                                                   (utf8proc_ssize_t)(text.bytes - i), &c);
        bytes = length > 0 ? (size_t)length : 1;
        add_character(out, length > 0 ? c : '?', (struct slice){text.data + i, bytes}, escaping);
    }
    buffer_add_text(out, "\"");
    free(decoded);
    return raw.bytes;
}

static void start_line(struct buffer *out, const struct layout *layout, size_t depth)
{
    if (!layout->indent)
        return;
    buffer_add_text(out, "\n");
    while (depth--)
        buffer_add_text(out, layout->indent);
}

bool restyle(struct slice json, size_t style, struct buffer *out)
{
    const struct layout *layout = &layouts[style % COUNT_OF(layouts)];
    size_t depth = 0;
    char last = '\0';
    for (size_t i = 0; i < json.bytes; i++) {
        char c = json.data[i];
        if (strchr(" \t\r\n", c))
            continue;
        bool opened = last == '{' || last == '[', closes = c == '}' || c == ']';
        depth -= closes;
        if (opened != closes || last == ',')
            start_line(out, layout, depth);
        depth += c == '{' || c == '[';
        if (c == '"')
            i += add_string(out, json.data + i, &escapings[style / COUNT_OF(layouts)]) - 1;
        else if (c == ',' || c == ':')
            buffer_add_text(out, c == ',' ? layout->comma : layout->colon);
        else
            buffer_add(out, &c, 1);
        last = c;
        if (out->bytes > 8 * json.bytes + 4096)
            return false;
    }
    return true;
}
