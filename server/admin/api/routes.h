/* routes.h: what the API answers. docs/api.md describes each route. */
#ifndef ADMIN_API_ROUTES_H
#define ADMIN_API_ROUTES_H
#include "admin/api/call.h"

enum {
    API_DEFAULT_LIMIT = 50,
    API_MAX_LIMIT = 1000,
};

typedef void api_route_fn(struct call *call);
api_route_fn api_receiver, api_status, api_pause, api_resume;
api_route_fn api_events, api_event, api_event_by_id, api_event_body, api_replay, api_delete;
api_route_fn api_rejections, api_rejection, api_rejection_body, api_recover;
#endif
