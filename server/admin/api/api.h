/* api.h: the JSON API. It reads parameters and shapes answers; operations/ does the work. */
#ifndef ADMIN_API_API_H
#define ADMIN_API_API_H
#include "admin/api/call.h"
#include "admin/api/clients.h"

#define API_ROOT "/api/"

void api_serve(struct exchange *exchange, struct clients *clients);
#endif
