#include "service/service.h"
#include "admin/admin.h"
#include "alerts/alerts.h"
#include "alerts/heartbeat.h"
#include "base/clock.h"
#include "base/memory.h"
#include "dispatch/dispatch.h"
#include "intake/intake.h"
#include "os/damage.h"
#include "os/file.h"
#include "os/state_dir.h"
#include "problems/monitor.h"
#include "service/config_diff.h"
#include "service/control.h"
#include "service/systemd.h"
#include "stats/stats.h"
#include <malloc.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATE_DIR_LOOK_MS = 1000,
    STOP_POLL_MS = 5,
    LAST_WRITES_MS = 1200, /* after stop_timeout, for putting events back */
    LAST_REPLIES_MS = 600, /* of that, for the requests under way once we no longer listen */
    CLOSING_MS = 400,
    DOCKER_STOP_MS = 9600, /* it kills at 10 s */
};

struct service {
    const struct config *config;
    enum role role;
    struct event_base *loop;
    int lock_fd, listener;
    struct event *signals;
    struct control *control;
    struct store *store;
    struct intake *intake;
    struct processes *processes;
    struct dispatch *dispatch;
    struct admin *admin;
    struct monitor *monitor;
    struct alerts *alerts;
    struct heartbeat *heartbeat;
    struct timer *stop_check, *state_dir_check;
    int64_t stop_deadline_ms; /* 0 while we serve */
    bool has_closed_listener;
};

unsigned service_needs(enum role role)
{
    return CONFIG_NEEDS_REDIS | CONFIG_NEEDS_ADMIN | CONFIG_NEEDS_ALERTS |
           (role & ROLE_INTAKE ? CONFIG_NEEDS_SECRETS : 0) |
           (role & ROLE_HOOKS ? CONFIG_NEEDS_HOOKS : 0);
}

static void log_endpoints(const struct service *service)
{
    for (size_t i = 0; i < service->config->endpoint_count && service->role & ROLE_INTAKE; i++) {
        const struct endpoint *endpoint = &service->config->endpoints[i];
        if (endpoint_is_on(endpoint))
            log_info("endpoint.on", LOG_TEXT("endpoint", endpoint->name),
                     LOG_TEXT("path", endpoint->path),
                     LOG_TEXT("sender", sender_name(endpoint->verifier.sender)));
        else
            log_warn("endpoint.off", LOG_TEXT("endpoint", endpoint->name),
                     LOG_TEXT("cause", "it is optional, and has no secret yet"));
    }
}

static void apply(struct service *service, const struct config *fresh)
{
    log_configure(fresh->log_level, fresh->log_format);
    store_reconfigure(service->store, fresh);
    if (service->intake)
        intake_reconfigure(service->intake, fresh);
    if (service->dispatch)
        dispatch_reconfigure(service->dispatch, fresh);
    alerts_reconfigure(service->alerts, fresh);
    heartbeat_reconfigure(service->heartbeat, fresh);
    monitor_reconfigure(service->monitor, fresh);
    admin_reconfigure(service->admin, fresh);
    config_release(service->config);
    service->config = config_retain(fresh);
    log_endpoints(service);
}

static bool reload(void *context, struct buffer *report)
{
    struct service *service = context;
    size_t given_bytes = report->bytes;
    const struct config *fresh = NULL;
    if (service->stop_deadline_ms)
        buffer_add_text(report, "the receiver is stopping\n");
    else
        fresh = config_load(service->config->file, service_needs(service->role), report);

    bool applies = fresh && config_diff_can_apply(service->config, fresh, report);
    if (applies) {
        config_diff_describe(service->config, fresh, report);
        apply(service, fresh);
        log_info("reload.done", LOG_NUMBER("endpoints", fresh->endpoint_count));
    }
    for (struct slice lines = slice_after(buffer_slice(report), given_bytes); lines.bytes;) {
        struct slice text = slice_take_until(&lines, '\n');
        if (applies)
            log_info("reload.changed", LOG_SLICE("change", text));
        else
            log_error("reload.failed", LOG_SLICE("cause", text));
    }
    config_release(fresh);
    return applies;
}

static void tell_problems(void *context, int fd, bool must_clear)
{
    monitor_answer(((struct service *)context)->monitor, fd, must_clear);
}

