/* standing.h: how a rejection stands today, and what is to be done about it. */
#ifndef OPERATIONS_REJECTED_STANDING_H
#define OPERATIONS_REJECTED_STANDING_H
#include "operations/rejected/recovered.h"
#include "operations/rejected/reverify.h"

struct standing {
    enum reverify_result result;
    int64_t clock_error_ms;             /* of a stale one: how far off its timestamp was */
    const struct recovered_note *event; /* of a recovered one; borrowed from the notes */
};

struct standing standing_of(const struct config *config, const struct recovered *recovered,
                            const struct rejection *rejection);
/* Adds to standings, as bits, those that list names with commas between. */
int standing_parse(const char *list, unsigned *standings, struct error *err);

/* The caller frees what these two return. The id is NULL unless it was recovered and can be read.
 */
char *standing_event_id(const struct config *config, const struct rejection *rejection,
                        struct standing standing);
char *standing_explain(const struct config *config, const struct rejection *rejection,
                       struct standing standing);
#endif
