/* filters.h: the options by which events list and events export choose events. */
#ifndef CLI_COMMANDS_EVENTS_FILTERS_H
#define CLI_COMMANDS_EVENTS_FILTERS_H
#include "cli/common/options.h"
#include "operations/events/listing.h"

#define FILTER_OPTIONS                                                                             \
    OPTION_ENDPOINT, {"state", 's', "STATE", "only those in this state; may be repeated"},         \
        {"type", 't', "PATTERN", "only those of this type, such as form.*"}, OPTION_SINCE,         \
        OPTION_UNTIL,                                                                              \
    {                                                                                              \
        "search", 0, "TEXT", "only those that hold this text"                                      \
    }

/* Reads all but -e, which the session reads. Prints why it fails. */
bool filters_read(const struct invocation *invocation, struct listing *listing);
#endif
