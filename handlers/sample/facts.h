/* facts.h: where a sender puts an event's type, time and id. */
#ifndef HANDLERS_SAMPLE_FACTS_H
#define HANDLERS_SAMPLE_FACTS_H
#include "handlers/sender/sender.h"

/* The event to deliver. id holds only letters, digits, '-' and '_'. */
struct event_facts {
    const char *id;
    const char *type; /* or NULL, to leave it to the body */
    int64_t now_ms;
};

struct source;
typedef void facts_put_fn(void *context, const struct source *source, struct slice value);

/* Calls put for each source of the first alternative that lies in the body, or else outside it. */
void facts_place(const struct sender *sender, const struct event_facts *facts, bool in_body,
                 facts_put_fn *put, void *context);
#endif
