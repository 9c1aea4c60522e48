/* assets.h: the dashboard's files. They hold no data, so they need no token. */
#ifndef ADMIN_ASSETS_H
#define ADMIN_ASSETS_H
#include "admin/http/exchange.h"

void assets_serve(struct exchange *exchange);
#endif
