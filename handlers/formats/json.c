#include "handlers/formats/json.h"
#include "base/memory.h"
#include "handlers/formats/codec.h"
#include <endian.h>
#include <stdint.h>
#include <utf8proc.h>

/* The steps are tiny and run for every token, so a call would cost more than they do. */
#define STEP static inline __attribute__((always_inline))

/* Each skip_ function returns where its piece of JSON ends, or NULL if it is not there. */

static const char escape_letters[] = "\"\\/bfnrt";
static const char escape_bytes[] = "\"\\/\b\f\n\r\t";

STEP const char *skip_space(const char *at, const char *end)
{
    if (__builtin_expect(at != end && *at > ' ', 1))
        return at;
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

/* The code unit of the \uXXXX that starts here, or -1. */
STEP int32_t code_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    int a = hex_digit(at[2]), b = hex_digit(at[3]), c = hex_digit(at[4]), d = hex_digit(at[5]);
    return (a | b | c | d) < 0 ? -1 : a << 12 | b << 8 | c << 4 | d;
}

/* Most of a body is strings, so this looks at 16 bytes at a time. */
STEP const char *find_quote_or_backslash(const char *at, const char *end)
{
    typedef char block __attribute__((vector_size(16)));
    typedef uint64_t halves __attribute__((vector_size(16)));
    for (; end - at >= 16; at += 16) {
        block bytes;
        memcpy(&bytes, at, sizeof bytes);
        halves hits = (halves)((bytes == '"') | (bytes == '\\'));
        if (hits[0])
            return at + __builtin_ctzll(le64toh(hits[0])) / 8;
        if (hits[1])
            return at + 8 + __builtin_ctzll(le64toh(hits[1])) / 8;
    }
    while (at < end && *at != '"' && *at != '\\')
        at++;
    return at;
}

STEP bool is_escape_letter(char letter)
{
    bool found = false;
    for (size_t i = 0; i < sizeof escape_letters - 1; i++)
        found |= letter == escape_letters[i];
    return found;
}

STEP const char *skip_escapes(const char *at, const char *end)
{
    while (at < end && *at == '\\') {
        if (code_unit(at, end) >= 0)
            at += 6;
        else if (end - at >= 2 && is_escape_letter(at[1]))
            at += 2;
        else
            return NULL;
    }
    return at;
}

STEP const char *skip_string(const char *at, const char *end)
{
    if (at == end || *at++ != '"')
        return NULL;
    while (at && (at = find_quote_or_backslash(at, end)) < end) {
        if (*at == '"')
            return at + 1;
        at = skip_escapes(at, end);
    }
    return NULL;
}

STEP const char *skip_digits(const char *at, const char *end)
{
    const char *start = at;
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at > start ? at : NULL;
}

STEP const char *skip_number(const char *at, const char *end)
{
    at += *at == '-';
    at = at < end && *at == '0' ? at + 1 : skip_digits(at, end);
    if (at && at < end && *at == '.')
        at = skip_digits(at + 1, end);
    if (at && at < end && (*at == 'e' || *at == 'E')) {
        at++;
        at = skip_digits(at + (at < end && (*at == '+' || *at == '-')), end);
    }
    return at;
}

STEP const char *skip_word(const char *at, const char *end, const char *word)
{
    size_t bytes = strlen(word);
    return (size_t)(end - at) >= bytes && memcmp(at, word, bytes) == 0 ? at + bytes : NULL;
}

STEP const char *skip_scalar(const char *at, const char *end)
{
    if (*at == '"')
        return skip_string(at, end);
    switch (*at) {
    case 't':
        return skip_word(at, end, "true");
    case 'f':
        return skip_word(at, end, "false");
    case 'n':
        return skip_word(at, end, "null");
    case 'N':
        return skip_word(at, end, "NaN");
    case 'I':
        return skip_word(at, end, "Infinity");
    default:
        return end - at > 1 && at[1] == 'I' ? skip_word(at, end, "-Infinity")
                                            : skip_number(at, end);
    }
}

/* With the space on both sides. Accepts NULL, so that steps can be chained. */
STEP const char *skip_mark(const char *at, const char *end, char mark)
{
    if (!at || (at = skip_space(at, end)) == end || *at != mark)
        return NULL;
    return skip_space(at + 1, end);
}

/* closers holds the bracket that each outer container waits for: recursion would overflow. */
struct scan {
    const char *end;
    const char *const *paths;
    struct slice *found;
    char *closers;
    size_t closer_capacity;
};

STEP void push_closer(struct scan *scan, size_t depth, char closer)
{
    if (depth == scan->closer_capacity) {
        scan->closer_capacity = 2 * depth + 64;
        scan->closers = memory_resize(scan->closers, scan->closer_capacity, 1);
    }
    scan->closers[depth] = closer;
}