static const struct control_actions control_actions = {reload, tell_problems};

static void add_own_problems(void *context, struct problems *known)
{
    const char *failure = alerts_failure(((struct service *)context)->alerts);
    if (failure)
        problems_add(known, PROBLEM_ALERTS, "", memory_copy_text(failure));
}

static void on_problems(void *context, const struct problems *problems)
{
    alerts_note(((struct service *)context)->alerts, problems);
}

/* The next receiver cannot start until we have gone, so we take deliveries while hooks finish. */
static void close_listener_if_due(struct service *service)
{
    bool awaits_hooks = service->dispatch && !dispatch_has_stopped(service->dispatch) &&
                        clock_steady_ms() < service->stop_deadline_ms - LAST_REPLIES_MS;
    if (!service->intake || service->has_closed_listener || awaits_hooks)
        return;
    service->has_closed_listener = true;
    intake_stop(service->intake);
}

static void check_stopped(void *context)
{
    struct service *service = context;
    close_listener_if_due(service);
    if (clock_steady_ms() >= service->stop_deadline_ms ||
        ((!service->intake ||
          (service->has_closed_listener && intake_has_stopped(service->intake))) &&
         (!service->dispatch || dispatch_has_stopped(service->dispatch)) &&
         alerts_have_stopped(service->alerts)))
        event_base_loopbreak(service->loop);
    else
        timer_start(service->stop_check, STOP_POLL_MS);
}

static void exit_now(int signal_number)
{
    (void)signal_number;
    _exit(EXIT_SUCCESS);
}

/* Closing waits for things that may hang: a name server, a frozen Redis, a lock, the log's reader.
 * All that was acknowledged is on disk, so nothing is lost by not waiting. */
static void exit_within(int64_t ms)
{
    signal(SIGALRM, exit_now);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {ms / 1000, ms % 1000 * 1000}}, NULL);
}

static void stop(struct service *service)
{
    if (service->stop_deadline_ms)
        return;
    int64_t timeout_ms = service->config->stop_timeout_ms + LAST_WRITES_MS;
    service->stop_deadline_ms = clock_steady_ms() + timeout_ms;
    exit_within(MAX(timeout_ms + CLOSING_MS, DOCKER_STOP_MS));
    stats_set(GAUGE_STOPPING, 1);
    systemd_notify("STOPPING=1");
    monitor_stop(service->monitor);
    alerts_stop(service->alerts);
    if (service->dispatch)
        dispatch_stop(service->dispatch);
    close_listener_if_due(service);
    log_info("serve.stopping", LOG_NUMBER("stop_timeout_ms", service->config->stop_timeout_ms));
    timer_start(service->stop_check, 0);
}

/* As PID 1 we also get the orphans of hooks. */
static void reap(struct service *service)
{
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        alerts_child_ended(service->alerts, child, status);
        if (service->processes)
            processes_child_ended(service->processes, child, status);
    }
}

static void on_signals(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct service *service = context;
    struct signalfd_siginfo signals[4];
    ssize_t bytes = read(fd, signals, sizeof signals);
    for (ssize_t i = 0; i < bytes / (ssize_t)sizeof signals[0]; i++) {
        if (signals[i].ssi_signo == SIGCHLD) {
            reap(service);
        } else if (signals[i].ssi_signo == SIGHUP) {
            struct buffer report = {0};
            reload(service, &report);
            buffer_release(&report);
        } else {
            stop(service);
        }
    }
}

static int prepare_process(struct service *service, struct error *err)
{
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);

    /* Otherwise each batch's buffers go back to the kernel, and are faulted in again. */
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigset_t handled;
    sigemptyset(&handled);
    const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGCHLD};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&handled, numbers[i]);
    pthread_sigmask(SIG_BLOCK, &handled, NULL);
    int fd = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot watch signals");
    service->signals = loop_watch(service->loop, fd, on_signals, service);
    return 0;
}

/* The spool and the private Redis see for themselves that their files are gone, before each 200,
 * and make new ones. The lock and the control socket follow here. */
