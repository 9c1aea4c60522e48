/* slice.h: borrowed bytes, which may hold NUL and need not end in one. */
#ifndef BASE_SLICE_H
#define BASE_SLICE_H
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct slice {
    const char *data;
    size_t bytes;
};

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static inline struct slice slice_after(struct slice s, size_t bytes)
{
    return (struct slice){s.data + bytes, s.bytes - bytes};
}

/* Takes what precedes the first separator, or all, off the front of s, and the separator too. */
static inline struct slice slice_take_until(struct slice *s, char separator)
{
    const char *end = s->bytes ? memchr(s->data, separator, s->bytes) : NULL;
    struct slice taken = {s->data, end ? (size_t)(end - s->data) : s->bytes};
    *s = slice_after(*s, taken.bytes + (end ? 1 : 0));
    return taken;
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.bytes == b.bytes && (a.bytes == 0 || memcmp(a.data, b.data, a.bytes) == 0);
}

static inline bool slice_is(struct slice s, const char *text)
{
    return slice_equal(s, slice_of(text));
}

static inline bool slice_is_any_case(struct slice s, const char *text)
{
    return s.bytes == strlen(text) && (s.bytes == 0 || strncasecmp(s.data, text, s.bytes) == 0);
}

/* If s starts with prefix, drops it and returns true. */
static inline bool slice_take_prefix(struct slice *s, const char *prefix)
{
    size_t bytes = strlen(prefix);
    if (s->bytes < bytes || !slice_is((struct slice){s->data, bytes}, prefix))
        return false;
    *s = slice_after(*s, bytes);
    return true;
}

/* Without the spaces, tabs and line ends around it. */
static inline struct slice slice_trim(struct slice s)
{
    static const char space[] = {' ', '\t', '\r', '\n'};
    while (s.bytes && memchr(space, s.data[0], sizeof space))
        s = slice_after(s, 1);
    while (s.bytes && memchr(space, s.data[s.bytes - 1], sizeof space))
        s.bytes--;
    return s;
}

/* Takes what precedes the next separator off s, trimmed; with a separator of 0, all of it. Returns
 * false once s is empty. */
static inline bool slice_take_field(struct slice *s, int separator, struct slice *field)
{
    if (s->bytes == 0)
        return false;
    const char *mark = separator ? memchr(s->data, separator, s->bytes) : NULL;
    size_t bytes = mark ? (size_t)(mark - s->data) : s->bytes;
    *field = slice_trim((struct slice){s->data, bytes});
    *s = slice_after(*s, bytes + (mark != NULL));
    return true;
}
#endif
