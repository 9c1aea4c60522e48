#include "dispatch/shortage.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/log.h"
#include <sys/param.h>

enum {
    RETRY_MS = 200,
    LOG_EVERY_MS = 60000, /* for each endpoint */
    LINES_A_SECOND = 10,
};

struct shortage {
    const struct shortage_callbacks *callbacks;
    void *context;
    TAILQ_HEAD(, allowance) line;
    size_t waiting;
    size_t batch; /* how many the next retry serves; it doubles while nobody is refused */
    struct timer *retry;
    struct log_limit log_limit;
};

static void tell_limit(const struct shortage *shortage, const struct allowance *allowance)
{
    shortage->callbacks->set_limit(allowance->context,
                                   allowance->is_held ? MIN(allowance->wanted, allowance->held_to)
                                                      : allowance->wanted);
}

void shortage_forget(struct shortage *shortage, struct allowance *allowance)
{
    if (!allowance->is_held)
        return;
    TAILQ_REMOVE(&shortage->line, allowance, next);
    shortage->waiting--;
    allowance->is_held = false;
}

/* Sends it to the end of the line, unless limit is all that it wants. */
static void hold_to(struct shortage *shortage, struct allowance *allowance, int64_t limit)
{
    bool was_quiet = !shortage->waiting;
    shortage_forget(shortage, allowance);
    if (limit < allowance->wanted) {
        allowance->is_held = true;
        allowance->held_to = limit;
        TAILQ_INSERT_TAIL(&shortage->line, allowance, next);
        shortage->waiting++;
        if (was_quiet)
            timer_start(shortage->retry, RETRY_MS);
    }
    tell_limit(shortage, allowance);
}

/* What is short may be held by others than our hooks, and then only trying shows that it is back.
 */
static void retry(void *context)
{
    struct shortage *shortage = context;
    if (shortage->waiting)
        shortage->callbacks->make_room(shortage->context);
    size_t batch = MAX(shortage->batch, 1);
    for (size_t left = MIN(batch, shortage->waiting); left; left--) {
        struct allowance *first = TAILQ_FIRST(&shortage->line);
        hold_to(shortage, first, first->held_to + (int64_t)batch);
    }
    shortage->batch = shortage->waiting ? 2 * batch : 0;
    if (shortage->waiting)
        timer_start(shortage->retry, RETRY_MS);
}

struct shortage *shortage_new(struct event_base *loop, const struct shortage_callbacks *callbacks,
                              void *context)
{
    struct shortage *shortage = memory_zeroed(sizeof *shortage);
    *shortage = (struct shortage){
        .callbacks = callbacks, .context = context, .retry = timer_new(loop, retry, shortage)};
    TAILQ_INIT(&shortage->line);
    return shortage;
}

void shortage_free(struct shortage *shortage)
{
    timer_free(shortage->retry);
    free(shortage);
}

void shortage_set_wanted(struct shortage *shortage, struct allowance *allowance, int64_t wanted)
{
    allowance->wanted = wanted;
    tell_limit(shortage, allowance);
}

void shortage_note_start(struct allowance *allowance)
{
    allowance->running++;
}

/* The first in line may use what has come free. An endpoint that runs more leaves it to that one.
 */
void shortage_note_end(struct shortage *shortage, struct allowance *allowance)
{
    allowance->running--;
    struct allowance *first = TAILQ_FIRST(&shortage->line);
    if (first == allowance)
        first = TAILQ_NEXT(first, next);
    if (!first || (allowance->is_held && first->held_to >= allowance->held_to))
        return;
    if (allowance->running > first->held_to)
        hold_to(shortage, allowance, allowance->running);
    hold_to(shortage, first, first->held_to + 1);
}

void shortage_note_refusal(struct shortage *shortage, struct allowance *allowance,
                           const char *endpoint, const char *cause)
{
    allowance->running--;
    shortage->batch = 0;
    hold_to(shortage, allowance, allowance->running);
    int64_t now_ms = clock_steady_ms();
    if (now_ms >= allowance->next_log_ms &&
        log_limit_allows(&shortage->log_limit, LINES_A_SECOND)) {
        allowance->next_log_ms = now_ms + LOG_EVERY_MS;
        log_warn("hook.delayed", LOG_TEXT("endpoint", endpoint), LOG_TEXT("cause", cause));
    }
}
