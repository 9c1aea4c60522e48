/* restyle.h: writes JSON again as common libraries would, to find the bytes that were signed. */
#ifndef HANDLERS_EXPLAIN_RESTYLE_H
#define HANDLERS_EXPLAIN_RESTYLE_H
#include "base/buffer.h"

extern const size_t restyle_count;

/* Adds json, which json_find has passed, in the style of that number. Returns false, leaving out
 * unfinished, if indentation would make it many times as long. */
bool restyle(struct slice json, size_t style, struct buffer *out);
#endif
