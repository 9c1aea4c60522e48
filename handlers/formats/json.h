/* json.h: finds values in JSON text in one pass, with no tree. A raw value is the piece of the
 * text that holds it, and is empty where there is none. */
#ifndef HANDLERS_FORMATS_JSON_H
#define HANDLERS_FORMATS_JSON_H
#include "base/buffer.h"

enum {
    JSON_MAX_STEP_BYTES = 255
};

/* The places to look at. Paths that start alike share their first steps. Each place has a number,
 * and 0 is the whole text. It starts zeroed. */
struct json_paths {
    struct json_step *steps;
    size_t count;
};

/* A step names a member, or with digits also an element of a list. Both return the place that it
 * leads to; json_paths_follow returns 0 if it was never added. */
size_t json_paths_add(struct json_paths *paths, size_t from, struct slice step);
size_t json_paths_follow(const struct json_paths *paths, size_t from, struct slice step);
void json_paths_release(struct json_paths *paths);

/* Sets found[place] to the raw value at each place; found has room for paths->count + 1. Of
 * repeated names the last counts. Returns false, with nothing found, unless the whole text is JSON.
 * What strings hold besides their escapes is not judged, nesting has no limit, and NaN, Infinity
 * and a byte order mark pass, since real senders write all of these. */
bool json_find(struct slice text, const struct json_paths *paths, struct slice *found);
bool json_is_valid(struct slice text);

/* The rest take raw values that json_find has passed. */

static inline bool json_is(struct slice raw, char first)
{
    return raw.bytes && *raw.data == first;
}

/* Takes the next member or element off rest, which starts as an object or a list. name is a raw
 * string, or empty in a list. */
bool json_next(struct slice *rest, struct slice *name, struct slice *value);
bool json_name_is(struct slice name, struct slice step);
struct slice json_get(struct slice raw, struct slice step);

/* A string decoded, a number or a boolean as written, and empty for the rest. A lone surrogate
 * gives the three bytes that UTF-8 would give it. The result points into raw, or else into
 * *decoded, which the caller frees. */
struct slice json_text(struct slice raw, char **decoded);

/* Adds any text as the inside of a string, without the quotes. */
void json_add_escaped(struct buffer *out, struct slice text);

/* Adds the value on one line, in a form that strict parsers take. Numbers and escapes stay as they
 * were written, NaN and Infinity become strings, and bytes that are not UTF-8 become U+FFFD. */
void json_add_strict(struct buffer *out, struct slice raw);
#endif
