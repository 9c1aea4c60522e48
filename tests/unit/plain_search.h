/* plain_search.h: the search without its short cuts, for the real one to agree with. */
#ifndef TESTS_PLAIN_SEARCH_H
#define TESTS_PLAIN_SEARCH_H
#include "base/memory.h"
#include "operations/common/attempts.h"
#include "operations/search/fold.h"
#include "operations/search/unescape.h"
#include <ctype.h>

/* Only a character beyond ASCII, with the one before it, goes through Unicode's rules. */
static void plain_fold(struct buffer *out, struct slice text)
{
    for (size_t at = 0, end; at < text.bytes; at = end) {
        for (end = at + 1; end < text.bytes && text.data[end] & 0x80;)
            end++;
        if (end > at + 1 || text.data[at] & 0x80)
            fold_add(out, (struct slice){text.data + at, end - at});
        else
            buffer_add(out, &(char){(char)tolower(text.data[at])}, 1);
    }
}

static bool plain_finds_as_it_is(struct slice wanted, struct slice text)
{
    struct buffer needle = {0}, haystack = {0};
    plain_fold(&needle, wanted);
    plain_fold(&haystack, text);
    bool found = memmem(buffer_slice(&haystack).data, haystack.bytes, buffer_slice(&needle).data,
                        needle.bytes);
    buffer_release(&needle);
    buffer_release(&haystack);
    return found;
}

static bool plain_finds(const char *typed, struct slice text)
{
    static const enum escaping layers[] = {
        ESCAPING_BACKSLASH, ESCAPING_BACKSLASH, ESCAPING_BACKSLASH, ESCAPING_HTML,    ESCAPING_PLUS,
        ESCAPING_PERCENT,   ESCAPING_BACKSLASH, ESCAPING_HTML,      ESCAPING_PERCENT,
    };
    struct slice wanted = slice_of(typed);
    while (wanted.bytes > 1 && strchr("\r\n", typed[wanted.bytes - 1]))
        wanted.bytes--;
    struct buffer peeled[COUNT_OF(layers)] = {0};
    bool found = plain_finds_as_it_is(wanted, text);
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        if ((layers[i] != ESCAPING_PLUS || strchr(typed, ' ')) &&
            unescape(&peeled[i], text, layers[i]))
            text = buffer_slice(&peeled[i]);
        found = found || plain_finds_as_it_is(wanted, text);
    }
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        buffer_release(&peeled[i]);
    return found;
}

static bool plain_finds_in_attempt_log(const char *typed, struct slice log)
{
    bool found = false;
    for (struct logged_attempt attempt = {0}; attempts_next(&log, &attempt);)
        found = found || plain_finds(typed, slice_of(attempt.detail)) ||
                plain_finds(typed, slice_of(attempt.output));
    return found;
}
#endif
