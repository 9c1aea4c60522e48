#include "admin/api/api.h"
#include "admin/api/routes.h"
#include "admin/http/access.h"
#include "base/memory.h"
#include "operations/endpoints/names.h"
#include <ctype.h>

#define EVENT_FILTERS "endpoint state type search since until"
#define REJECTION_FILTERS "endpoint standing since until"
#define PAGE " before after order limit"

/* A segment of a path that starts with ':' stands for the parameter of that name. */
static const struct route {
    const char *method, *path, *parameters;
    enum clients_use use;
    api_route_fn *serve;
} routes[] = {
    {"GET", "problems", "", CLIENTS_NONE, api_problems},
    {"GET", "receiver", "endpoint traffic", CLIENTS_NONE, api_receiver},
    {"GET", "status", "", CLIENTS_GLANCE, api_status},
    {"GET", "events", EVENT_FILTERS PAGE, CLIENTS_WORK, api_events},
    {"POST", "events/search", EVENT_FILTERS PAGE, CLIENTS_WORK, api_events},
    {"POST", "events/export", EVENT_FILTERS " format", CLIENTS_WORK, api_export},
    {"GET", "events/:endpoint/:token", "", CLIENTS_WORK, api_event},
    {"GET", "events/:endpoint/:token/body", "limit", CLIENTS_WORK, api_event_part},
    {"GET", "events/:endpoint/:token/content", "limit", CLIENTS_WORK, api_event_part},
    {"GET", "events/:endpoint/:token/form", "limit", CLIENTS_WORK, api_event_part},
    {"GET", "endpoints/:endpoint/event", "id", CLIENTS_WORK, api_event_by_id},
    {"POST", "endpoints/:endpoint/replay", "tokens versions state", CLIENTS_WORK, api_replay},
    {"POST", "endpoints/:endpoint/delete", "tokens versions state", CLIENTS_WORK, api_delete},
    {"POST", "endpoints/:endpoint/pause", "", CLIENTS_WORK, api_pause},
    {"POST", "endpoints/:endpoint/resume", "", CLIENTS_WORK, api_resume},
    {"GET", "refusals", REJECTION_FILTERS PAGE, CLIENTS_NONE, api_rejections},
    {"GET", "refusals/:endpoint/:id", "", CLIENTS_NONE, api_rejection},
    {"GET", "refusals/:endpoint/:id/body", "limit", CLIENTS_NONE, api_rejection_part},
    {"GET", "refusals/:endpoint/:id/content", "limit", CLIENTS_NONE, api_rejection_part},
    {"GET", "refusals/:endpoint/:id/form", "limit", CLIENTS_NONE, api_rejection_part},
    {"POST", "refusals/recover", REJECTION_FILTERS " id tolerance", CLIENTS_WORK, api_recover},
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

/* A path names one endpoint, and a filter may have several patterns. An endpoint that is no longer
 * configured may have left events or rejections. */
static bool read_endpoints(const struct route *route, struct call *call)
{
    const struct config *config = call->exchange->config;
    char *text = cJSON_GetStringValue(cJSON_GetObjectItem(call->parameters, "endpoint"));
    if (!text || !*text)
        return true;
    for (char *letter = text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    call->endpoints = words_split(text, ", ");
    if (config_endpoint(config, text))
        return true;

    bool is_malformed =
        !*call->endpoints || (strstr(route->path, ":endpoint") && strpbrk(text, "*?[\\, "));
    char **known = names_known(config, call->client, &call->err);
    const char *unknown =
        !known || is_malformed ? text : names_find_unmatched(known, call->endpoints);
    bool is_read = call_succeeded(call, known ? 0 : -1);
    words_free(known);
    return is_read && (!unknown || exchange_fail(call->exchange, MHD_HTTP_NOT_FOUND,
                                                 "there is no endpoint '%.64s'", unknown));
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
    if (read_endpoints(route, call))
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
    words_free(call.endpoints);
}
