/* aof_repair.h: takes the damaged transactions out of the private Redis's files. Blocks. */
#ifndef REDIS_AOF_AOF_REPAIR_H
#define REDIS_AOF_AOF_REPAIR_H
#include "redis/aof/aof_inspection.h"

struct aof_repair {
    /* Is told of each part that was taken out, and gets its bytes. */
    void (*skipped)(void *context, const char *file, const struct aof_fault *fault,
                    struct slice bytes);
    void *context;

    char *copy; /* the folder that keeps the files as they were, or NULL; the caller frees it */
    struct error manifest_fault; /* why the manifest was written anew, if it was */
    bool has_snapshot;           /* a file could not be checked */
};

/* Only while no server runs. With no damage, it changes nothing and makes no copy. */
int aof_repair(const char *folder, struct aof_counter acknowledged, struct aof_repair *repair,
               struct error *err);
#endif
