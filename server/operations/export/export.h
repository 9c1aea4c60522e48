/* export.h: writes events to a stream, oldest first, in memory that does not grow with them. */
#ifndef OPERATIONS_EXPORT_EXPORT_H
#define OPERATIONS_EXPORT_EXPORT_H
#include "operations/events/listing.h"
#include <stdio.h>

enum export_format {
    EXPORT_JSONL, /* whole events, one a line */
    EXPORT_CSV,   /* form submissions, each once */
};

bool export_parse_format(const char *name, enum export_format *format); /* in any letter case */

/* The caller sets the first three, and zeroes the rest. */
struct export
{
    struct listing listing; /* Its order and parts do not matter. Damaged events are omitted. */
    enum export_format format;
    FILE *out;

    int64_t written; /* lines, or rows */
    int64_t not_forms;
};

/* Stops, and fails, as soon as out does. A CSV starts only once all its events have been read,
 * because its first row names their fields. */
int export_run(struct client *client, struct export *export, struct error *err);
#endif
