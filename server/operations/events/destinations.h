/* destinations.h: what became of one delivery at each endpoint that could take it. */
#ifndef OPERATIONS_EVENTS_DESTINATIONS_H
#define OPERATIONS_EVENTS_DESTINATIONS_H
#include "store/query/events.h"
#include <cJSON.h>

/* Adds to list an object for each endpoint on the event's path, as docs/api.md describes them. */
void destinations_add(cJSON *list, struct client *client, const struct endpoint *endpoint,
                      const struct stored_event *event);
#endif
