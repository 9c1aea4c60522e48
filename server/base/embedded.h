/* embedded.h: the Lua scripts and the dashboard, built into the program. */
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H
#include "base/slice.h"

struct embedded {
    const char *path; /* from the top of the source tree; NULL ends the table */
    struct slice content;
};

extern const struct embedded embedded_files[];
#endif
