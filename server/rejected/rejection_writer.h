/* rejection_writer.h: keeps one endpoint's folder of rejections within its limits. It holds no
 * descriptor between calls. Blocks. */
#ifndef REJECTED_REJECTION_WRITER_H
#define REJECTED_REJECTION_WRITER_H
#include "rejected/holder.h"
#include "segment/segment.h"

struct rejection_limits {
    int64_t bytes, age_ms;
};

struct rejection_writer;

/* Borrows state_dir. */
struct rejection_writer *rejection_writer_new(const char *state_dir, const char *endpoint);
void rejection_writer_free(struct rejection_writer *writer); /* syncs what was added */

/* The largest holder gives way to make room, which may be this very rejection. It subtracts what it
 * writes from room, and fails rather than use the disk space that is reserved for events. */
int rejection_writer_add(struct rejection_writer *writer, struct disk_room *room,
                         struct rejection_limits limits, const struct holder *holder,
                         struct slice encoded, struct error *err);
/* Syncs what was added. Deletes what is past the limits, or takes disk space that events need. */
void rejection_writer_sweep(struct rejection_writer *writer, struct rejection_limits limits);
#endif
