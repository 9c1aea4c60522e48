/* problem.h: the list of what is wrong. */
#ifndef PROBLEMS_PROBLEM_H
#define PROBLEMS_PROBLEM_H
#include "base/error.h"
#include "base/index.h"
#include "config/types/problem_kind.h"
#include <cJSON.h>

struct problem {
    enum problem_kind kind;
    char *endpoint; /* "" where it is not one endpoint's */
    char *text;     /* the cause and the next step; nothing in it comes from a request */
    bool is_local;  /* it is this machine's, so other receivers on the store do not see it */
};

/* Starts zeroed. */
struct problems {
    struct index by_endpoint[PROBLEM_KINDS];
    size_t count;
    /* Why Redis could not be read, or empty. What only Redis knows is then as it was last seen. */
    struct error unknown;
};

static inline bool problems_are_complete(const struct problems *problems)
{
    return !problems->unknown.message[0];
}

/* Takes text over. An endpoint has one problem of a kind, so a second text is added to the first.
 */
struct problem *problems_add(struct problems *problems, enum problem_kind kind,
                             const char *endpoint, char *text);
void problems_add_copy(struct problems *problems, const struct problem *problem);
const struct problem *problems_find(const struct problems *problems, enum problem_kind kind,
                                    const char *endpoint);
/* Worst kind first, then by endpoint, up to a NULL. The caller frees the array alone. */
const struct problem **problems_in_order(const struct problems *problems);
struct problems problems_copy(const struct problems *problems);
void problems_release(struct problems *problems);

cJSON *problem_json(const struct problem *problem); /* problem, endpoint, text */
/* An object with the array "problems", and "unknown", which is null or the reason. */
cJSON *problems_json(const struct problems *problems);
bool problems_read_json(struct problems *problems, struct slice text);
#endif
