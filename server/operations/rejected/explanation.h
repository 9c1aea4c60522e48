/* explanation.h: why an endpoint refuses a request, given all that the configuration knows. */
#ifndef OPERATIONS_REJECTED_EXPLANATION_H
#define OPERATIONS_REJECTED_EXPLANATION_H
#include "config/config.h"

/* As explain. The caller frees it. */
char *explanation_of(const struct config *config, const struct endpoint *endpoint,
                     const struct request *request, int64_t now_ms);
#endif
