/* spooled.h: how many events wait in this machine's spool, where no listing sees them. */
#ifndef OPERATIONS_ENDPOINTS_SPOOLED_H
#define OPERATIONS_ENDPOINTS_SPOOLED_H
#include "base/error.h"
#include "config/config.h"

struct spooled {
    int64_t events, bytes;
    const struct config *config;
    int64_t *by_endpoint; /* in the configuration's order */
};

/* Reads the whole spool. Borrows config. The caller frees by_endpoint, after a failure too. */
int spooled_count(const struct config *config, struct spooled *spooled, struct error *err);
int64_t spooled_for(const struct spooled *spooled, const char *endpoint);

bool spooled_any(const struct config *config); /* reads one record at most */
#endif
