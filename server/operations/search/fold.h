/* fold.h: the form in which texts that differ only in case or composition are equal. */
#ifndef OPERATIONS_SEARCH_FOLD_H
#define OPERATIONS_SEARCH_FOLD_H
#include "base/buffer.h"

/* Adds UTF-8. Bytes that are not UTF-8 are read as Latin-1, which older forms send. */
void fold_add(struct buffer *out, struct slice text);
#endif
