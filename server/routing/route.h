/* route.h: the endpoints that are on at one path and verify its requests, in the order of the file.
 * Each leads to its destinations. */
#ifndef ROUTING_ROUTE_H
#define ROUTING_ROUTE_H
#include "config/config.h"

struct route {
    const struct config *config;
    const char *path;             /* borrowed; NULL stands for every letter case of it */
    const struct endpoint *first; /* NULL if there is none */
    const struct endpoint *off;   /* one that lacks its secret, or NULL */
    size_t endpoint_count;        /* of those that are on, and their destinations */
    int64_t max_body_bytes;       /* the largest at the path */
};

struct route route_find(const struct config *config, const char *clean_path);
/* The endpoint's route. The path of a request that reached it, or NULL, tells the letter case. */
struct route route_of(const struct config *config, const struct endpoint *endpoint,
                      const char *clean_path);
const struct endpoint *route_next(const struct route *route, const struct endpoint *endpoint);
/* The endpoint of that name, if it is on the route or takes from one that is. */
const struct endpoint *route_endpoint(const struct route *route, struct slice name);
#endif
