/* submissions.h: form submissions on their way to a CSV. They wait in files without a name, so that
 * they take no memory, and nothing of them is left however the process ends. */
#ifndef OPERATIONS_EXPORT_SUBMISSIONS_H
#define OPERATIONS_EXPORT_SUBMISSIONS_H
#include "base/error.h"
#include "base/slice.h"
#include <stdint.h>

/* Everything is borrowed. */
struct submission {
    int64_t received_ms;
    struct slice endpoint, id;
    struct slice form; /* as form_write gives it */
};

struct submissions;

/* Uses state_dir, or the system's temporary folder on a machine that has none. */
struct submissions *submissions_new(const char *state_dir, struct error *err);
void submissions_free(struct submissions *submissions);

/* path is where it was delivered. */
int submissions_add(struct submissions *submissions, const struct submission *submission,
                    struct slice path, struct error *err);

/* Visits them in the order added, but not the copies that further endpoints hold. */
int submissions_each_once(struct submissions *submissions,
                          int (*visit)(void *context, const struct submission *submission,
                                       struct error *err),
                          void *context, struct error *err);
#endif
