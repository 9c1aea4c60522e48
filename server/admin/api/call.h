/* call.h: one call of the API, with its parameters. A function here that returns false has already
 * answered the request with the reason. */
#ifndef ADMIN_API_CALL_H
#define ADMIN_API_CALL_H
#include "admin/http/exchange.h"
#include "operations/common/period.h"
#include "redis/client.h"

enum {
    API_DEFAULT_LIMIT = 50,
    API_MAX_LIMIT = 1000,
};

/* The parts of the path, the query and the JSON body make one set of named parameters. */
struct call {
    struct exchange *exchange;
    cJSON *parameters;
    char **endpoints;      /* the patterns in the parameter endpoint, or NULL */
    struct client *client; /* NULL for a route that needs no store */
    struct error err;
};

/* Adds the query and the body. A name that is not among the space-separated accepted ones is
 * refused, so that a mistyped filter never widens an action. */
bool call_read_parameters(struct call *call, const char *accepted);

const char *call_text(const struct call *call, const char *name); /* NULL if absent or empty */
/* These two leave value alone if the parameter is absent. */
bool call_number(struct call *call, const char *name, int64_t max, int64_t *value);
bool call_duration(struct call *call, const char *name, int64_t *value_ms);
bool call_period(struct call *call, struct period *period); /* since and until */
bool call_states(struct call *call, unsigned *states);
/* Reads order, before, after and limit. */
bool call_page(struct call *call, bool *oldest_first, int64_t *before, int64_t *after,
               int64_t *limit);
/* Reads a token, a position or a count. */
bool call_parse_number(const char *text, int64_t *value);

/* Answers 503 with err if an operation's result is negative. */
bool call_succeeded(struct call *call, int64_t result);
/* Answers as call_succeeded does, or else with document, which it deletes. */
void call_answer(struct call *call, int64_t result, cJSON *document);
/* Adds the cursor for the following page, which may be 0, and answers as call_answer does. */
void call_answer_page(struct call *call, int64_t result, cJSON *page, int64_t next);
#endif
