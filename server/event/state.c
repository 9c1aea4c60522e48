#include "event/state.h"

const char *const state_names[STATES] = {
    "pending", "running", "retrying", "done", "dead", "ignored", "skipped",
};

bool state_parse(struct slice name, enum state *state)
{
    for (*state = 0; *state < STATES; ++*state)
        if (slice_is_any_case(name, state_names[*state]))
            return true;
    return false;
}
