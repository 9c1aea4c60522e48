#include "dispatch/foreground.h"
#include "base/memory.h"
#include "dispatch/runner.h"
#include <signal.h>
#include <sys/wait.h>

enum {
    POLL_MS = 10
};

struct foreground {
    struct event_base *loop;
    struct processes *processes;
    struct runner *runner;
    struct timer *winding_up;
    bool is_interrupted;
    enum attempt_result result;
    struct buffer *detail;
};

static void on_finished(void *context, const struct run *run, const struct outcome *outcome)
{
    struct foreground *foreground = context;
    if (run->way == &forward_way && outcome->output.bytes)
        run->shared->show(outcome->output);
    foreground->result = outcome->result;
    buffer_add_text(foreground->detail,
                    run->cancel == CANCEL_STOP ? "stopped by a signal" : outcome->detail);
    timer_start(foreground->winding_up, 0);
}

/* A worker is given time to exit by itself, as it is when a receiver stops. */
static void wind_up(void *context)
{
    struct foreground *foreground = context;
    runner_drain(foreground->runner, foreground->is_interrupted);
    if (runner_has_drained(foreground->runner))
        event_base_loopbreak(foreground->loop);
    else
        timer_start(foreground->winding_up, POLL_MS);
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
    (void)what;
    struct foreground *foreground = context;
    if (number != SIGCHLD) {
        foreground->is_interrupted = true;
        wind_up(foreground);
    }
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;)
        processes_child_ended(foreground->processes, child, status);
}

enum attempt_result foreground_run(const struct config *config, const struct endpoint *endpoint,
                                   const struct job *job, void (*show)(struct slice output),
                                   struct buffer *detail)
{
    static const struct job_callbacks callbacks = {job_ignore_limit, job_ignore_start, on_finished};
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct event_base *loop = memory_checked(event_base_new());
    struct error err;
    struct foreground foreground = {
        .loop = loop, .processes = processes_open(loop, NULL, &err), .detail = detail};
    if (!foreground.processes) {
        buffer_add_text(detail, err.message);
        event_base_free(loop);
        return ATTEMPT_INTERRUPTED;
    }
    signal(SIGPIPE, SIG_IGN);
    struct event *signals[COUNT_OF(numbers)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        signals[i] = memory_checked(evsignal_new(loop, numbers[i], on_signal, &foreground));
        event_add(signals[i], NULL);
    }
    foreground.winding_up = timer_new(loop, wind_up, &foreground);
    foreground.runner = runner_new(loop, foreground.processes, &callbacks, &foreground);
    runner_show_output(foreground.runner, show);
    runner_configure(foreground.runner, config, endpoint);
    runner_start(foreground.runner, job);
    event_base_dispatch(loop);

    runner_free(foreground.runner);
    timer_free(foreground.winding_up);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_free(signals[i]);
    processes_close(foreground.processes);
    event_base_free(loop);
    return foreground.result;
}
