/* aof.h: what we do with the private Redis's append-only files, before it starts and while it runs.
 * folder is Redis's own. Every call blocks. */
#ifndef REDIS_AOF_AOF_H
#define REDIS_AOF_AOF_H
#include "redis/aof/aof_inspection.h"

enum aof_verdict {
    AOF_SOUND,
    AOF_SHORTENED,  /* Redis may start, but the end of a file is lost */
    AOF_DAMAGED,    /* Redis must not start; nothing was changed */
    AOF_UNREADABLE, /* for a cause that may pass */
};

/* Checks the files, and cuts off a write that a crash left unfinished. err says what is wrong,
 * unless they are sound. Only while no server runs. */
enum aof_verdict aof_prepare(const char *folder, struct aof_counter acknowledged,
                             struct error *err);

/* Indexes what Redis has written since the last call. Returns whether a file is a snapshot, which
 * can be neither indexed nor read by an older Redis, and so is better rewritten. */
bool aof_follow(const char *folder);

/* A number that changes whenever one of the files does. */
uint64_t aof_stamp(const char *folder);
#endif