static void check_state_dir(void *context)
{
    static const char loss[] = "state_dir was deleted or replaced while the receiver ran. The "
                               "events and rejected requests that it held are gone.";
    struct service *service = context;
    const char *state_dir = service->config->state_dir;
    timer_start(service->state_dir_check, STATE_DIR_LOOK_MS);
    if (service->stop_deadline_ms || state_dir_is_held(state_dir, service->lock_fd))
        return;
    if (service->lock_fd >= 0)
        log_error("state_dir.gone", LOG_TEXT("cause", loss));
    control_close(service->control);
    service->control = NULL;
    file_close(service->lock_fd);

    struct error err;
    if ((service->lock_fd = state_dir_take(state_dir, &err)) >= 0) {
        service->control = control_open(service->loop, state_dir, &control_actions, service, &err);
        damage_record(state_dir, NULL, loss);
    } else if (state_dir_is_served(state_dir)) {
        log_error("state_dir.gone", LOG_TEXT("cause", err.message));
        stop(service);
    }
}

/* We listen before we wait for Redis, so that early deliveries wait too, and are not refused. */
static int start(struct service *service, bool *misconfigured, struct error *err)
{
    const struct config *config = service->config;
    if (prepare_process(service, err) < 0 ||
        (service->lock_fd = state_dir_take(config->state_dir, err)) < 0)
        return -1;
    if (service->role & ROLE_INTAKE && service->listener < 0 &&
        (service->listener = address_listen(&config->listen, err)) < 0)
        return -1;
    if (!(service->control =
              control_open(service->loop, config->state_dir, &control_actions, service, err)) ||
        !(service->store = store_open(service->loop, config, misconfigured, err)))
        return -1;
    if (address_is_set(&config->admin_listen) && !(service->admin = admin_open(config, err)))
        return -1;
    if (service->role & ROLE_HOOKS &&
        !(service->processes = processes_open(service->loop, config->state_dir, err)))
        return -1;
    if (service->processes)
        service->dispatch =
            dispatch_open(service->loop, service->store, service->processes, config);
    if (service->role & ROLE_INTAKE &&
        !(service->intake =
              intake_open(service->loop, service->listener, service->store, config, err)))
        return -1;
    if (!(service->alerts = alerts_open(service->loop, config, err)))
        return -1;
    service->heartbeat = heartbeat_open(service->loop, service->store, config);
    static const struct monitor_callbacks callbacks = {add_own_problems, on_problems};
    service->monitor = monitor_open(service->loop, service->store, config, &callbacks, service);
    return 0;
}

static void announce_ready(const struct service *service)
{
    char *where = service->intake ? address_of_socket(service->listener) : NULL;
    log_endpoints(service);
    log_info("serve.ready", LOG_TEXT("listen", where ? where : "none"),
             LOG_TEXT("version", VERSION));
    systemd_notify("READY=1");
    free(where);
}

static void release(struct service *service)
{
    control_close(service->control);
    admin_close(service->admin);
    monitor_close(service->monitor);
    heartbeat_close(service->heartbeat);
    alerts_close(service->alerts);
    dispatch_close(service->dispatch);
    processes_close(service->processes);
    intake_halt(service->intake);
    store_close(service->store);
    intake_close(service->intake);
    loop_close(service->signals);
    timer_free(service->stop_check);
    timer_free(service->state_dir_check);
    event_base_free(service->loop);
    config_release(service->config);
    if (!service->intake && service->listener >= 0)
        close(service->listener);
    if (service->lock_fd >= 0)
        close(service->lock_fd);
}

int service_run(const struct config *config, enum role role, bool *misconfigured, struct error *err)
{
    struct service service = {
        .config = config_retain(config),
        .role = role,
        .listener = systemd_listener(),
        .lock_fd = -1,
    };
    service.loop = memory_checked(event_base_new());
    service.stop_check = timer_new(service.loop, check_stopped, &service);
    service.state_dir_check = timer_new(service.loop, check_state_dir, &service);
    timer_start(service.state_dir_check, STATE_DIR_LOOK_MS);
    log_configure(config->log_level, config->log_format);
    log_start_writer();

    int result = start(&service, misconfigured, err);
    if (result == 0) {
        announce_ready(&service);
        event_base_dispatch(service.loop);
    }
    release(&service);
    if (result == 0)
        log_info("serve.stopped", LOG_TEXT("version", VERSION));
    log_stop_writer();
    return result;
}
