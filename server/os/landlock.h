/* landlock.h: the kernel's means for a process to give up its access to files, for good. */
#ifndef OS_LANDLOCK_H
#define OS_LANDLOCK_H
#include "base/error.h"
#include <stdbool.h>

enum landlock_access {
    LANDLOCK_LIST,    /* the names in a folder, and in those below it */
    LANDLOCK_READ,    /* read, list and run */
    LANDLOCK_CONNECT, /* that, and connect to sockets */
    LANDLOCK_DEVICE,  /* read and write what is there */
    LANDLOCK_WRITE,   /* everything but making devices */
};

/* Fails, and says why, if the kernel cannot keep a process from changing other files. */
int landlock_check(struct error *err);

/* Returns the descriptor of a ruleset that allows nothing. These two set errno on failure. */
int landlock_new(void);
/* Allows that for the file, or for all that is below the folder, at fd. */
int landlock_allow(int ruleset, int fd, bool is_folder, enum landlock_access access);

/* Binds the calling thread and all that it starts. System calls only, for a child of vfork. */
int landlock_enter(int ruleset);
#endif
