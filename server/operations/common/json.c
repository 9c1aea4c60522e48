#include "operations/common/json.h"
#include "base/clock.h"

void json_add_number(cJSON *object, const char *name, int64_t number)
{
    cJSON_AddNumberToObject(object, name, (double)number);
}

void json_add_digits(cJSON *object, const char *name, int64_t number)
{
    char digits[NUMBER_BYTES];
    text_add_member(object, name, number_text(number, digits));
}

void json_add_time(cJSON *object, const char *name, int64_t wall_ms)
{
    if (wall_ms)
        cJSON_AddStringToObject(object, name, clock_text(wall_ms).text);
    else
        cJSON_AddNullToObject(object, name);
}

void json_add_omissions(cJSON *object, const struct omissions *omissions)
{
    cJSON *list = omissions->count ? cJSON_AddArrayToObject(object, "incomplete") : NULL;
    struct buffer text = {0};
    for (char **cause = omissions->causes; list && *cause; cause++) {
        buffer_clear(&text);
        text_add_json(&text, slice_of(*cause));
        cJSON_AddItemToArray(list, cJSON_CreateRaw(text.data));
    }
    buffer_release(&text);
}

char *json_next_escaped_nul(const char *text)
{
    for (char *at; (at = strchr(text, '\\')) && at[1]; text = at + 2)
        if (strncmp(at, "\\u0000", strlen("\\u0000")) == 0)
            return at;
    return NULL;
}
