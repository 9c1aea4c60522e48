/* rejected_list.h: a page of rejections, with how many there are of each standing. */
#ifndef OPERATIONS_REJECTED_REJECTED_LIST_H
#define OPERATIONS_REJECTED_REJECTED_LIST_H
#include "operations/rejected/rejected.h"

/* The caller sets the first group, and zeroes the rest. */
struct rejected_list {
    struct rejected_filter filter;
    int64_t after, before; /* positions, not included; 0 for no bound */
    bool oldest_first;
    int64_t limit; /* 0 for all */

    /* These cover all that the filter takes, on every page. */
    int64_t total, newest_ms;
    int64_t clock_error_ms;           /* the largest among the stale ones */
    int64_t counts[REVERIFY_RESULTS]; /* whatever standings the filter asks for */

    int64_t next; /* the cursor for the following page, or 0 */
};

int rejected_list_run(const struct config *config, struct rejected_list *list,
                      void (*visit)(void *context, const struct rejected_row *row), void *context,
                      struct error *err);
#endif
