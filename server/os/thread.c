#include "os/thread.h"
#include "base/clock.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TRIES = 50,
    PAUSE_MS = 100,
};

int thread_try_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return failure ? -1 : 0;
}

pthread_t thread_start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    for (int tries = 1; thread_try_start(&thread, run, argument) < 0; tries++) {
        if (tries == 1)
            fprintf(stderr,
                    "webhook-receiver: cannot start a thread: %s; is a limit on tasks used up?\n",
                    strerror(errno));
        if (tries == TRIES)
            _exit(EXIT_FAILURE);
        clock_sleep_ms(PAUSE_MS);
    }
    return thread;
}
