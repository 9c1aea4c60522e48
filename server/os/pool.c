#include "os/pool.h"
#include "base/memory.h"
#include "os/thread.h"
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <sys/queue.h>

struct job {
    STAILQ_ENTRY(job) next;
    pool_fn *work, *done;
    void *context;
    bool keeps_turn;
};
STAILQ_HEAD(jobs, job);

struct pool {
    pthread_mutex_t lock;
    struct jobs waiting, finished;
    sem_t turn;             /* posted only once a job waits for it, so no thread wakes in vain */
    _Atomic size_t in_line; /* jobs that have yet to pass the turn on */
    size_t unfinished;      /* the loop's alone */
    int finished_fd;
    struct event *finished_event;
    unsigned thread_count;
    pthread_t threads[];
};

void pool_pass_turn(void *context)
{
    struct pool *pool = context;
    if (--pool->in_line > 0)
        sem_post(&pool->turn);
}

/* Returns NULL when the pool is closing. */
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

static void *run_jobs(void *context)
{
    struct pool *pool = context;
    for (struct job *job; (job = take_job(pool));) {
        if (!job->keeps_turn)
            pool_pass_turn(pool);
        job->work(job->context);

        pthread_mutex_lock(&pool->lock);
        STAILQ_INSERT_TAIL(&pool->finished, job, next);
        pthread_mutex_unlock(&pool->lock);
        eventfd_write(pool->finished_fd, 1);
    }
    return NULL;
}

static void on_finished(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct pool *pool = context;
    struct jobs finished = STAILQ_HEAD_INITIALIZER(finished);
    eventfd_read(fd, &(eventfd_t){0});
    pthread_mutex_lock(&pool->lock);
    STAILQ_CONCAT(&finished, &pool->finished);
    pthread_mutex_unlock(&pool->lock);

    for (struct job *job = STAILQ_FIRST(&finished), *next; job; job = next) {
        next = STAILQ_NEXT(job, next);
        pool->unfinished--;
        if (job->done)
            job->done(job->context);
        free(job);
    }
}

struct pool *pool_new(struct event_base *loop, unsigned threads)
{
    struct pool *pool = memory_zeroed(sizeof *pool + threads * sizeof(pthread_t));
    pthread_mutex_init(&pool->lock, NULL);
    sem_init(&pool->turn, 0, 0);
    STAILQ_INIT(&pool->waiting);
    STAILQ_INIT(&pool->finished);
    pool->finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pool->finished_event = memory_checked(
        pool->finished_fd < 0 ? NULL : loop_watch(loop, pool->finished_fd, on_finished, pool));
    while (pool->thread_count < threads)
        pool->threads[pool->thread_count++] = thread_start(run_jobs, pool);
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    while (pool->unfinished) {
        poll(&(struct pollfd){.fd = pool->finished_fd, .events = POLLIN}, 1, -1);
        on_finished(pool->finished_fd, EV_READ, pool);
    }
    for (unsigned i = 0; i < pool->thread_count; i++)
        sem_post(&pool->turn);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    loop_close(pool->finished_event);
    free(pool);
}

static void add_job(struct pool *pool, struct job wanted)
{
    struct job *job = memory_zeroed(sizeof *job);
    *job = wanted;
    pool->unfinished++;
    pthread_mutex_lock(&pool->lock);
    STAILQ_INSERT_TAIL(&pool->waiting, job, next);
    pthread_mutex_unlock(&pool->lock);
    if (pool->in_line++ == 0)
        sem_post(&pool->turn);
}

void pool_run(struct pool *pool, pool_fn *work, pool_fn *done, void *context)
{
    add_job(pool, (struct job){.work = work, .done = done, .context = context});
}

void pool_run_in_turn(struct pool *pool, pool_fn *work, pool_fn *done, void *context)
{
    add_job(pool, (struct job){.work = work, .done = done, .context = context, .keeps_turn = true});
}
