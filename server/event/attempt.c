#include "event/attempt.h"
#include "base/clock.h"
#include "base/text.h"

static const struct {
    const char *name, *next_state;
} results[ATTEMPT_RESULTS] = {
    [ATTEMPT_DONE] = {"done", "done"},
    [ATTEMPT_RETRY] = {"retry", "retrying"},
    [ATTEMPT_DEAD] = {"dead", "dead"},
    [ATTEMPT_INTERRUPTED] = {"interrupted", "pending"},
};

const char *attempt_next_state(const struct attempt *attempt)
{
    return results[attempt->result].next_state;
}

void attempt_add_line(struct buffer *out, const struct attempt *attempt, int64_t number)
{
    buffer_add_text(out, "{\"attempt\":");
    buffer_add_number(out, number);
    buffer_add_text(out, ",\"result\":\"");
    buffer_add_text(out, results[attempt->result].name);
    buffer_add_text(out, "\",\"detail\":");
    text_add_json(out, slice_of(attempt->detail ? attempt->detail : ""));
    buffer_add_text(out, ",\"started_at\":\"");
    buffer_add_text(out, clock_text(attempt->started_ms).text);
    buffer_add_text(out, "\",\"duration_ms\":");
    buffer_add_number(out, attempt->duration_ms);
    buffer_add_text(out, ",\"output\":");
    text_add_json(out, attempt->output);
    buffer_add_text(out, "}");
}
