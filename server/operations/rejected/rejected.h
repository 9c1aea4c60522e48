/* rejected.h: this machine's recent rejections, judged again with today's configuration. */
#ifndef OPERATIONS_REJECTED_REJECTED_H
#define OPERATIONS_REJECTED_REJECTED_H
#include "operations/common/period.h"
#include "operations/rejected/standing.h"
#include <cJSON.h>

/* Zeroed, it selects all. */
struct rejected_filter {
    /* Patterns. They choose the others on the same path too, since a rejection is kept only once.
     */
    char *const *endpoints;
    const char *id;
    struct period period;
    unsigned standings; /* as bits; rejected_each leaves this to the visitor, who has to verify */
};

static inline bool rejected_filter_takes(const struct rejected_filter *filter,
                                         enum reverify_result standing)
{
    return !filter->standings || filter->standings & 1U << standing;
}

typedef int rejected_visit_fn(void *context, const struct rejection *rejection);

/* Leaves out those older than their endpoint's `rejected`. Otherwise as rejection_files_each. */
int rejected_each(const struct config *config, const struct rejected_filter *filter,
                  rejected_visit_fn *visit, void *context, struct error *err);
/* The same for the newest, up to limit unless that is 0. Sets total to how many there are. */
int rejected_each_newest(const struct config *config, const struct rejected_filter *filter,
                         int64_t limit, rejected_visit_fn *visit, void *context, int64_t *total,
                         struct error *err);

/* Of its request, the rejection has only the body's size. */
struct rejected_row {
    struct rejection rejection;
    struct standing standing;
    char *event_id;   /* as standing_event_id gives it */
    int64_t position; /* in a list */
};

/* The members that docs/recovery.md lists, for list and for show. */
cJSON *rejected_row_json(const struct rejected_row *row);
cJSON *rejected_details_json(const struct config *config, const struct rejection *rejection,
                             struct standing standing, bool with_body);
#endif