static const char *skip_value(struct scan *scan, const char *at)
{
    const char *end = scan->end;
    size_t depth = 0;
    char closer = '\0';
    while (at && at < end) {
        if (*at == '{' || *at == '[') {
            push_closer(scan, depth++, closer);
            closer = *at == '{' ? '}' : ']';
            at = skip_space(at + 1, end);
            if (at == end || *at != closer)
                goto next_element;
        } else if (!(at = skip_scalar(at, end))) {
            return NULL;
        }
        for (; depth && (at = skip_space(at, end)) < end && *at == closer; at++)
            closer = scan->closers[--depth];
        if (depth == 0)
            return at;
        if (at == end || *at != ',')
            return NULL;
        at = skip_space(at + 1, end);
    next_element:
        if (closer == '}')
            at = skip_mark(skip_string(at, end), end, ':');
    }
    return NULL;
}

/* Decodes the inside of a string that skip_string passed. The result is never longer. */
static struct slice unescape(struct slice inside, char *out)
{
    const char *end = inside.data + inside.bytes;
    char *next = out;
    for (const char *at = inside.data; at < end;) {
        int32_t character = code_unit(at, end);
        if (character >= 0) {
            at += 6;
            int32_t low = character >> 10 == 0xd800 >> 10 ? code_unit(at, end) : 0;
            if (low >= 0xdc00 && low <= 0xdfff) {
                character = 0x10000 + ((character - 0xd800) << 10) + (low - 0xdc00);
                at += 6;
            }
            next += utf8proc_encode_char(character, (utf8proc_uint8_t *)next);
        } else if (*at == '\\') {
            *next++ = escape_bytes[strchr(escape_letters, at[1]) - escape_letters];
            at += 2;
        } else {
            *next++ = *at++;
        }
    }
    return (struct slice){out, (size_t)(next - out)};
}

static const char *read_object(struct scan *scan, const char *at, uint32_t wanted, size_t offset);

/* wanted has a bit for each path that leads to this object; their next step starts at offset. */
static const char *read_member(struct scan *scan, const char *at, uint32_t wanted, size_t offset)
{
    const char *name_end = skip_string(at, scan->end);
    const char *value = skip_mark(name_end, scan->end, ':');
    if (!value)
        return NULL;
    char room[6 * JSON_MAX_PATH_BYTES];
    struct slice name = {at + 1, (size_t)(name_end - at) - 2};
    if (name.bytes <= sizeof room && memchr(name.data, '\\', name.bytes))
        name = unescape(name, room);

    uint32_t here = 0, below = 0;
    for (; wanted; wanted &= wanted - 1) {
        int i = __builtin_ctz(wanted);
        const char *step = scan->paths[i] + offset;
        size_t same = 0;
        while (same < name.bytes && step[same] && step[same] != '.' &&
               step[same] == name.data[same])
            same++;
        if (same == name.bytes && (step[same] == '\0' || step[same] == '.')) {
            *(step[same] ? &below : &here) |= UINT32_C(1) << i;
            scan->found[i] = slice_of(""); /* an earlier member of this name no longer counts */
        }
    }
    at = below && value < scan->end && *value == '{'
             ? read_object(scan, value, below, offset + name.bytes + 1)
             : skip_value(scan, value);
    for (; at && here; here &= here - 1)
        scan->found[__builtin_ctz(here)] = (struct slice){value, (size_t)(at - value)};
    return at;
}

/* Recurses only as deep as a path is long. */
static const char *read_object(struct scan *scan, const char *at, uint32_t wanted, size_t offset)
{
    const char *next = at = skip_mark(at, scan->end, '{');
    if (at && at < scan->end && *at == '}')
        return at + 1;
    while (next) {
        at = read_member(scan, next, wanted, offset);
        next = skip_mark(at, scan->end, ',');
        if (!next && at && (at = skip_space(at, scan->end)) < scan->end && *at == '}')
            return at + 1;
    }
    return NULL;
}

static void find_nothing(struct slice *found, size_t count)
{
    for (size_t i = 0; i < count; i++)
        found[i] = slice_of("");
}

bool json_find(struct slice text, const char *const *paths, size_t count, struct slice *found)
{
    find_nothing(found, count);
    if (text.bytes == 0)
        return false;
    slice_take_prefix(&text, BYTE_ORDER_MARK);
    struct scan scan = {.end = text.data + text.bytes, .paths = paths, .found = found};
    const char *at = skip_space(text.data, scan.end);
    at = at < scan.end && *at == '{'
             ? read_object(&scan, at, (uint32_t)((UINT64_C(1) << count) - 1), 0)
             : skip_value(&scan, at);
    free(scan.closers);
    if (at && skip_space(at, scan.end) == scan.end)
        return true;
    find_nothing(found, count);
    return false;
}

struct slice json_text(struct slice raw, char **decoded)
{
    *decoded = NULL;
    if (raw.bytes == 0 || *raw.data == '{' || *raw.data == '[' || *raw.data == 'n')
        return slice_of("");
    if (*raw.data != '"')
        return raw;
    struct slice inside = {raw.data + 1, raw.bytes - 2};
    if (!memchr(inside.data, '\\', inside.bytes))
        return inside;
    *decoded = memory_resize(NULL, inside.bytes, 1);
    return unescape(inside, *decoded);
}
