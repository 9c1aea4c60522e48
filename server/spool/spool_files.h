/* spool_files.h: the spool's folder, which commands share with a running receiver. Blocks. */
#ifndef SPOOL_SPOOL_FILES_H
#define SPOOL_SPOOL_FILES_H
#include "base/error.h"
#include "event/record.h"

char *spool_folder(const char *state_dir); /* the caller frees it */

/* Keeps erasure and a batch on its way to Redis apart. Waits for the lock, and sets fd to the
 * descriptor that holds it, or to -1 where there is no folder. */
int spool_folder_lock(const char *folder, int *fd, struct error *err);
void spool_folder_unlock(int fd); /* accepts -1 */

/* Visits the records that wait, oldest first, erased ones too. visit returns -1 to stop there. */
int spool_files_each(const char *state_dir,
                     int (*visit)(void *context, const struct record *record), void *context,
                     struct error *err);

/* Overwrites each record that matches, drained or not, with an erased one. Once this returns, no
 * copy of one is on its way to Redis. */
int spool_files_erase(const char *state_dir,
                      bool (*matches)(void *context, const struct record *record), void *context,
                      struct error *err);
#endif
