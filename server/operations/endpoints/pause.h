/* pause.h: holds an endpoint's hooks, and lets them go. Intake is not affected. */
#ifndef OPERATIONS_ENDPOINTS_PAUSE_H
#define OPERATIONS_ENDPOINTS_PAUSE_H
#include "store/query/omissions.h"

/* Once a pause has returned, no receiver starts one of its hooks. That takes milliseconds, or the
 * rest of its leases when a receiver has just died. */
int pause_set(struct client *client, const char *endpoint, bool paused, struct error *err);
int pause_set_each(struct client *client, char *const *endpoints, bool paused,
                   struct omissions *omissions, struct error *err);
#endif
