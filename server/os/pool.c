#include "os/pool.h"
#include "base/memory.h"
#include "os/thread.h"
#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    IDLE_MS = 100 /* before a pool that starts threads on demand ends them */
};

struct job {
    STAILQ_ENTRY(job) next;
    struct pool *pool;
    pool_fn *work, *done;
    void *context;
    bool keeps_turn;
};
STAILQ_HEAD(jobs, job);

struct pool {
    pthread_mutex_t lock;
    struct jobs waiting, finished;
    sem_t turn;               /* posted only once a job waits for it, so no thread wakes in vain */
    _Atomic size_t in_line;   /* jobs that have yet to pass the turn on */
    size_t unfinished, holds; /* the loop's alone */
    struct pool *collector;   /* takes its finished jobs to the loop: itself, or its parent */
    int finished_fd;
    struct event *finished_event;
    struct timer *idle; /* NULL if its threads stay */
    unsigned thread_count, most_threads;
    pthread_t threads[];
};

void pool_pass_turn(void *context)
{
    struct pool *pool = context;
    if (--pool->in_line > 0)
        sem_post(&pool->turn);
}

/* Returns NULL when the threads are to end. */
static struct job *take_job(struct pool *pool)
{
    while (sem_wait(&pool->turn) < 0)
        continue;
    pthread_mutex_lock(&pool->lock);
    struct job *job = STAILQ_FIRST(&pool->waiting);
    if (job)
        STAILQ_REMOVE_HEAD(&pool->waiting, next);
    pthread_mutex_unlock(&pool->lock);
    return job;
}

static void run_job(struct job *job)
{
    struct pool *collector = job->pool->collector;
    if (!job->keeps_turn)
        pool_pass_turn(job->pool);
    job->work(job->context);

    pthread_mutex_lock(&collector->lock);
    STAILQ_INSERT_TAIL(&collector->finished, job, next);
    pthread_mutex_unlock(&collector->lock);
    eventfd_write(collector->finished_fd, 1);
}

static void *run_jobs(void *context)
{
    for (struct job *job; (job = take_job(context));)
        run_job(job);
    return NULL;
}

static void end_threads(struct pool *pool)
{
    for (unsigned i = 0; i < pool->thread_count; i++)
        sem_post(&pool->turn);
    for (; pool->thread_count; pool->thread_count--)
        pthread_join(pool->threads[pool->thread_count - 1], NULL);
}

static void on_idle(void *context)
{
    struct pool *pool = context;
    if (!pool->unfinished && !pool->holds)
        end_threads(pool);
}

static void note_idleness(struct pool *pool)
{
    if (pool->idle && !pool->unfinished && !pool->holds)
        timer_start(pool->idle, IDLE_MS);
}

static void on_finished(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct pool *collector = context;
    struct jobs finished = STAILQ_HEAD_INITIALIZER(finished);
    eventfd_read(fd, &(eventfd_t){0});
    pthread_mutex_lock(&collector->lock);
    STAILQ_CONCAT(&finished, &collector->finished);
    pthread_mutex_unlock(&collector->lock);

    for (struct job *job = STAILQ_FIRST(&finished), *next; job; job = next) {
        next = STAILQ_NEXT(job, next);
        job->pool->unfinished--;
        note_idleness(job->pool);
        if (job->done)
            job->done(job->context);
        free(job);
    }
}

static struct pool *allocate(unsigned most_threads)
{
    struct pool *pool = memory_zeroed(sizeof *pool + most_threads * sizeof(pthread_t));
    pthread_mutex_init(&pool->lock, NULL);
    sem_init(&pool->turn, 0, 0);
    STAILQ_INIT(&pool->waiting);
    STAILQ_INIT(&pool->finished);
    pool->most_threads = most_threads;
    return pool;
}

struct pool *pool_new(struct event_base *loop, unsigned threads)
{
    struct pool *pool = allocate(threads);
    pool->collector = pool;
    pool->finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (pool->finished_fd < 0) {
        fprintf(stderr, "webhook-receiver: cannot start: %s\n", strerror(errno));
        _exit(EXIT_FAILURE);
    }
    pool->finished_event = loop_watch(loop, pool->finished_fd, on_finished, pool);
    while (pool->thread_count < threads)
        pool->threads[pool->thread_count++] = thread_start(run_jobs, pool);
    return pool;
}

struct pool *pool_new_on_demand(struct pool *parent, unsigned most_threads)
{
    struct pool *pool = allocate(most_threads);
    pool->collector = parent;
    pool->idle = timer_new(event_get_base(parent->finished_event), on_idle, pool);
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    struct pool *collector = pool->collector;
    while (pool->unfinished) {
        poll(&(struct pollfd){.fd = collector->finished_fd, .events = POLLIN}, 1, -1);
        on_finished(collector->finished_fd, EV_READ, collector);
    }
    end_threads(pool);
    timer_free(pool->idle);
    loop_close(pool->finished_event);
    free(pool);
}

/* Adds a thread for one more job, if all are busy. Returns whether the pool has any. */
static bool grow(struct pool *pool)
{
    if (pool->thread_count < pool->most_threads && pool->thread_count <= pool->unfinished &&
        thread_try_start(&pool->threads[pool->thread_count], run_jobs, pool) == 0)
        pool->thread_count++;
    return pool->thread_count > 0;
}

int pool_hold(struct pool *pool)
{
    pool->holds++;
    return pool->thread_count || grow(pool) ? 0 : -1;
}

void pool_let_go(struct pool *pool)
{
    pool->holds--;
    note_idleness(pool);
}

static void add_job(struct pool *pool, struct job wanted)
{
    struct job *job = memory_zeroed(sizeof *job);
    *job = wanted;
    job->pool = pool;
    bool has_thread = grow(pool);
    pool->unfinished++;
    pthread_mutex_lock(&pool->lock);
    STAILQ_INSERT_TAIL(&pool->waiting, job, next);
    pthread_mutex_unlock(&pool->lock);
    if (pool->in_line++ == 0)
        sem_post(&pool->turn);
    if (!has_thread)
        run_job(take_job(pool));
}

void pool_run(struct pool *pool, pool_fn *work, pool_fn *done, void *context)
{
    add_job(pool, (struct job){.work = work, .done = done, .context = context});
}

void pool_run_in_turn(struct pool *pool, pool_fn *work, pool_fn *done, void *context)
{
    add_job(pool, (struct job){.work = work, .done = done, .context = context, .keeps_turn = true});
}
