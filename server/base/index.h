/* index.h: finds a value by its name, in any letter case. The number of names does not matter. */
#ifndef BASE_INDEX_H
#define BASE_INDEX_H
#include "base/slice.h"

/* Starts zeroed. It borrows its names and values. */
struct index {
    struct index_cell *cells;
    size_t capacity, count;
};

void *index_get(const struct index *index, const char *name);   /* or NULL */
void *index_find(const struct index *index, struct slice name); /* the same */
/* Returns each value in no order, and then NULL. Start with *at = 0. */
void *index_next(const struct index *index, size_t *at);
/* Returns the value that the name had before, or NULL. */
void *index_put(struct index *index, const char *name, void *value);
void index_release(struct index *index);
#endif
