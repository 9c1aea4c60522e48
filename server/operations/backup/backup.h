/* backup.h: copies the whole state while it is in use. */
#ifndef OPERATIONS_BACKUP_BACKUP_H
#define OPERATIONS_BACKUP_BACKUP_H
#include "operations/backup/backup_file.h"
#include "operations/common/progress.h"

/* Every event that was acknowledged before the start and is still held is in the copy, and no id
 * is without its event unless that was finished or deleted. Adds to counts, by kind of item. What
 * is damaged goes to omissions instead. */
int backup_write(struct client *client, FILE *file, int64_t counts[ITEM_KINDS],
                 struct omissions *omissions, struct progress *progress, struct error *err);
#endif
