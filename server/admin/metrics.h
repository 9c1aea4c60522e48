/* metrics.h: /metrics. Labels come from the configuration and our own enums, never a request. */
#ifndef ADMIN_METRICS_H
#define ADMIN_METRICS_H
#include "admin/api/clients.h"
#include "admin/http/exchange.h"

void metrics_serve(struct exchange *exchange, struct clients *clients);
#endif
