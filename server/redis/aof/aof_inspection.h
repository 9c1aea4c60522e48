/* aof_inspection.h: all of the private Redis's files, opened and compared with their indexes, for a
 * start or a repair to act on. Blocks. */
#ifndef REDIS_AOF_AOF_INSPECTION_H
#define REDIS_AOF_AOF_INSPECTION_H
#include "redis/aof/aof_files.h"
#include "redis/aof/aof_survey.h"

#define AOF_INDEX_FOLDER "index"

/* A key that each acknowledged write adds one to, and what it has reached. With a count of 0,
 * nothing is known. */
struct aof_counter {
    const char *key;
    int64_t count;
};

struct aof_part {
    const struct aof_file *file;
    int fd, index_fd;
    bool is_snapshot; /* Redis checks it itself */
    struct aof_survey survey;
};

struct aof_inspection {
    struct aof_files files;
    struct aof_part *parts; /* one for each file */
    int index_folder_fd;    /* locked, since one process at a time may write an index */
};

/* Opens the files and their indexes. Close inspection whatever is returned. */
int aof_inspection_open(struct aof_inspection *inspection, const char *folder, struct error *err);
void aof_inspection_close(struct aof_inspection *inspection);

/* Fills each part's survey. Only while no server runs. A tail stays a tail only where a crash
 * explains it: in the last file, and after all that was acknowledged. */
void aof_inspection_survey(struct aof_inspection *inspection, struct aof_counter acknowledged);

/* Puts the file at path in the place of a part, whose index is dropped with it. If a crash
 * interrupts this, the next opening completes it. */
int aof_inspection_replace(struct aof_inspection *inspection, const struct aof_part *part,
                           const char *path, struct error *err);
#endif
