/* redis_url.h: where Redis is. No fault repeats any part of the URL, which may hold a password. */
#ifndef CONFIG_TYPES_REDIS_URL_H
#define CONFIG_TYPES_REDIS_URL_H
#include "os/address.h"

/* With no addresses, we run a private Redis. */
struct redis_location {
    struct address *addresses; /* the server, or its sentinels */
    size_t address_count;
    char *sentinel_master; /* NULL without Sentinel */
    char *user, *password; /* NULL if not given */
    int64_t database;
    bool tls;
    char *ca_file; /* NULL for the system's authorities */
};

/* Fills a location that holds nothing yet. The caller releases it, after a failure too. */
int redis_url_parse(const char *url, const char *folder, struct redis_location *location,
                    struct error *err);
void redis_location_release(struct redis_location *location);
#endif
