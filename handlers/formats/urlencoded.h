/* urlencoded.h: name=value&name=value, as in a query string or the body of an HTML form. */
#ifndef HANDLERS_FORMATS_URLENCODED_H
#define HANDLERS_FORMATS_URLENCODED_H
#include "base/buffer.h"

/* Both halves are still encoded. */
struct pair {
    struct slice name, value;
};

/* False for what starts as JSON, XML, gzip or a multipart body does. In those, a visitor's text
 * could hold "&name=value". */
bool urlencoded_is_likely(struct slice body);

bool urlencoded_next(struct slice *rest, struct pair *pair);
/* Takes pairs off rest until one has this name, and gives its encoded value. */
bool urlencoded_find(struct slice *rest, const char *name, struct slice *value);

/* Adds the decoded text. A % without two hex digits stands for itself. */
void urlencoded_decode(struct buffer *out, struct slice encoded);
/* Compares as strcmp would after decoding. */
int urlencoded_compare(struct slice a, struct slice b);
/* Adds a pair, unless pairs has one of that name. */
void urlencoded_put(struct buffer *pairs, const char *name, struct slice value);
#endif
