/* admin.h: the private listener: metrics, the JSON API and the dashboard. It has its own threads
 * and connections to the store, so nothing asked of it can stall intake. */
#ifndef ADMIN_ADMIN_H
#define ADMIN_ADMIN_H
#include "config/config.h"

struct admin;

/* Listens on admin_listen. Opening and reconfiguring each keep a reference to config. */
struct admin *admin_open(const struct config *config, struct error *err);
void admin_reconfigure(struct admin *admin, const struct config *config); /* accepts NULL */
void admin_close(struct admin *admin);                                    /* accepts NULL */
#endif
