/* aof_index.h: where each transaction of an append-only file ends, and its checksum, noted moments
 * after Redis wrote it. The file itself cannot say so once it is damaged: a wrong length looks like
 * a write that a crash cut short, and a body can look like the next command. Blocks. */
#ifndef REDIS_AOF_AOF_INDEX_H
#define REDIS_AOF_AOF_INDEX_H
#include "redis/aof/aof_reader.h"

/* An index is a file of these. A transaction starts where the one before it ends. */
struct aof_entry {
    int64_t end;
    uint32_t checksum;
    uint32_t indexed_s; /* since 1970 */
    uint64_t seal;      /* a checksum of the entry itself */
};

struct aof_index {
    struct aof_entry *entries; /* the caller frees them */
    size_t count;
};

/* Reads the entries before the first that is damaged, and cuts the index there. */
struct aof_index aof_index_load(int index_fd);
/* Whether the bytes from start on are the transaction of that entry, which has that length. */
bool aof_entry_matches(const struct aof_entry *entry, off_t bytes, struct aof_reader *reader,
                       off_t start);
/* Whether the index's last transaction is still in its place, or the index is empty. */
bool aof_index_fits(int index_fd, struct aof_reader *reader);

/* Adds the whole transactions that follow the last entry, and returns where they end. An index
 * that is short is no fault, so what cannot be written is left for the next call. */
off_t aof_index_extend(int index_fd, struct aof_reader *reader);
#endif
