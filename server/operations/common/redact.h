/* redact.h: prepares the headers and body of an event or a rejection for operators to see. */
#ifndef OPERATIONS_COMMON_REDACT_H
#define OPERATIONS_COMMON_REDACT_H
#include "config/config.h"
#include <cJSON.h>

/* Both add "Name: value" lines, with signatures and credentials masked. */
void redact_add_headers(struct buffer *lines, const struct config *config,
                        const struct request *request);
void redact_add_stored_headers(struct buffer *lines, struct slice stored); /* a record's */

void redact_add_headers_member(cJSON *object, struct slice lines); /* headers [{name, value}] */
void redact_add_body_member(cJSON *object, struct slice body);     /* body or body_base64 */
#endif
