#include "routing/route.h"
#include <sys/param.h>

static bool serves(const struct route *route, const struct endpoint *endpoint)
{
    return !route->path || endpoint_serves_path(endpoint, route->path);
}

static struct route gather(const struct endpoint *endpoint, const char *path)
{
    struct route route = {.path = path};
    for (; endpoint; endpoint = endpoint->next_on_path)
        if (serves(&route, endpoint) && endpoint_is_on(endpoint)) {
            route.first = route.first ? route.first : endpoint;
            route.max_body_bytes = MAX(route.max_body_bytes, endpoint->max_body_bytes);
        } else if (serves(&route, endpoint)) {
            route.off = endpoint;
        }
    return route;
}

struct route route_find(const struct config *config, const char *clean_path)
{
    return gather(index_get(&config->by_path, clean_path), clean_path);
}

struct route route_of(const struct config *config, const struct endpoint *endpoint)
{
    return gather(index_get(&config->by_path, endpoint->path),
                  endpoint->path_in_any_case ? NULL : endpoint->path);
}

const struct endpoint *route_next(const struct route *route, const struct endpoint *endpoint)
{
    do
        endpoint = endpoint->next_on_path;
    while (endpoint && !(serves(route, endpoint) && endpoint_is_on(endpoint)));
    return endpoint;
}
