#include "routing/route.h"
#include "base/memory.h"
#include <sys/param.h>

static bool serves(const struct route *route, const struct endpoint *endpoint)
{
    return !route->path || endpoint_serves_path(endpoint, route->path);
}

static struct route gather(const struct config *config, const char *path, bool in_any_case)
{
    struct route route = {.config = config, .path = in_any_case ? NULL : path};
    for (const struct endpoint *endpoint = index_get(&config->by_path, path); endpoint;
         endpoint = endpoint->next_on_path) {
        if (!serves(&route, endpoint))
            continue;
        route.max_body_bytes = MAX(route.max_body_bytes, endpoint->max_body_bytes);
        if (!endpoint_is_on(endpoint)) {
            route.off = route.off ? route.off : endpoint;
            continue;
        }
        route.first = route.first ? route.first : endpoint;
        for (const struct endpoint *each = endpoint; each; each = endpoint_next_taker(each))
            route.endpoint_count++;
    }
    return route;
}

struct route route_find(const struct config *config, const char *clean_path)
{
    return gather(config, clean_path, false);
}

struct route route_of(const struct config *config, const struct endpoint *endpoint,
                      const char *clean_path)
{
    if (clean_path && endpoint_serves_path(endpoint, clean_path))
        return route_find(config, clean_path);
    return gather(config, endpoint->path, endpoint->path_in_any_case);
}

const struct endpoint *route_next(const struct route *route, const struct endpoint *endpoint)
{
    do
        endpoint = endpoint->next_on_path;
    while (endpoint && !(serves(route, endpoint) && endpoint_is_on(endpoint)));
    return endpoint;
}

const struct endpoint *route_endpoint(const struct route *route, struct slice name)
{
    char *text = memory_copy_slice(name);
    const struct endpoint *named = config_endpoint(route->config, text);
    free(text);
    for (const struct endpoint *each = route->first; each && named; each = route_next(route, each))
        if (each == named || each == named->from)
            return named;
    return NULL;
}
