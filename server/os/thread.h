/* thread.h: threads that leave every signal to the event loop. */
#ifndef OS_THREAD_H
#define OS_THREAD_H
#include <pthread.h>

/* Aborts if the system has no thread to give, as for memory. */
pthread_t thread_start(void *(*run)(void *), void *argument);
#endif
