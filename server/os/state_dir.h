/* state_dir.h: the folder that holds a receiver's private Redis, spool, rejections and identity. */
#ifndef OS_STATE_DIR_H
#define OS_STATE_DIR_H
#include "base/error.h"
#include <stdbool.h>
#include <sys/un.h>

/* Creates it, mode 0700, and takes it for this process. Returns the descriptor that holds the
 * lock, or -1 when another receiver has it. */
int state_dir_take(const char *state_dir, struct error *err);
bool state_dir_is_served(const char *state_dir);
int state_dir_open(const char *state_dir, const char *name, int flags); /* a file inside it */
/* The name that this folder's receiver keeps over restarts. The caller frees it. */
char *state_dir_identity(const char *state_dir);

/* For root: becomes the folder's owner, so that what we create there stays theirs. Open the
 * user's own files first. */
int state_dir_become_owner(const char *state_dir, struct error *err);

/* The address of a socket in an open folder. It fits however long the folder's path is. */
struct sockaddr_un state_dir_socket(int folder_fd, const char *name);
#endif
