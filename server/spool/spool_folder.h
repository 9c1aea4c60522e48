/* spool_folder.h: what the receiver's spool and the commands on it agree on. */
#ifndef SPOOL_SPOOL_FOLDER_H
#define SPOOL_SPOOL_FOLDER_H
#include "base/error.h"

char *spool_folder(const char *state_dir); /* the caller frees it */

/* Keeps erasure and a batch on its way to Redis apart. Waits for the lock, and sets fd to the
 * descriptor that holds it, or to -1 where there is no folder. */
int spool_folder_lock(const char *folder, int *fd, struct error *err);
void spool_folder_unlock(int fd); /* accepts -1 */
#endif
