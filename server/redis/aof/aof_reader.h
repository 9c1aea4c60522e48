/* aof_reader.h: reads the commands in a Redis append-only file, one transaction at a time. A
 * command outside MULTI and EXEC counts as a transaction of its own. */
#ifndef REDIS_AOF_AOF_READER_H
#define REDIS_AOF_AOF_READER_H
#include "base/slice.h"
#include <stdint.h>
#include <sys/types.h>

enum {
    /* A longer value is a record or a body. It has a checksum of its own, so that damage to it
     * costs one event and need not stop Redis. */
    AOF_CHECKED_VALUE_BYTES = 128,
    AOF_WORD_BYTES = 1024,
    AOF_WINDOW_BYTES = 16 << 10,
};

/* The first words of a command. One that is absent or too long is empty. */
struct aof_command {
    struct slice verb, key, value;
};

/* Starts zeroed, but for fd. */
struct aof_reader {
    int fd;
    /* If set, is told of each command as it is read, before its transaction is known to be whole.
     */
    void (*visit)(void *context, const struct aof_command *command);
    void *context;
    off_t window_start, window_end;
    char window[AOF_WINDOW_BYTES];
};

enum aof_shape {
    AOF_WHOLE,
    AOF_CUT_SHORT, /* it is well-formed as far as it goes */
    AOF_HOLE,      /* a zero stands where a command should go on */
    AOF_MALFORMED, /* or the disk cannot read it */
};

struct aof_transaction {
    enum aof_shape shape;
    off_t end;         /* these two are for a whole one */
    uint32_t checksum; /* covers all of it but the contents of long values */
};

/* Reads nothing at or past limit. The caller must know that a transaction begins at start: a body
 * can hold bytes that look like one. */
struct aof_transaction aof_read(struct aof_reader *reader, off_t start, off_t limit);

/* Whether the bytes at offset are that text. */
bool aof_has_text_at(struct aof_reader *reader, off_t offset, const char *text);
/* Whether the file starts with Redis's binary snapshot, which we cannot read. */
bool aof_is_snapshot(struct aof_reader *reader);
off_t aof_end_without_zeros(struct aof_reader *reader, off_t end);
#endif
