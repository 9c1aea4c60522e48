/* rfc3339.h: times such as 2025-07-12T08:00:00.5+02:00. */
#ifndef HANDLERS_FORMATS_RFC3339_H
#define HANDLERS_FORMATS_RFC3339_H
#include "base/slice.h"
#include <stdint.h>

/* Gives milliseconds since 1970. Further digits of the second are dropped. */
bool rfc3339_parse(struct slice text, int64_t *ms);
#endif
