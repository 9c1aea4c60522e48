#include "admin/api/api.h"
#include "admin/api/routes.h"
#include "admin/http/access.h"
#include "base/memory.h"
#include "operations/endpoints/status.h"
#include <ctype.h>

static const char event_filters[] = "endpoint state type search since before after order limit";

/* A segment of a path that starts with ':' stands for the parameter of that name. */
static const struct route {
    const char *method, *path, *parameters;
    enum clients_use use;
    api_route_fn *serve;
} routes[] = {
    {"GET", "receiver", "traffic", CLIENTS_NONE, api_receiver},
    {"GET", "status", "", CLIENTS_GLANCE, api_status},
    {"GET", "events", event_filters, CLIENTS_WORK, api_events},
    {"POST", "events/search", event_filters, CLIENTS_WORK, api_events},
    {"GET", "events/:endpoint/:token", "", CLIENTS_WORK, api_event},
    {"GET", "events/:endpoint/:token/body", "limit", CLIENTS_WORK, api_event_body},
    {"GET", "endpoints/:endpoint/event", "id", CLIENTS_WORK, api_event_by_id},
    {"POST", "endpoints/:endpoint/replay", "tokens state", CLIENTS_WORK, api_replay},
    {"POST", "endpoints/:endpoint/delete", "tokens state", CLIENTS_WORK, api_delete},
    {"POST", "endpoints/:endpoint/pause", "", CLIENTS_WORK, api_pause},
    {"POST", "endpoints/:endpoint/resume", "", CLIENTS_WORK, api_resume},
    {"GET", "refusals", "endpoint since limit", CLIENTS_NONE, api_rejections},
    {"GET", "refusals/:endpoint/:id", "", CLIENTS_NONE, api_rejection},
    {"GET", "refusals/:endpoint/:id/body", "limit", CLIENTS_NONE, api_rejection_body},
    {"POST", "refusals/recover", "endpoint id since tolerance", CLIENTS_WORK, api_recover},
};

/* Returns the parameters that path gives to pattern, or NULL if it does not fit. */
static cJSON *match(const char *pattern, const char *path)
{
    cJSON *parameters = cJSON_CreateObject();
    char *patterns = memory_copy_text(pattern), *steps = memory_copy_text(path);
    char *patterns_left = patterns, *steps_left = steps;
    bool fits = true;
    while (fits && patterns_left && steps_left) {
        const char *wanted = strsep(&patterns_left, "/"), *step = strsep(&steps_left, "/");
        fits = *wanted == ':' ? *step != '\0' : strcmp(wanted, step) == 0;
        if (*wanted == ':')
            cJSON_AddStringToObject(parameters, wanted + 1, step);
    }
    if (!fits || patterns_left || steps_left) {
        cJSON_Delete(parameters);
        parameters = NULL;
    }
    free(patterns);
    free(steps);
    return parameters;
}

/* Puts the name in lower case. An endpoint that is no longer configured may have left events in
 * the store, or a rejection that is asked for by its id. */
static bool check_endpoint(struct call *call)
{
    char *name = cJSON_GetStringValue(cJSON_GetObjectItem(call->parameters, "endpoint"));
    if (!name || !*name)
        return true;
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    int is_known = call->client
                       ? status_knows_endpoint(call->client, name, &call->err)
                       : call_text(call, "id") || config_endpoint(call->exchange->config, name);
    return call_succeeded(call, is_known) &&
           (is_known || exchange_fail(call->exchange, MHD_HTTP_NOT_FOUND,
                                      "there is no endpoint '%.64s'", name));
}

static void follow(const struct route *route, struct call *call, struct clients *clients)
{
    if (!exchange_expect_method(call->exchange, route->method) ||
        !call_read_parameters(call, route->parameters))
        return;
    if (route->use != CLIENTS_NONE) {
        call->client = clients_open(clients, route->use, call->exchange->config, &call->err);
        if (!call_succeeded(call, call->client ? 0 : -1))
            return;
    }
    if (check_endpoint(call))
        route->serve(call);
    clients_close(clients, route->use, call->client);
}

void api_serve(struct exchange *exchange, struct clients *clients)
{
    if (!access_allows(exchange))
        return;
    struct call call = {.exchange = exchange};
    for (size_t i = 0; i < COUNT_OF(routes) && !call.parameters; i++) {
        call.parameters = match(routes[i].path, exchange->path + strlen(API_ROOT));
        if (call.parameters)
            follow(&routes[i], &call, clients);
    }
    if (!call.parameters)
        exchange_fail(exchange, MHD_HTTP_NOT_FOUND, "the API has no such path");
    cJSON_Delete(call.parameters);
}
