/* endpoints.h: reads the [endpoint] sections, and links those that share a path or a source. */
#ifndef CONFIG_ENDPOINTS_H
#define CONFIG_ENDPOINTS_H
#include "config/readers/loading.h"

void endpoints_read(struct loading *loading);
#endif
