#include "operations/search/search.h"
#include "base/memory.h"
#include "handlers/formats/compression.h"
#include "operations/search/fold.h"
#include "operations/search/unescape.h"
#include <ctype.h>
#include <sys/param.h>

enum {
    EXCERPT_MARGIN_BYTES = 24,
    ANCHOR_BYTES = 32,
    DECODED_MIN_BYTES = 25 << 20, /* an event may have come under a larger max_body than today's */
};

/* These encodings are undone in turn, with a search after each. They cover JSON inside JSON, a form
 * or a link inside that, and JSON or HTML inside the form. */
static const enum escaping layers[] = {
    ESCAPING_BACKSLASH, ESCAPING_BACKSLASH, ESCAPING_BACKSLASH, ESCAPING_HTML,    ESCAPING_PLUS,
    ESCAPING_PERCENT,   ESCAPING_BACKSLASH, ESCAPING_HTML,      ESCAPING_PERCENT,
};

struct search {
    struct buffer wanted, folded;
    struct buffer peeled[2]; /* each layer is read from one and written to the other */
    bool wants_space;        /* otherwise a plus sign is worth more as itself */
    size_t max_decoded_bytes;
    size_t found_at;               /* in folded */
    char anchor[ANCHOR_BYTES + 1]; /* a part of wanted that no simple escape can make */
};

int64_t search_max_decoded_bytes(const struct config *config)
{
    int64_t bytes = DECODED_MIN_BYTES;
    for (size_t i = 0; i < config->endpoint_count; i++)
        bytes = MAX(bytes, config->endpoints[i].max_body_bytes);
    return bytes;
}

static void choose_anchor(struct search *search)
{
    const char *wanted = buffer_slice(&search->wanted).data;
    for (size_t at = 0, longest = 0, bytes; at < search->wanted.bytes; at += bytes + 1) {
        bytes = strcspn(wanted + at, UNESCAPE_SIMPLE_RESULTS);
        if (bytes > longest)
            memcpy(search->anchor, wanted + at, MIN(bytes, ANCHOR_BYTES));
        longest = MAX(longest, bytes);
    }
}

struct search *search_new(const char *wanted, const struct config *config)
{
    struct search *search = memory_zeroed(sizeof *search);
    struct slice text = slice_of(wanted);
    /* The text is trimmed, since a script may take it from a file with Windows line ends. */
    while (text.bytes > 1 && strchr("\r\n", text.data[text.bytes - 1]))
        text.bytes--;
    fold_add(&search->wanted, text);
    choose_anchor(search);
    search->wants_space = strchr(wanted, ' ') != NULL;
    search->max_decoded_bytes = (size_t)search_max_decoded_bytes(config);
    return search;
}

void search_free(struct search *search)
{
    if (!search)
        return;
    buffer_release(&search->wanted);
    buffer_release(&search->folded);
    buffer_release(&search->peeled[0]);
    buffer_release(&search->peeled[1]);
    free(search);
}

static struct slice fold(struct search *search, struct slice text)
{
    buffer_clear(&search->folded);
    fold_add(&search->folded, text);
    return buffer_slice(&search->folded);
}

/* Most texts have only simple escapes, and hold the anchor in no layer unless they do as they are.
 */
static bool rules_out(struct search *search, struct slice text)
{
    return unescape_is_simple(text) && !strstr(fold(search, text).data, search->anchor);
}

static bool finds_as_it_is(struct search *search, struct slice text)
{
    struct slice folded = fold(search, text), wanted = buffer_slice(&search->wanted);
    const char *found = memmem(folded.data, folded.bytes, wanted.data, wanted.bytes);
    search->found_at = found ? (size_t)(found - folded.data) : 0;
    return found != NULL;
}

bool search_finds(struct search *search, struct slice text)
{
    if (rules_out(search, text))
        return false;
    bool found = finds_as_it_is(search, text);
    for (size_t i = 0, spare = 0; i < COUNT_OF(layers) && !found; i++) {
        if ((layers[i] == ESCAPING_PLUS && !search->wants_space) ||
            !unescape(&search->peeled[spare], text, layers[i]))
            continue;
        text = buffer_slice(&search->peeled[spare]);
        spare = !spare;
        found = finds_as_it_is(search, text);
    }
    return found;
}

bool search_finds_in_body(struct search *search, struct slice body)
{
    struct buffer decoded = {0};
    bool is_decoded =
        compression_decode(body, search->max_decoded_bytes, &decoded) == DECODING_DONE;
    bool found = search_finds(search, is_decoded ? buffer_slice(&decoded) : body);
    buffer_release(&decoded);
    return found;
}

bool search_finds_in_record(struct search *search, const struct record *record)
{
    return (record->body.data && search_finds_in_body(search, record->body)) ||
           search_finds(search, record->id) || search_finds(search, record->type) ||
           search_finds(search, record->headers) || search_finds(search, record->query);
}

bool search_finds_in_event(struct search *search, const struct stored_event *event)
{
    if (!event->damage)
        return search_finds_in_record(search, &event->record);
    for (size_t i = 0; i < COUNT_OF(event->remains); i++)
        if (event->remains[i].bytes && search_finds_in_body(search, event->remains[i]))
            return true;
    return false;
}

bool search_finds_in_attempt(struct search *search, const struct logged_attempt *attempt)
{
    return search_finds(search, slice_of(attempt->detail)) ||
           search_finds(search, slice_of(attempt->output));
}

bool search_finds_in_attempt_log(struct search *search, struct slice log)
{
    if (rules_out(search, log))
        return false;
    struct logged_attempt attempt = {0};
    bool found = false;
    while (!found && attempts_next(&log, &attempt))
        found = search_finds_in_attempt(search, &attempt);
    attempts_release(&attempt);
    return found;
}

/* Whether the excerpt, having come that far, takes in the next byte. It never splits a character.
 */
static bool goes_on(char byte, char boundary, size_t margin)
{
    unsigned char next = (unsigned char)byte;
    bool is_word = next >= 0x80 || isalnum(next) || (next && strchr("@.+-_", next));
    return is_word && (margin < EXCERPT_MARGIN_BYTES || (boundary & 0xc0) == 0x80);
}

struct slice search_excerpt(const struct search *search)
{
    struct slice text = buffer_slice(&search->folded);
    size_t start = search->found_at, end = start + search->wanted.bytes;
    for (size_t margin = 0; start && goes_on(text.data[start - 1], text.data[start], margin);
         margin++)
        start--;
    for (size_t margin = 0; end < text.bytes && goes_on(text.data[end], text.data[end], margin);
         margin++)
        end++;
    return (struct slice){text.data + start, end - start};
}
