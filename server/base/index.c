#include "base/index.h"
#include "base/memory.h"
#include <ctype.h>
#include <stdint.h>

struct index_cell {
    const char *name;
    void *value;
};

/* Returns the name's cell, or the empty one where it belongs. Half the cells are always empty. */
static struct index_cell *find(const struct index *index, struct slice name)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; i < name.bytes; i++)
        hash = (hash ^ (uint32_t)tolower((unsigned char)name.data[i])) * 16777619U;
    size_t at = hash % index->capacity;
    while (index->cells[at].name && !slice_is_any_case(name, index->cells[at].name))
        at = (at + 1) % index->capacity;
    return &index->cells[at];
}

void *index_find(const struct index *index, struct slice name)
{
    return index->count ? find(index, name)->value : NULL;
}

void *index_get(const struct index *index, const char *name)
{
    return index_find(index, slice_of(name));
}

void *index_next(const struct index *index, size_t *at)
{
    while (*at < index->capacity && !index->cells[*at].name)
        ++*at;
    return *at < index->capacity ? index->cells[(*at)++].value : NULL;
}

void *index_put(struct index *index, const char *name, void *value)
{
    if (index->count >= index->capacity / 2) {
        struct index old = *index;
        index->capacity = 2 * old.capacity + 15;
        index->cells = memory_zeroed(index->capacity * sizeof *index->cells);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.cells[i].name)
                *find(index, slice_of(old.cells[i].name)) = old.cells[i];
        index_release(&old);
    }
    struct index_cell *cell = find(index, slice_of(name)), before = *cell;
    *cell = (struct index_cell){name, value};
    index->count += !before.name;
    return before.value;
}

void index_release(struct index *index)
{
    free(index->cells);
}
