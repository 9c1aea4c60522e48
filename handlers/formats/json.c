#include "handlers/formats/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "handlers/formats/codec.h"
#include <limits.h>
#include <stdint.h>
#include <utf8proc.h>

/* The steps are tiny and run for every token, so a call would cost more than they do. */
#define STEP static inline __attribute__((always_inline))

/* Each skip_ function returns where its piece of JSON ends, or NULL if it is not there. */

/* The byte that a backslash and this one stand for, or 0. */
static const char escaped[UCHAR_MAX + 1] = {
    ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};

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

/* Most of a body is strings, so the quotes and backslashes are found for 64 bytes at a time. */
enum {
    WINDOW_BYTES = 64
};

/* Starts zeroed. */
struct window {
    uintptr_t start;
    uint64_t marks; /* a bit for each byte, the first byte's lowest */
};

STEP uint64_t marks_at(const char *at)
{
    typedef unsigned char block __attribute__((vector_size(16)));
    typedef uint64_t halves __attribute__((vector_size(16)));
    const block weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint64_t sums_bytes = 0x0101010101010101; /* into the top one, as a factor */
    uint64_t marks = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < WINDOW_BYTES; i += sizeof(block)) {
        block bytes;
        memcpy(&bytes, at + i, sizeof bytes);
        halves hits = (halves)((block)((bytes == '"') | (bytes == '\\')) & weights);
        marks |= (hits[0] * sums_bytes >> 56 | hits[1] * sums_bytes >> 56 << 8) << i;
    }
    return marks;
}

STEP const char *find_quote_or_backslash(struct window *window, const char *at, const char *end)
{
    uintptr_t offset = (uintptr_t)at - window->start;
    if (offset < WINDOW_BYTES) {
        if (window->marks >> offset)
            return at + __builtin_ctzll(window->marks >> offset);
        at += WINDOW_BYTES - offset;
    }
    for (; end - at >= WINDOW_BYTES; at += WINDOW_BYTES) {
        *window = (struct window){(uintptr_t)at, marks_at(at)};
        if (window->marks)
            return at + __builtin_ctzll(window->marks);
    }
    while (at < end && *at != '"' && *at != '\\')
        at++;
    return at;
}

STEP const char *skip_escapes(const char *at, const char *end)
{
    while (at < end && *at == '\\') {
        if (code_unit(at, end) >= 0)
            at += 6;
        else if (end - at >= 2 && escaped[(unsigned char)at[1]])
            at += 2;
        else
            return NULL;
    }
    return at;
}

