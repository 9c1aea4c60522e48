/* diagnosis.h: the one place where facts become problems. No I/O and no clock. */
#ifndef PROBLEMS_DIAGNOSIS_H
#define PROBLEMS_DIAGNOSIS_H
#include "problems/facts.h"

enum {
    MEMORY_SHORT_PERCENT = 70, /* of Redis, history aside */
    MARGIN_PERCENT = 5,        /* what was nearly full must fall this much further to clear */
};

/* before is the last diagnosis, or empty. The caller releases the result. */
struct problems diagnose(struct facts *facts, const struct problems *before);
#endif
