/* backup_file.h: writes and reads a backup, an item at a time. See docs/internals/formats.md. */
#ifndef OPERATIONS_BACKUP_BACKUP_FILE_H
#define OPERATIONS_BACKUP_BACKUP_FILE_H
#include "operations/backup/backup_item.h"
#include <stdio.h>

struct backup_writer {
    FILE *file;
    uint64_t checksum;   /* of the item before */
    struct buffer frame; /* the caller releases it */
};

/* Set only the writer's file before the first call. The last item must be ITEM_END. */
int backup_file_add(struct backup_writer *writer, const struct item *item, struct error *err);

/* Visits each item from the start of the file, after checking it, and fails unless the file is
 * whole. visit fails with -1 and err, or returns 1 to leave the rest unread. */
int backup_file_each(FILE *file,
                     int (*visit)(void *context, const struct item *item, struct error *err),
                     void *context, struct error *err);
#endif
