/* retry.h: how long a failed event waits. No clock, no I/O. */
#ifndef CONFIG_TYPES_RETRY_H
#define CONFIG_TYPES_RETRY_H
#include "base/error.h"
#include <stdint.h>

struct retry;

/* Reads waits such as "10s 1m 1h*168", or "none". The caller frees it. */
struct retry *retry_new(const char *text, struct error *err);

/* The wait after that attempt, counted from 1, or -1 after the last. random_bits adds up to a
 * tenth, so that an outage does not end in a burst. */
int64_t retry_wait_ms(const struct retry *retry, int64_t attempt, uint32_t random_bits);
#endif
