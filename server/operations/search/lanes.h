/* lanes.h: sixteen bytes that are compared at once, with the compiler's own vectors. */
#ifndef OPERATIONS_SEARCH_LANES_H
#define OPERATIONS_SEARCH_LANES_H
#include "base/slice.h"
#include <stdint.h>

/* A byte beyond ASCII is negative. A comparison gives -1 in each lane where it holds. */
typedef signed char lanes __attribute__((vector_size(16)));

/* Those past the end of the text are spaces. */
static inline lanes lanes_at(struct slice text, size_t at)
{
    lanes bytes = (lanes){0} + ' ';
    if (at + sizeof bytes <= text.bytes)
        memcpy(&bytes, text.data + at, sizeof bytes);
    else
        memcpy(&bytes, text.data + at, text.bytes - at);
    return bytes;
}

static inline bool lanes_any(lanes truths)
{
    uint64_t halves[2];
    memcpy(halves, &truths, sizeof halves);
    return halves[0] | halves[1];
}
#endif
