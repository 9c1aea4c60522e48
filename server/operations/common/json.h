/* json.h: the members that the operations' JSON is made of, beside text_add_member. */
#ifndef OPERATIONS_COMMON_JSON_H
#define OPERATIONS_COMMON_JSON_H
#include "base/text.h"
#include "store/query/omissions.h"

void json_add_number(cJSON *object, const char *name, int64_t number);
/* Adds the number as a string, because a reader that uses doubles would round it. */
void json_add_digits(cJSON *object, const char *name, int64_t number);
void json_add_time(cJSON *object, const char *name, int64_t wall_ms); /* null for 0 */
/* Adds the list "incomplete", with the causes, if anything was omitted. */
void json_add_omissions(cJSON *object, const struct omissions *omissions);

/* The next \u0000 in JSON text, or NULL. cJSON would silently end a string there. */
char *json_next_escaped_nul(const char *text);
#endif
