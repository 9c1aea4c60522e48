/* spool_writer.h: puts a group of records on disk under one fsync. The calls block. */
#ifndef SPOOL_SPOOL_WRITER_H
#define SPOOL_SPOOL_WRITER_H
#include "event/record.h"
#include "segment/segment.h"
#include <sys/queue.h>

enum {
    SPOOL_SEGMENT_BYTES = 8 << 20 /* a segment takes no more once it is this large */
};

struct spool_append {
    STAILQ_ENTRY(spool_append) next;
    struct buffer heads; /* the heads of the stub and the record, which parts points into */
    struct frame_parts parts;
    void (*done)(void *context, bool stored);
    void *context;
};
STAILQ_HEAD(spool_appends, spool_append);

/* Borrows the record's body. Does not block. */
struct spool_append *spool_append_new(const struct record *record);
void spool_append_free(struct spool_append *append);
void spool_append_finish(struct spool_append *append, bool stored); /* calls done, and frees it */

struct spool_writer {
    struct segment_writer file;
    bool closes_file; /* after the write, however little it holds */

    /* A write stores or refuses the group's first records, and leaves the rest for the next. */
    struct spool_appends group;
    size_t stored, refused;
    int64_t short_since_ms; /* when descriptors ran out, or 0 */
    struct error err;
};

void spool_writer_write(struct spool_writer *writer);
/* Whether a small write and its fsync succeed now. */
bool spool_writer_probe(const char *folder);
#endif