STEP const char *skip_string(struct window *window, const char *at, const char *end)
{
    if (at == end || *at++ != '"')
        return NULL;
    while (at && (at = find_quote_or_backslash(window, at, end)) < end) {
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

STEP const char *skip_scalar(struct window *window, const char *at, const char *end)
{
    if (*at == '"')
        return skip_string(window, at, end);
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
    const struct json_paths *paths;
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
    struct window window = {0};
    size_t depth = 0;
    char closer = '\0';
    while (at && at < end) {
        if (*at == '{' || *at == '[') {
            push_closer(scan, depth++, closer);
            closer = *at == '{' ? '}' : ']';
            at = skip_space(at + 1, end);
            if (at == end || *at != closer)
                goto next_element;
        } else if (!(at = skip_scalar(&window, at, end))) {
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
            at = skip_mark(skip_string(&window, at, end), end, ':');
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
            *next++ = escaped[(unsigned char)at[1]];
            at += 2;
        } else {
            *next++ = *at++;
        }
    }
    return (struct slice){out, (size_t)(next - out)};
}

/* The steps from one place form a list. The step that leads to place n is steps[n - 1]. */
struct json_step {
    struct slice name;
    size_t index; /* in a list, or SIZE_MAX */
    size_t first_below, next_beside;
};

static size_t index_of(struct slice step)
{
    size_t index = 0;
    for (size_t i = 0; i < step.bytes; i++) {
        if (step.data[i] < '0' || step.data[i] > '9' || (i == 1 && index == 0) || i > 9)
            return SIZE_MAX;
        index = index * 10 + (size_t)(step.data[i] - '0');
    }
    return step.bytes ? index : SIZE_MAX;
}

STEP size_t first_below(const struct json_paths *paths, size_t place)
{
    return place ? paths->steps[place - 1].first_below : paths->count > 0;
}

#define FOR_EACH_BELOW(place, paths, from)                                                         \
    for (size_t place = first_below(paths, from); (place);                                         \
         (place) = (paths)->steps[(place)-1].next_beside)

size_t json_paths_follow(const struct json_paths *paths, size_t from, struct slice step)
{
    FOR_EACH_BELOW (place, paths, from)
        if (slice_equal(paths->steps[place - 1].name, step))
            return place;
    return 0;
}

size_t json_paths_add(struct json_paths *paths, size_t from, struct slice step)
{
    size_t last = 0;
    FOR_EACH_BELOW (place, paths, from) {
        if (slice_equal(paths->steps[place - 1].name, step))
            return place;
        last = place;
    }
    paths->steps = memory_resize(paths->steps, paths->count + 1, sizeof *paths->steps);
    paths->steps[paths->count++] =
        (struct json_step){.name = slice_of(memory_copy_slice(step)), .index = index_of(step)};
    if (last)
        paths->steps[last - 1].next_beside = paths->count;
    else if (from)
        paths->steps[from - 1].first_below = paths->count;
    return paths->count;
}

void json_paths_release(struct json_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free((char *)paths->steps[i].name.data);
    free(paths->steps);
    *paths = (struct json_paths){0};
}

enum {
    NAME_ROOM = 6 * JSON_MAX_STEP_BYTES /* a longer name is too long for a step, however escaped */
};

STEP struct slice name_text(struct slice name, char room[NAME_ROOM])
{
    struct slice inside = {name.data + 1, name.bytes - 2};
    bool is_escaped = inside.bytes <= NAME_ROOM && memchr(inside.data, '\\', inside.bytes);
    return is_escaped ? unescape(inside, room) : inside;
}

static size_t place_of_member(const struct json_paths *paths, size_t from, struct slice name)
{
    char room[NAME_ROOM];
    return json_paths_follow(paths, from, name_text(name, room));
}

static size_t place_of_element(const struct json_paths *paths, size_t from, size_t index)
{
    FOR_EACH_BELOW (place, paths, from)
        if (paths->steps[place - 1].index == index)
            return place;
    return 0;
}

static void forget(struct scan *scan, size_t from)
{
    scan->found[from] = slice_of("");
    FOR_EACH_BELOW (place, scan->paths, from)
        forget(scan, place);
}

static const char *read_value(struct scan *scan, const char *at, size_t place);

static const char *read_container(struct scan *scan, const char *at, size_t from)
{
    const char *end = scan->end;
    char closer = *at == '{' ? '}' : ']';
    at = skip_space(at + 1, end);
    if (at < end && *at == closer)
        return at + 1;
    for (size_t index = 0;; index++) {
        size_t place;
        if (closer == '}') {
            const char *name = at, *name_end = skip_string(&(struct window){0}, at, end);
            if (!(at = skip_mark(name_end, end, ':')))
                return NULL;
            place =
                place_of_member(scan->paths, from, (struct slice){name, (size_t)(name_end - name)});
        } else {
            place = place_of_element(scan->paths, from, index);
        }
        at = place ? read_value(scan, at, place) : skip_value(scan, at);
        if (!at || (at = skip_space(at, end)) == end)
            return NULL;
        if (*at != ',')
            return *at == closer ? at + 1 : NULL;
        at = skip_space(at + 1, end);
    }
}

/* Recurses only as deep as a path is long. */
static const char *read_value(struct scan *scan, const char *at, size_t place)
{
    if (scan->found[place].bytes)
        forget(scan, place); /* an earlier member of this name no longer counts */
    bool goes_on = first_below(scan->paths, place) && at < scan->end && (*at == '{' || *at == '[');
    const char *end = goes_on ? read_container(scan, at, place) : skip_value(scan, at);
    if (end)
        scan->found[place] = (struct slice){at, (size_t)(end - at)};
    return end;
}

bool json_find(struct slice text, const struct json_paths *paths, struct slice *found)
{
    struct scan scan = {.paths = paths, .found = found};
    forget(&scan, 0);
    if (text.bytes == 0)
        return false;
    slice_take_prefix(&text, BYTE_ORDER_MARK);
    scan.end = text.data + text.bytes;
    const char *at = read_value(&scan, skip_space(text.data, scan.end), 0);
    free(scan.closers);
    if (at && skip_space(at, scan.end) == scan.end)
        return true;
    forget(&scan, 0);
    return false;
}

bool json_is_valid(struct slice text)
{
    struct slice whole;
    return json_find(text, &(struct json_paths){0}, &whole);
}

/* Between calls, rest starts at a comma or at the closing bracket, and ends with that bracket. */
bool json_next(struct slice *rest, struct slice *name, struct slice *value)
{
    if (!json_is(*rest, '{') && !json_is(*rest, '[') && !json_is(*rest, ','))
        return false;
    struct scan scan = {.end = rest->data + rest->bytes};
    const char *at = skip_space(rest->data + 1, scan.end);
    if (at == scan.end - 1)
        return false;
    const char *name_end =
        scan.end[-1] == '}' ? skip_string(&(struct window){0}, at, scan.end) : at;
    *name = (struct slice){at, (size_t)(name_end - at)};
    at = name->bytes ? skip_mark(name_end, scan.end, ':') : at;
    const char *value_end = skip_value(&scan, at);
    free(scan.closers);
    *value = (struct slice){at, (size_t)(value_end - at)};
    *rest = slice_after(*rest, (size_t)(skip_space(value_end, scan.end) - rest->data));
    return true;
}

bool json_name_is(struct slice name, struct slice step)
{
    char room[NAME_ROOM];
    return name.bytes && slice_equal(name_text(name, room), step);
}

struct slice json_get(struct slice raw, struct slice step)
{
    struct slice found = slice_of(""), name, value;
    size_t wanted = index_of(step);
    for (size_t index = 0; json_next(&raw, &name, &value); index++)
        if (name.bytes ? json_name_is(name, step) : index == wanted)
            found = value;
    return found;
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

void json_add_escaped(struct buffer *out, struct slice text)
{
    size_t start = out->bytes;
    text_add_json(out, text);
    size_t inside = out->bytes - start - 2;
    memmove(out->data + start, out->data + start + 1, inside);
    out->bytes = start;
    buffer_commit(out, inside);
}

/* Adds the string that starts at, and returns where it ends. */
static const char *add_string(struct buffer *out, struct window *window, const char *at,
                              const char *end)
{
    buffer_add(out, at++, 1);
    while (*at != '"') {
        const char *plain_end = find_quote_or_backslash(window, at, end);
        const char *escapes_end = skip_escapes(plain_end, end);
        json_add_escaped(out, (struct slice){at, (size_t)(plain_end - at)});
        buffer_add(out, plain_end, (size_t)(escapes_end - plain_end));
        at = escapes_end;
    }
    buffer_add(out, at, 1);
    return at + 1;
}

void json_add_strict(struct buffer *out, struct slice raw)
{
    const char *end = raw.data + raw.bytes;
    struct window window = {0};
    for (const char *at = raw.data, *next; (at = skip_space(at, end)) < end; at = next) {
        if (*at == '"') {
            next = add_string(out, &window, at, end);
            continue;
        }
        next = strchr("{}[]:,", *at) ? at + 1 : skip_scalar(&window, at, end);
        struct slice token = {at, (size_t)(next - at)};
        (next[-1] == 'N' || next[-1] == 'y' ? text_add_json : buffer_add_slice)(out, token);
    }
}
