/* route.h: the endpoints that are on at one path, in the order of the file. */
#ifndef ROUTING_ROUTE_H
#define ROUTING_ROUTE_H
#include "config/config.h"

struct route {
    const char *path;             /* borrowed; NULL stands for every letter case of it */
    const struct endpoint *first; /* NULL if there is none */
    const struct endpoint *off;   /* one that lacks its secret, or NULL */
    int64_t max_body_bytes;       /* the largest among them */
};

struct route route_find(const struct config *config, const char *clean_path);
struct route route_of(const struct config *config, const struct endpoint *endpoint);
const struct endpoint *route_next(const struct route *route, const struct endpoint *endpoint);
#endif
