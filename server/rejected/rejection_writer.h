/* rejection_writer.h: one endpoint's folder of refusals, kept within its limits. The calls block.
 */
#ifndef REJECTED_REJECTION_WRITER_H
#define REJECTED_REJECTION_WRITER_H
#include "segment/segment.h"

struct refusal_limits {
    int64_t bytes, age_ms;
};

struct refusal_shelf {
    char *folder;
    struct segment_writer writer;
    int64_t opened_ms, cap_bytes; /* when the segment was opened, and under which cap */
};

/* Makes room by deleting the oldest. Takes its bytes off room, and fails rather than use the
 * last of that. */
int refusal_shelf_add(struct refusal_shelf *shelf, struct disk_room *room,
                      struct refusal_limits limits, struct slice encoded, struct error *err);
/* Syncs what was added, and deletes what is too old or too much, or is in the way of events. */
void refusal_shelf_sweep(struct refusal_shelf *shelf, const char *state_dir,
                         struct refusal_limits limits);
void refusal_shelf_retire(struct refusal_shelf *shelf); /* syncs and closes the open segment */
#endif
