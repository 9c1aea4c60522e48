#include "alerts/alerts.h"
#include "alerts/alert.h"
#include "alerts/ledger_file.h"
#include "alerts/told.h"
#include "base/clock.h"
#include "base/memory.h"
#include "dispatch/runner.h"
#include "os/state_dir.h"
#include <sys/param.h>

enum {
    SETTLING_MS = 2000, /* after a start, the spool has yet to find out what keeps it waiting */
    TURN_WAIT_MS = 200,
    LONGEST_RETRY_MS = 5 * 60 * 1000,
    LONGEST_WAIT_MS = 60 * 60 * 1000, /* that a target may ask for */
    STOP_GRACE_MS = 1000,
};

/* What blocks. The thread has it from the start of a step until its end. */
struct errand {
    const struct config *config;
    bool must_save, must_end_turn;
    struct buffer ledger_text;
    struct command news;
    redisReply *told;
};

struct alerts {
    struct event_base *loop;
    const struct config *config;
    char *identity;
    struct processes *processes;
    struct pool *pool;
    struct runner *runner; /* NULL until there is a hook */
    struct timer *next_step, *stop_deadline;
    int64_t opened_ms; /* by the steady clock, like not_before_ms */

    struct ledger ledger;
    struct errand errand;
    struct notice notice; /* the one being sent, with its alert */
    struct alert alert;
    struct command news; /* for the other receivers */
    bool is_busy;        /* with an errand or an alert */
    bool has_turn, has_read_told, is_stopping;

    int64_t failures, not_before_ms;
    char *failure;
};

static bool has_hook(const struct alerts *alerts)
{
    return endpoint_has_hook(&alerts->config->alerts.target);
}

static void go_on(struct alerts *alerts, int64_t delay_ms)
{
    alerts->is_busy = false;
    timer_start(alerts->next_step, delay_ms);
}

/* Sending */

static void forget_failures(struct alerts *alerts)
{
    free(alerts->failure);
    alerts->failure = NULL;
    alerts->failures = alerts->not_before_ms = 0;
}

/* An alert is never given up: after its schedule, it is tried every few minutes. */
static void note_failure(struct alerts *alerts, const struct outcome *outcome)
{
    const char *detail = outcome->detail ? outcome->detail : "no answer";
    int64_t wait_ms = retry_wait_ms(alerts->config->alerts.target.retry, ++alerts->failures, 0);
    wait_ms = MAX(wait_ms < 0 ? LONGEST_RETRY_MS : wait_ms, MIN(outcome->wait_ms, LONGEST_WAIT_MS));
    alerts->not_before_ms = clock_steady_ms() + wait_ms;
    free(alerts->failure);
    alerts->failure = memory_format("Alerts cannot be sent (%.300s), and are being retried. Run "
                                    "`alerts test`, mend [alerts], and reload.",
                                    detail);
    log_error("alert.failed", LOG_SLICE("id", alerts->alert.record.id), LOG_TEXT("detail", detail),
              LOG_NUMBER("retry_in_ms", wait_ms));
}

static void on_finished(void *context, const struct run *run, const struct outcome *outcome)
{
    (void)run;
    struct alerts *alerts = context;
    bool was_sent = outcome->result == ATTEMPT_DONE;
    if (was_sent) {
        log_info("alert.sent", LOG_SLICE("id", alerts->alert.record.id));
        forget_failures(alerts);
    } else if (!alerts->is_stopping) {
        note_failure(alerts, outcome);
    }
    if (was_sent && alerts->has_turn)
        told_add(&alerts->news, &alerts->notice, clock_wall_ms());
    ledger_settle(&alerts->ledger, &alerts->notice, was_sent, clock_wall_ms());
    go_on(alerts, 0);
}

static void send_next(struct alerts *alerts)
{
    int64_t now_ms = clock_wall_ms();
    if (alerts->is_stopping || !has_hook(alerts) ||
        !ledger_take(&alerts->ledger, now_ms, &alerts->notice)) {
        go_on(alerts, alerts->has_turn ? 0 : TURN_WAIT_MS);
        return;
    }
    /* What the others have not heard of, we must also clear by ourselves. */
    for (size_t i = 0; !alerts->has_turn && i < alerts->notice.count; i++)
        alerts->notice.entries[i]->state.is_local = true;
    alert_release(&alerts->alert);
    alert_of_notice(&alerts->alert, &alerts->notice, now_ms);
    struct job job = alert_job(&alerts->alert, alerts->failures + 1);
    alerts->is_busy = true;
    runner_start(alerts->runner, &job);
}

/* Errands */

static void start_errand(struct alerts *alerts, pool_fn *work, pool_fn *done)
{
    alerts->is_busy = true;
    alerts->errand.config = config_retain(alerts->config);
    pool_run(alerts->pool, work, done, alerts);
}

static void end_errand(struct errand *errand)
{
    config_release(errand->config);
    buffer_release(&errand->ledger_text);
    buffer_release(&errand->news.arguments);
    freeReplyObject(errand->told);
    *errand = (struct errand){0};
}

static void take_turn(void *context)
{
    struct alerts *alerts = context;
    alerts->errand.told = told_take_turn(alerts->errand.config, alerts->identity);
}

static void on_turn(void *context)
{
    struct alerts *alerts = context;
    const redisReply *told = alerts->errand.told;
    bool must_wait = told && told->type != REDIS_REPLY_ARRAY;
    alerts->has_turn = told && !must_wait;
    if (alerts->has_turn)
        told_heed(told, alerts->config, !alerts->has_read_told, &alerts->ledger, clock_wall_ms());
    alerts->has_read_told |= alerts->has_turn;
    end_errand(&alerts->errand);
    if (must_wait)
        go_on(alerts, TURN_WAIT_MS);
    else
        send_next(alerts);
}

