/* rejection_writer.h: keeps one endpoint's folder of rejections within its limits. Blocks. */
#ifndef REJECTED_REJECTION_WRITER_H
#define REJECTED_REJECTION_WRITER_H
#include "segment/segment.h"
#include <sys/queue.h>

struct rejection_limits {
    int64_t bytes, age_ms;
};

struct rejection_writer {
    LIST_ENTRY(rejection_writer) next;
    struct segment_writer file;
    int64_t opened_ms, cap_bytes; /* when the segment was opened, and under which cap */
};

/* Deletes the oldest rejections to make room. It subtracts what it writes from room, and fails
 * rather than use the disk space that is reserved for events. */
int rejection_writer_add(struct rejection_writer *writer, struct disk_room *room,
                         struct rejection_limits limits, struct slice encoded, struct error *err);
/* Syncs what was added. Deletes what is past the limits, or takes disk space that events need. */
void rejection_writer_sweep(struct rejection_writer *writer, const char *state_dir,
                            struct rejection_limits limits);
#endif
