#include "problems/monitor.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/damage.h"
#include "os/file.h"
#include "os/pool.h"
#include "os/state_dir.h"
#include "problems/diagnosis.h"
#include "problems/survey.h"
#include "redis/client_pool.h"
#include "redis/outage.h"
#include "stats/stats.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PERIOD_MS = 1000,
    LONGEST_PERIOD_MS = 3000, /* an alert is due within 5 s */
    REST_FACTOR = 20,         /* times as long as the round took */
    TURNED_AWAY_MS = 2000,    /* so long a 503 counts, once it has been seen */
    ANSWER_WAIT_S = 1,
};

/* One working-out of the list. The thread has it from begin_round until end_round. */
struct round {
    struct facts facts;
    struct buffer askers; /* descriptors */
    bool must_clear;
    struct problems found;
};

struct monitor {
    struct store *store;
    const struct config *config;
    const struct monitor_callbacks *callbacks;
    void *context;
    struct pool *pool;
    struct timer *next_round;
    struct round round;
    bool is_in_round, has_stopped;

    struct buffer askers; /* for the next round, like must_clear */
    bool must_clear;

    struct facts last; /* of the last round */
};

/* Only the loop changes it, and only between rounds, so the monitor reads it without the lock. */
static struct problems latest;
static pthread_mutex_t latest_lock = PTHREAD_MUTEX_INITIALIZER;

struct problems monitor_latest(void)
{
    pthread_mutex_lock(&latest_lock);
    struct problems copy = problems_copy(&latest);
    pthread_mutex_unlock(&latest_lock);
    return copy;
}

static void publish(struct problems found)
{
    pthread_mutex_lock(&latest_lock);
    struct problems before = latest;
    latest = found;
    pthread_mutex_unlock(&latest_lock);
    problems_release(&before);
}

/* On the thread */

/* The start is also the time of an empty file, so that a restart does not begin the minute anew. */
static int64_t unusable_since(const struct facts *facts, int64_t known_ms)
{
    char *path = memory_format("%s/redis-away", facts->config->state_dir);
    int64_t since_ms = 0;
    if (facts->unread.message[0] || facts->unwritable.message[0]) {
        struct stat file;
        since_ms = known_ms ? known_ms : facts->now_ms;
        if (stat(path, &file) == 0)
            since_ms = MIN(since_ms, (file.st_mtime + 1) * 1000);
        else
            file_close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    } else if (access(path, F_OK) == 0) {
        unlink(path);
    }
    free(path);
    return since_ms;
}

/* While Redis is away, the last round still knows what had been refused, and what came since. */
static void recall_refusals(struct facts *facts, const struct facts *last)
{
    for (size_t i = 0; last->config && i < facts->config->endpoint_count; i++) {
        struct endpoint_facts *own = &facts->endpoints[i];
        const struct endpoint *earlier = config_endpoint(last->config, own->name);
        const struct endpoint_facts *known = earlier ? facts_of(last, earlier) : own;
        own->arrived_ms = MAX(own->arrived_ms, known->arrived_ms);
        own->recovered_ms = known->recovered_ms;
        if (known->refusal.at_ms > own->refusal.at_ms)
            own->refusal = known->refusal;
    }
}

static void answer_all(struct buffer *askers, const struct problems *problems)
{
    cJSON *json = askers->bytes ? problems_json(problems) : NULL;
    char *text = json ? memory_checked(cJSON_PrintUnformatted(json)) : NULL;
    for (size_t i = 0; text && i < askers->bytes / sizeof(int); i++) {
        int fd = ((int *)(void *)askers->data)[i];
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = ANSWER_WAIT_S},
                   sizeof(struct timeval));
        file_write_all(fd, slice_of(text));
        close(fd);
    }
    free(text);
    cJSON_Delete(json);
    buffer_release(askers);
}

static void work_out(void *context)
{
    struct monitor *monitor = context;
    struct round *round = &monitor->round;
    struct facts *facts = &round->facts;
    struct error err;
    if (round->must_clear && damage_clear(facts->config->state_dir, &err) < 0)
        log_error("problem.not_cleared", LOG_TEXT("cause", err.message));
    survey_disk(facts);
    struct client *client = client_pool_take(facts->config, &facts->unread);
    if (client) {
        facts->unread = (struct error){""};
        survey_store(client, facts);
    }
    client_pool_give(client);

    struct outage outage = outage_now();
    if (facts->unread.message[0] && outage.since_ms)
        facts->unread = outage.cause;
    if (facts->unread.message[0])
        recall_refusals(facts, &monitor->last);
    facts->unusable_ms = unusable_since(facts, monitor->last.unusable_ms);
    round->found = diagnose(facts, &latest);
    answer_all(&round->askers, &round->found);
}

/* On the loop */

