/* libmicrohttpd on our event loop: starting it, running it and stopping it. */
#include "intake/intake.h"
#include "base/clock.h"
#include "base/memory.h"
#include "config/off_list.h"
#include "intake/peers.h"
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SWEEP_MS = 500,
};

struct intake {
    struct peers peers;
    struct MHD_Daemon *daemon;
    struct event *sockets;
    struct timer *next_sweep;
};

static void run_daemon(void *context)
{
    struct intake *intake = context;
    struct peers *peers = &intake->peers;
    peers->run_ms = clock_steady_ms();
    peers->has_advanced = false;
    MHD_run(intake->daemon);
    if (peers->limits.has_freed_room)
        peers_give_turns(peers, peers->run_ms);
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (MHD_get_timeout(intake->daemon, &wait_ms) != MHD_YES || wait_ms > 0)
        return;
    /* For a request that lingers, the library would have us spin. */
    if (peers->lingering && !peers->has_advanced)
        timer_start(peers->next_run, PEERS_LINGER_MS);
    else
        timer_yield(peers->next_run);
}

static void on_sockets(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    run_daemon(context);
}

static void sweep(void *context)
{
    struct intake *intake = context;
    /* The process may have been stopped, so read what has come before judging who is late. */
    run_daemon(intake);
    int64_t now_ms = clock_steady_ms();
    limits_evict_overdue(&intake->peers.limits, now_ms);
    peers_give_turns(&intake->peers, now_ms);
    if (intake->peers.stopping_since_ms)
        peers_hang_up_on_idle(&intake->peers, now_ms - intake->peers.stopping_since_ms);
    intake_context_report_suppressed(&intake->peers.context);
    stats_set(GAUGE_CONNECTIONS, (int64_t)intake->peers.limits.slots);
    timer_start(intake->next_sweep,
                intake->peers.stopping_since_ms ? PEERS_IDLE_GRACE_MS / 4 : SWEEP_MS);
}

/* A quarter of the descriptors stays for hooks, Redis and the spool. */
static unsigned most_connections(void)
{
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return (unsigned)(descriptors.rlim_cur / 4 * 3);
}

/* Our limit on connections must come first: at the library's, newcomers would wait unanswered. */
static struct limits_config limits_of(const struct config *config)
{
    return (struct limits_config){MIN((size_t)config->max_connections, most_connections() / 8 * 7),
                                  (size_t)config->upload_bytes, config->request_timeout_ms};
}

struct intake *intake_open(struct event_base *loop, int listener, struct store *store,
                           const struct config *config, struct error *err)
{
    struct intake *intake = memory_zeroed(sizeof *intake);
    intake->daemon = peers_start_daemon(&intake->peers, listener, most_connections(), config);
    if (!intake->daemon) {
        error_errno(err, "cannot start the HTTP server");
        free(intake);
        return NULL;
    }
    peers_init(&intake->peers,
               (struct intake_context){.config = config_retain(config),
                                       .store = store,
                                       .rejections = rejections_open(loop, config),
                                       .verifiers = pool_new(loop, 2)},
               limits_of(config));
    off_list_write(config);

    int fd = MHD_get_daemon_info(intake->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    intake->sockets = loop_watch(loop, fd, on_sockets, intake);
    intake->peers.next_run = timer_new(loop, run_daemon, intake);
    intake->next_sweep = timer_new(loop, sweep, intake);
    timer_yield(intake->next_sweep);
    return intake;
}

void intake_reconfigure(struct intake *intake, const struct config *config)
{
    config_release(intake->peers.context.config);
    intake->peers.context.config = config_retain(config);
    intake->peers.limits.config = limits_of(config);
    rejections_reconfigure(intake->peers.context.rejections, config);
    off_list_write(config);
}

void intake_stop(struct intake *intake)
{
    intake->peers.stopping_since_ms = clock_steady_ms();
    /* Closing the listener resets whoever waits in its backlog, and a run accepts only a few. */
    size_t before;
    do {
        before = intake->peers.accepted;
        run_daemon(intake);
    } while (intake->peers.accepted > before &&
             clock_steady_ms() - intake->peers.stopping_since_ms < PEERS_IDLE_GRACE_MS);
    close(MHD_quiesce_daemon(intake->daemon));
    timer_start(intake->next_sweep, 0);
}

bool intake_has_stopped(const struct intake *intake)
{
    return intake->peers.limits.slots == 0;
}

void intake_halt(struct intake *intake)
{
    if (!intake)
        return;
    pool_free(intake->peers.context.verifiers);
    peers_halt(&intake->peers);
}

void intake_close(struct intake *intake)
{
    if (!intake)
        return;
    MHD_run(intake->daemon); /* the last replies */
    event_free(intake->sockets);
    MHD_stop_daemon(intake->daemon);
    intake_context_report_suppressed(&intake->peers.context);
    rejections_close(intake->peers.context.rejections);
    config_release(intake->peers.context.config);
    timer_free(intake->peers.next_run);
    timer_free(intake->next_sweep);
    replies_release(&intake->peers.replies);
    free(intake);
}
