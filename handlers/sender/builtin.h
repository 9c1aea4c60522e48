/* builtin.h: the senders that need no [sender NAME] section. */
#ifndef HANDLERS_SENDER_BUILTIN_H
#define HANDLERS_SENDER_BUILTIN_H
#include "handlers/sender/setting.h"

struct builtin {
    const char *name;                      /* NULL ends the table */
    const struct sender_setting *settings; /* up to one without a name */
};

extern const struct builtin builtins[];
#endif