static void log_missing(const struct problems *these, const struct problems *from, bool are_new)
{
    const struct problem **list = problems_in_order(these);
    for (const struct problem **each = list; *each; each++) {
        const struct problem *problem = *each;
        if (problems_find(from, problem->kind, problem->endpoint))
            continue;
        struct log_field fields[4] = {LOG_TEXT("problem", problem_names[problem->kind])};
        size_t count = 1;
        if (*problem->endpoint)
            fields[count++] = LOG_TEXT("endpoint", problem->endpoint);
        if (are_new)
            fields[count] = LOG_TEXT("text", problem->text);
        log_line(LOG_LEVEL_WARN, are_new ? "problem.opened" : "problem.cleared", fields);
    }
    free(list);
}

static void end_round(void *context)
{
    struct monitor *monitor = context;
    struct round *round = &monitor->round;
    monitor->is_in_round = false;
    facts_release(&monitor->last);
    monitor->last = round->facts;
    if (monitor->has_stopped) {
        problems_release(&round->found);
        answer_all(&monitor->askers, &latest);
        return;
    }
    log_missing(&round->found, &latest, true);
    log_missing(&latest, &round->found, false);
    publish(round->found);
    int64_t rest_ms = (clock_wall_ms() - monitor->last.now_ms) * REST_FACTOR;
    rest_ms = MIN(MAX(rest_ms, PERIOD_MS), LONGEST_PERIOD_MS);
    timer_start(monitor->next_round, monitor->askers.bytes ? 0 : rest_ms);
    monitor->callbacks->found(monitor->context, &latest);
}

static void gather_endpoint(const struct monitor *monitor, struct endpoint_facts *own)
{
    struct endpoint_signs signs = stats_endpoint_signs(stats_endpoint(own->name));
    own->arrived_ms = signs.accepted_ms;
    own->refusal = (struct refusal){.at_ms = signs.refused_ms, .was_off = signs.was_off};
    if (signs.refused_ms)
        snprintf(own->refusal.cause, sizeof own->refusal.cause, "%s", signs.refusal_cause);

    struct backlog backlog = store_backlog(monitor->store, own->name);
    own->spooled_bytes = backlog.bytes;
    own->lacks_room = backlog.lacks_room;
    own->write_failure = backlog.failure ? memory_copy_text(backlog.failure) : NULL;
    own->is_turned_away =
        backlog.is_full ||
        (signs.unavailable_ms && signs.unavailable_ms > monitor->last.now_ms - TURNED_AWAY_MS);
}

static void begin_round(void *context)
{
    struct monitor *monitor = context;
    struct round *round = &monitor->round;
    struct facts *facts = &round->facts;
    *round = (struct round){.askers = monitor->askers, .must_clear = monitor->must_clear};
    monitor->askers = (struct buffer){0};
    monitor->must_clear = false;

    facts_start(facts, monitor->config, clock_wall_ms());
    facts->cleared_ms = round->must_clear ? facts->now_ms : monitor->last.cleared_ms;
    facts->can_store = store_is_healthy(monitor->store);
    facts->spooled_bytes = stats_process_totals().gauges[GAUGE_SPOOL_BYTES];
    error_set(&facts->unwritable, "%s", store_write_failure(monitor->store));
    for (size_t i = 0; i < facts->endpoint_count; i++)
        gather_endpoint(monitor, &facts->endpoints[i]);
    monitor->callbacks->add_known(monitor->context, &facts->known);
    monitor->is_in_round = true;
    pool_run(monitor->pool, work_out, end_round, monitor);
}

static void hasten(struct monitor *monitor)
{
    if (!monitor->is_in_round && monitor->has_stopped)
        answer_all(&monitor->askers, &latest);
    else if (!monitor->is_in_round)
        timer_start(monitor->next_round, 0);
}

void monitor_answer(struct monitor *monitor, int fd, bool must_clear)
{
    buffer_add(&monitor->askers, &fd, sizeof fd);
    monitor->must_clear |= must_clear;
    hasten(monitor);
}

struct monitor *monitor_open(struct event_base *loop, struct store *store,
                             const struct config *config, const struct monitor_callbacks *callbacks,
                             void *context)
{
    struct monitor *monitor = memory_zeroed(sizeof *monitor);
    *monitor = (struct monitor){.store = store,
                                .callbacks = callbacks,
                                .context = context,
                                .pool = pool_new(loop, 1),
                                .next_round = timer_new(loop, begin_round, monitor)};
    monitor_reconfigure(monitor, config);
    return monitor;
}

void monitor_reconfigure(struct monitor *monitor, const struct config *config)
{
    config_release(monitor->config);
    monitor->config = config_retain(config);
    hasten(monitor);
}

void monitor_stop(struct monitor *monitor)
{
    /* A last round shares the latest refusals, so that the next receiver knows of them. */
    if (!monitor->is_in_round && !monitor->has_stopped)
        begin_round(monitor);
    monitor->has_stopped = true;
    timer_stop(monitor->next_round);
}

void monitor_close(struct monitor *monitor)
{
    if (!monitor)
        return;
    monitor->has_stopped = true;
    pool_free(monitor->pool);
    answer_all(&monitor->askers, &latest);
    publish((struct problems){0});
    timer_free(monitor->next_round);
    facts_release(&monitor->last);
    config_release(monitor->config);
    free(monitor);
}
