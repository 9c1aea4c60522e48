/* endpoints.h: reads the [endpoint] sections, and links those that share a path or a source. */
#ifndef CONFIG_ENDPOINTS_H
#define CONFIG_ENDPOINTS_H
#include "config/readers/loading.h"

void endpoints_read(struct loading *loading);
/* Reads [alerts], whose hook is run as an endpoint's is. */
void endpoints_read_alerts(struct loading *loading);
#endif
