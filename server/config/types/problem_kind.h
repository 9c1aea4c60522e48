/* problem_kind.h: the kinds of problem, worst first. docs/alerts.md describes them. */
#ifndef CONFIG_TYPES_PROBLEM_KIND_H
#define CONFIG_TYPES_PROBLEM_KIND_H
#include "base/slice.h"

enum problem_kind {
    PROBLEM_STORE,
    PROBLEM_DAMAGED,
    PROBLEM_FULL,
    PROBLEM_STUCK,
    PROBLEM_DEAD,
    PROBLEM_REFUSED,
    PROBLEM_SILENT,
    PROBLEM_PAUSED,
    /* No alert can tell of these two. */
    PROBLEM_ALERTS,
    PROBLEM_STOPPED,
    PROBLEM_KINDS,
    ALERTED_KINDS = PROBLEM_ALERTS,
};

extern const char *const problem_names[PROBLEM_KINDS];

enum problem_kind problem_kind_named(struct slice name); /* PROBLEM_KINDS if there is none */
#endif
