#include "operations/search/unescape.h"
#include "base/memory.h"
#include "handlers/formats/codec.h"
#include "operations/search/lanes.h"
#include <utf8proc.h>

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_VALUES = 0x400,
    REFERENCE_MAX_DIGITS = 7,
};

/* Each reads the escape that starts text, adds what it stands for, and returns its length or 0. */
typedef size_t escape_fn(struct buffer *out, struct slice text);

static bool has_at(struct slice text, size_t at, const char *expected)
{
    size_t length = strlen(expected);
    return at + length <= text.bytes && memcmp(text.data + at, expected, length) == 0;
}

/* Reads up to max_digits, and returns how many there were. */
static size_t read_number(struct slice text, size_t at, size_t max_digits, int base, int32_t *value)
{
    size_t count = 0;
    for (*value = 0; count < max_digits && at + count < text.bytes; count++) {
        int digit = hex_digit(text.data[at + count]);
        if (digit < 0 || digit >= base)
            break;
        *value = *value * base + digit;
    }
    return count;
}

static bool add_character(struct buffer *out, int32_t character)
{
    if (!utf8proc_codepoint_valid(character))
        return false;
    utf8proc_uint8_t *room = (utf8proc_uint8_t *)buffer_reserve(out, 4);
    buffer_commit(out, (size_t)utf8proc_encode_char(character, room));
    return true;
}

static size_t read_byte(struct buffer *out, struct slice text, size_t at)
{
    int32_t value;
    if (read_number(text, at, 2, 16, &value) < 2)
        return 0;
    buffer_add(out, &(char){(char)value}, 1);
    return at + 2;
}

static bool read_code_unit(struct slice text, size_t at, int32_t *unit)
{
    return has_at(text, at, "\\u") && read_number(text, at + 2, 4, 16, unit) == 4;
}

static bool is_surrogate(int32_t unit, int32_t first)
{
    return unit >= first && unit < first + SURROGATE_VALUES;
}

static size_t read_backslash(struct buffer *out, struct slice text)
{
    static const char letters[] = "\"\\/'bfnrt", meanings[] = "\"\\/'\b\f\n\r\t";
    int32_t unit, low;
    if (read_code_unit(text, 0, &unit)) {
        if (!is_surrogate(unit, HIGH_SURROGATES) || !read_code_unit(text, 6, &low) ||
            !is_surrogate(low, LOW_SURROGATES))
            return add_character(out, unit) ? 6 : 0;
        add_character(out,
                      0x10000 + (unit - HIGH_SURROGATES) * SURROGATE_VALUES + low - LOW_SURROGATES);
        return 12;
    }
    if (has_at(text, 0, "\\x"))
        return read_byte(out, text, 2);
    const char *letter = text.bytes > 1 ? memchr(letters, text.data[1], sizeof letters - 1) : NULL;
    if (!letter)
        return 0;
    buffer_add(out, &meanings[letter - letters], 1);
    return 2;
}

static size_t read_percent(struct buffer *out, struct slice text)
{
    return read_byte(out, text, 1);
}

static size_t read_html(struct buffer *out, struct slice text)
{
    static const char *const named[][2] = {
        {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"},
    };
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (has_at(text, 0, named[i][0])) {
            buffer_add_text(out, named[i][1]);
            return strlen(named[i][0]);
        }
    if (!has_at(text, 0, "&#"))
        return 0;
    bool is_hex = has_at(text, 2, "x") || has_at(text, 2, "X");
    size_t at = is_hex ? 3 : 2;
    int32_t character;
    size_t digits = read_number(text, at, REFERENCE_MAX_DIGITS, is_hex ? 16 : 10, &character);
    return digits && has_at(text, at + digits, ";") && add_character(out, character)
               ? at + digits + 1
               : 0;
}

static size_t read_plus(struct buffer *out, struct slice text)
{
    (void)text;
    buffer_add_text(out, " ");
    return 1;
}

static const struct {
    char opener;
    escape_fn *read;
} escapings[] = {
    [ESCAPING_BACKSLASH] = {'\\', read_backslash},
    [ESCAPING_PERCENT] = {'%', read_percent},
    [ESCAPING_HTML] = {'&', read_html},
    [ESCAPING_PLUS] = {'+', read_plus},
};

bool unescape(struct buffer *out, struct slice text, enum escaping escaping)
{
    bool had_escape = false;
    const char *opener;
    buffer_clear(out);
    while (text.bytes && (opener = memchr(text.data, escapings[escaping].opener, text.bytes))) {
        buffer_add(out, text.data, (size_t)(opener - text.data));
        text = slice_after(text, (size_t)(opener - text.data));
        size_t length = escapings[escaping].read(out, text);
        if (!length)
            buffer_add(out, opener, 1);
        had_escape = had_escape || length;
        text = slice_after(text, length ? length : 1);
    }
    if (had_escape)
        buffer_add_slice(out, text);
    return had_escape;
}

/* An escaped backslash ends in a backslash, and an escaped ampersand in a semicolon. */
bool unescape_is_simple(struct slice text)
{
    lanes is_hard = {0};
    for (size_t at = 0; at < text.bytes; at += sizeof(lanes)) {
        lanes byte = lanes_at(text, at), next = lanes_at(text, at + 1);
        is_hard |= (byte <= 0) | (byte == '%') |
                   ((byte == '\\') & ((next == 'u') | (next == 'x'))) |
                   (((byte == '&') | (byte == ';')) & (next == '#'));
    }
    return !lanes_any(is_hard);
}
