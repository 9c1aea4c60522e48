/* cursors.h: names the events of many endpoints in order of position, without their content. */
#ifndef STORE_QUERY_CURSORS_H
#define STORE_QUERY_CURSORS_H
#include "event/state.h"
#include "store/query/omissions.h"

struct cursors;
struct cursor; /* one endpoint's */

struct range {
    unsigned states;
    int64_t after, before; /* positions, not included */
    bool oldest_first;
    /* Costs half as much. A row's position is then only a bound: it and all later rows lie past it.
     */
    bool is_rough;
};

struct row {
    int64_t position, token;
    enum state state;
    bool is_untried; /* it is known to have had no attempt log when its page was read */
    struct cursor *cursor;
};

/* Borrows endpoints, which end in NULL, and omissions. */
struct cursors *cursors_new(struct client *client, const char *const *endpoints, struct range range,
                            struct omissions *omissions);
void cursors_free(struct cursors *cursors);

/* Returns 1, or 0 at the end, or -1. */
int cursors_next(struct cursors *cursors, struct row *row, struct error *err);

/* Call it after work on that endpoint has failed with err. If the fault is the endpoint's own, the
 * others go on without it. Otherwise this returns -1. */
int cursors_omit(struct cursors *cursors, struct cursor *cursor, struct error *err);

const char *cursor_endpoint(const struct cursor *cursor);
bool cursor_is_omitted(const struct cursor *cursor);
#endif
