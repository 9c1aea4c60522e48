/* state.h: where an event stands. */
#ifndef EVENT_STATE_H
#define EVENT_STATE_H
#include "base/slice.h"

enum state {
    STATE_PENDING,
    STATE_RUNNING,
    STATE_RETRYING,
    STATE_DONE,
    STATE_DEAD,
    STATE_IGNORED,
    STATE_SKIPPED,
    STATES,
};

extern const char *const state_names[STATES];

bool state_parse(struct slice name, enum state *state); /* in any letter case */

/* A set of states has the bit 1 << state for each. */
enum {
    STATES_ALL = (1 << STATES) - 1
};
#endif