static void write_down(void *context)
{
    struct alerts *alerts = context;
    struct errand *errand = &alerts->errand;
    struct error err;
    if (errand->must_save &&
        ledger_file_save(errand->config->state_dir, &errand->ledger_text, &err) < 0)
        log_warn("alert.unsaved", LOG_TEXT("cause", err.message));
    if (errand->must_end_turn)
        told_end_turn(errand->config, alerts->identity, &errand->news);
}

static void on_written(void *context)
{
    struct alerts *alerts = context;
    end_errand(&alerts->errand);
    go_on(alerts, 0);
}

static bool has_unwritten(const struct alerts *alerts)
{
    return alerts->ledger.has_changed || alerts->has_turn;
}

static void prepare_writing(struct alerts *alerts)
{
    alerts->errand = (struct errand){.must_save = alerts->ledger.has_changed,
                                     .must_end_turn = alerts->has_turn,
                                     .news = alerts->news};
    ledger_write(&alerts->ledger, clock_wall_ms(), &alerts->errand.ledger_text);
    alerts->news = (struct command){0};
    alerts->ledger.has_changed = alerts->has_turn = false;
}

static void step(void *context)
{
    struct alerts *alerts = context;
    if (alerts->is_busy)
        return;
    if (has_unwritten(alerts)) {
        prepare_writing(alerts);
        start_errand(alerts, write_down, on_written);
        return;
    }
    if (alerts->is_stopping || !has_hook(alerts) || clock_steady_ms() < alerts->not_before_ms)
        return;
    bool is_due = ledger_is_due(&alerts->ledger, clock_wall_ms());
    if (!is_due) /* Another receiver may have sent what we could not. */
        forget_failures(alerts);
    if (!config_has_private_redis(alerts->config) && (is_due || !alerts->has_read_told))
        start_errand(alerts, take_turn, on_turn);
    else if (is_due)
        send_next(alerts);
}

/* The interface */

void alerts_note(struct alerts *alerts, const struct problems *problems)
{
    if (!has_hook(alerts))
        return;
    ledger_note(&alerts->ledger, problems, clock_steady_ms() - alerts->opened_ms >= SETTLING_MS,
                clock_wall_ms());
    timer_start(alerts->next_step, 0);
}

const char *alerts_failure(const struct alerts *alerts)
{
    return alerts->failure;
}

void alerts_child_ended(struct alerts *alerts, pid_t child, int wait_status)
{
    processes_child_ended(alerts->processes, child, wait_status);
}

void alerts_reconfigure(struct alerts *alerts, const struct config *config)
{
    static const struct job_callbacks callbacks = {job_ignore_limit, job_ignore_start, on_finished};
    config_release(alerts->config);
    alerts->config = config_retain(config);
    alerts->ledger.kinds = config->alerts.kinds;
    alerts->ledger.remind_ms = config->alerts.remind_ms;
    alerts->not_before_ms = 0;
    if (has_hook(alerts) && !alerts->runner) {
        alerts->runner = runner_new(alerts->loop, alerts->processes, &callbacks, alerts);
        alerts->ledger.has_changed = true; /* The file is made while there is room for it. */
    }
    if (has_hook(alerts)) {
        runner_configure(alerts->runner, config, &config->alerts.target);
    } else if (alerts->runner) {
        runner_drain(alerts->runner, false);
        forget_failures(alerts);
    }
}

static void cut_short(void *context)
{
    runner_drain(((struct alerts *)context)->runner, true);
}

struct alerts *alerts_open(struct event_base *loop, const struct config *config, struct error *err)
{
    /* Unlike those of events, these processes are not recorded on the disk, which may be full. */
    struct processes *processes = processes_open(loop, NULL, err);
    if (!processes)
        return NULL;
    struct alerts *alerts = memory_zeroed(sizeof *alerts);
    *alerts = (struct alerts){.loop = loop,
                              .identity = state_dir_identity(config->state_dir),
                              .processes = processes,
                              .pool = processes_new_pool(processes, 1),
                              .next_step = timer_new(loop, step, alerts),
                              .stop_deadline = timer_new(loop, cut_short, alerts),
                              .opened_ms = clock_steady_ms()};
    ledger_file_load(config->state_dir, &alerts->ledger);
    alerts_reconfigure(alerts, config);
    return alerts;
}

void alerts_stop(struct alerts *alerts)
{
    alerts->is_stopping = true;
    if (!alerts->runner)
        return;
    runner_drain(alerts->runner, false);
    timer_start(alerts->stop_deadline, STOP_GRACE_MS);
}

bool alerts_have_stopped(const struct alerts *alerts)
{
    return !alerts->runner || runner_has_drained(alerts->runner);
}

void alerts_close(struct alerts *alerts)
{
    if (!alerts)
        return;
    alerts->is_stopping = true;
    if (alerts->runner)
        runner_free(alerts->runner);
    pool_free(alerts->pool);
    if (has_unwritten(alerts)) {
        prepare_writing(alerts);
        alerts->errand.config = config_retain(alerts->config);
        write_down(alerts);
        end_errand(&alerts->errand);
    }
    processes_close(alerts->processes);
    timer_free(alerts->next_step);
    timer_free(alerts->stop_deadline);
    ledger_release(&alerts->ledger);
    alert_release(&alerts->alert);
    config_release(alerts->config);
    free(alerts->identity);
    free(alerts->failure);
    free(alerts);
}
