/* state_dir.h: the folder that holds a receiver's private Redis, spool, rejections and identity. */
#ifndef OS_STATE_DIR_H
#define OS_STATE_DIR_H
#include "base/error.h"
#include <stdbool.h>
#include <sys/un.h>

/* Creates it, mode 0700, and takes it for this process. Returns the descriptor that holds the
 * lock, or -1 when another receiver has it. */
int state_dir_take(const char *state_dir, struct error *err);
/* False once the folder that was taken has been deleted, emptied or replaced. */
bool state_dir_is_held(const char *state_dir, int lock_fd);
bool state_dir_is_served(const char *state_dir);
int state_dir_open(const char *state_dir, const char *name, int flags); /* a file inside it */
/* The name that this folder's receiver keeps over restarts, then a dot and a part that no copy of
 * the folder shares. That part changes at a reboot, and when the folder is restored or moves to
 * another disk; events that were claimed before then wait for their leases to end. The caller frees
 * it. */
char *state_dir_identity(const char *state_dir);

/* A secret is a file in state_dir or below it, which holds label and then random digits. Make it
 * only under a lock; one that is there stays. The caller frees what is read, which may be NULL. */
int state_dir_make_secret(const char *folder, const char *name, const char *label,
                          struct error *err);
char *state_dir_read_secret(const char *folder, const char *name, const char *label);

/* For root: becomes the folder's owner, so that what we create there stays theirs. Open the
 * user's own files first. */
int state_dir_become_owner(const char *state_dir, struct error *err);

/* The address of a socket in an open folder. It fits however long the folder's path is. */
struct sockaddr_un state_dir_socket(int folder_fd, const char *name);
#endif
