/* json.h: reads a few members of a JSON object in one pass, with no tree. */
#ifndef HANDLERS_FORMATS_JSON_H
#define HANDLERS_FORMATS_JSON_H
#include "base/slice.h"

enum {
    JSON_MAX_PATHS = 32,
    JSON_MAX_PATH_BYTES = 128,
};

/* Sets found[i] to the raw text of the member that paths[i] names ("id", "event.type"), or to
 * empty. Of repeated names the last counts. Returns false, with nothing found, unless the whole
 * text is JSON. What strings hold besides their escapes is not judged, nesting has no
 * limit, and NaN, Infinity and a byte order mark pass, since real senders write all of these. */
bool json_find(struct slice text, const char *const *paths, size_t count, struct slice *found);

/* The text of a value that json_find found: a string decoded, a number or a boolean as written,
 * and empty for the rest. A lone surrogate gives the three bytes that UTF-8 would give it. The
 * result points into raw, or else into *decoded, which the caller frees. */
struct slice json_text(struct slice raw, char **decoded);
#endif
