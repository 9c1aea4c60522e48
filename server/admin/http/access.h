/* access.h: who may use the API. */
#ifndef ADMIN_HTTP_ACCESS_H
#define ADMIN_HTTP_ACCESS_H
#include "admin/http/exchange.h"

/* Answers 401 or 403 unless the request carries the token and comes from no other site. */
bool access_allows(struct exchange *exchange);
#endif
