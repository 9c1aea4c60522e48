/* thread.h: threads that leave every signal to the event loop. */
#ifndef OS_THREAD_H
#define OS_THREAD_H
#include <pthread.h>

/* Returns -1 with errno set if the system has no thread to give. */
int thread_try_start(pthread_t *thread, void *(*run)(void *), void *argument);
/* For the program's start only: it waits for a thread, and at last exits with a message. */
pthread_t thread_start(void *(*run)(void *), void *argument);
#endif
