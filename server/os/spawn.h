/* spawn.h: the one way in which we start a process. */
#ifndef OS_SPAWN_H
#define OS_SPAWN_H
#include "base/error.h"
#include <stdbool.h>
#include <sys/types.h>

/* The child leads a new process group, and inherits no blocked or ignored signal, no
 * terminal, and no descriptor but these. */
struct spawn {
    const char *program; /* a path; PATH is not searched */
    char *const *argv;
    char *const *environment;
    const char *folder;
    int input, output, errors; /* its descriptors 0, 1 and 2; -1 for /dev/null */
    const int *ruleset;        /* if set, the Landlock ruleset that binds it */
    bool outlives_us;          /* otherwise it is killed when the calling thread ends */
    volatile pid_t *announce;  /* if set, the child writes its id here before the program runs */
    /* If set, the child calls it as soon as it exists, or else we do. It must take no lock. */
    void (*born)(void *context);
    void *context;
};

/* Blocks until the program runs. Returns the child's id, or -1 with errno set. Any thread. */
pid_t spawn(const struct spawn *what, struct error *err);

/* The executable that name stands for in a PATH-like list, or NULL. The caller frees it. */
char *spawn_find(const char *name, const char *search_path);
#endif
