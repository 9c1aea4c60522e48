#include "handlers/sample/facts.h"
#include "base/clock.h"
#include "handlers/sender/description.h"
#include <inttypes.h>
#include <stdio.h>

/* Returns how many sources the chosen alternative has, and where it starts. */
static size_t choose(const struct sources *sources, bool in_body, const struct source **first)
{
    bool fits = false;
    *first = sources->list;
    for (const struct source *source = *first; source < sources->list + sources->count; source++) {
        fits |= source->kind < SOURCE_SHA256 && source_is_in_body(source) == in_body;
        if (source->joins_next)
            continue;
        if (fits)
            return (size_t)(source + 1 - *first);
        *first = source + 1;
    }
    return 0;
}

/* Joined sources share the value, cut at its last dots. Without dots enough, each gets it all if
 * it is an id, and otherwise the first does. */
static void place(const struct sources *sources, const char *text, bool is_id, bool in_body,
                  facts_put_fn *put, void *context)
{
    const struct source *list;
    size_t count = choose(sources, in_body, &list);
    struct slice parts[MAX_SOURCES] = {slice_of(text)};
    size_t part_count = 1;
    for (const char *dot; part_count < count && (dot = memrchr(text, '.', parts[0].bytes));) {
        memmove(&parts[2], &parts[1], (part_count++ - 1) * sizeof *parts);
        parts[1] = (struct slice){dot + 1, (size_t)(text + parts[0].bytes - dot) - 1};
        parts[0].bytes = (size_t)(dot - text);
    }
    for (size_t i = 0; i < (is_id ? count : part_count) && i < count; i++)
        put(context, &list[i], parts[is_id ? 0 : i]);
}

void facts_place(const struct sender *sender, const struct event_facts *facts, bool in_body,
                 facts_put_fn *put, void *context)
{
    struct time_text timestamp = clock_text(facts->now_ms);
    if (sender->timestamp_unit != TIMESTAMP_RFC3339)
        snprintf(timestamp.text, sizeof timestamp.text, "%" PRId64,
                 facts->now_ms / description_unit_ms(sender));
    if (facts->type && *facts->type)
        place(&sender->type, facts->type, false, in_body, put, context);
    place(&sender->timestamp, timestamp.text, false, in_body, put, context);
    place(&sender->id, facts->id, true, in_body, put, context);
}
