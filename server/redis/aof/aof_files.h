/* aof_files.h: the files that the private Redis loads, in their order. Redis 7 and later name them
 * in a manifest, and Redis 6 has only one. Blocks. */
#ifndef REDIS_AOF_AOF_FILES_H
#define REDIS_AOF_AOF_FILES_H
#include "base/buffer.h"
#include "base/error.h"

#define AOF_NAME "appendonly.aof"
#define AOF_FOLDER "appendonlydir"
#define AOF_MANIFEST AOF_FOLDER "/" AOF_NAME ".manifest"

struct aof_file {
    char *name, *path;
};

struct aof_files {
    struct aof_file *list;
    size_t count;
    bool has_manifest; /* or should have one */
    /* If this is set, the manifest is wrong, and list holds what the folder has instead. */
    struct error manifest_fault;
};

/* folder is Redis's own. Release files whatever is returned. */
int aof_files_find(const char *folder, struct aof_files *files, struct error *err);
void aof_files_release(struct aof_files *files);

/* Adds the text of a manifest that names these files. */
void aof_files_add_manifest(struct buffer *out, const struct aof_files *files);
#endif
