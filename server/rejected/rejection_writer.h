/* rejection_writer.h: one endpoint's folder of rejections, kept within its limits. The calls block.
 */
#ifndef REJECTED_REJECTION_WRITER_H
#define REJECTED_REJECTION_WRITER_H
#include "segment/segment.h"

struct rejection_limits {
    int64_t bytes, age_ms;
};

struct rejection_writer {
    char *folder;
    struct segment_writer file;
    int64_t opened_ms, cap_bytes; /* when the segment was opened, and under which cap */
};

/* Makes room by deleting the oldest. Takes its bytes off room, and fails rather than use the
 * last of that. */
int rejection_writer_add(struct rejection_writer *writer, struct disk_room *room,
                         struct rejection_limits limits, struct slice encoded, struct error *err);
/* Syncs what was added, and deletes what is too old or too much, or is in the way of events. */
void rejection_writer_sweep(struct rejection_writer *writer, const char *state_dir,
                            struct rejection_limits limits);
void rejection_writer_retire(
    struct rejection_writer *writer); /* syncs and closes the open segment */
#endif
