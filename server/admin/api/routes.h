/* routes.h: what the API answers. docs/api.md describes each route. */
#ifndef ADMIN_API_ROUTES_H
#define ADMIN_API_ROUTES_H
#include "admin/api/call.h"

typedef void api_route_fn(struct call *call);
api_route_fn api_problems, api_receiver, api_status, api_pause, api_resume;
api_route_fn api_events, api_export, api_event, api_event_by_id, api_event_part;
api_route_fn api_replay, api_delete;
api_route_fn api_rejections, api_rejection, api_rejection_part, api_recover;
#endif
