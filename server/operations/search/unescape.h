/* unescape.h: undoes one layer of an encoding. What is no valid escape stays as it is. */
#ifndef OPERATIONS_SEARCH_UNESCAPE_H
#define OPERATIONS_SEARCH_UNESCAPE_H
#include "base/buffer.h"

enum escaping {
    ESCAPING_BACKSLASH, /* JSON's, and the \xNN with which programs print bytes */
    ESCAPING_PERCENT,
    ESCAPING_HTML,
    ESCAPING_PLUS, /* a form's space */
};

/* Returns whether text had such an escape. Only then does out hold the result. */
bool unescape(struct buffer *out, struct slice text, enum escaping escaping);

/* Whether text is ASCII without NUL, and has no escape by number, at any depth. Each escape in such
 * a text then turns into one of these bytes, however often and in whatever order they are undone.
 */
bool unescape_is_simple(struct slice text);
#define UNESCAPE_SIMPLE_RESULTS "\"\\/'\b\f\n\r\t&<> "
#endif
