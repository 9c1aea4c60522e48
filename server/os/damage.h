/* damage.h: the file state_dir/damage, which remembers that stored data was lost or failed its
 * checksum until an operator clears it. Any thread or command may call these, and they block. */
#ifndef OS_DAMAGE_H
#define OS_DAMAGE_H
#include "base/error.h"
#include <stdint.h>

struct damage {
    int64_t noticed_ms;
    const char *endpoint; /* NULL where it is not one endpoint's */
    const char *text;
};

/* text is a sentence that says what was lost and what to do. It reaches alerts, so it must hold
 * nothing from a request. A repeated one is kept once, and so are only an endpoint's first few.
 * What a full disk will not take is kept until the process ends. The caller writes the log line. */
void damage_record(const char *state_dir, const char *endpoint, const char *text);

/* Calls visit for each, oldest first. What it is given is borrowed. */
void damage_each(const char *state_dir, void (*visit)(void *context, const struct damage *damage),
                 void *context);

/* Removes what is noted of that endpoint. */
int damage_forget(const char *state_dir, const char *endpoint, struct error *err);
int damage_clear(const char *state_dir, struct error *err);
#endif
