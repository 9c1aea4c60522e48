#include "dispatch/preparation.h"
#include "base/memory.h"
#include "handlers/formats/compression.h"

struct preparation {
    struct run run;
    TAILQ_ENTRY(preparation) next;
    struct preparations *all;
    const struct endpoint *endpoint;
    bool is_needed, is_ready;
};

/* A thread cannot be stopped, so a cancelled run is dealt with when its turn comes. */
static void cancel(struct run *run, int64_t grace_ms)
{
    (void)run, (void)grace_ms;
}

static const struct way preparing = {.cancel = cancel};

static void pass_on(struct preparation *preparation)
{
    struct run *run = &preparation->run;
    struct job job = run->job;
    if (run->cancel) {
        run_finish(run, outcome_of_cancel(run->cancel));
    } else if (run->shared->is_draining || run->config != run->shared->config) {
        run_finish(run, (struct outcome){.result = ATTEMPT_INTERRUPTED,
                                         .detail = "the receiver was reloaded or stopped"});
    } else if (preparation->is_needed && !job.input) {
        /* Dead, and not ignored, so that it is noticed and does not expire with the history. */
        run_finish(run,
                   (struct outcome){
                       .result = ATTEMPT_DEAD,
                       .detail = "it is no form submission, and the endpoint has input = form"});
    } else {
        run_release(run);
        job.record = job.input ? &job.input->record : job.record;
        preparation->all->start(preparation->all->context, &job);
    }
}

static void prepare(void *context)
{
    struct preparation *preparation = context;
    struct run *run = &preparation->run;
    if (preparation->is_needed)
        run->job.input = input_new(run->config, preparation->endpoint, run->job.record);
}

static void on_prepared(void *context)
{
    struct preparation *preparation = context;
    struct preparations *all = preparation->all;
    preparation->is_ready = true;
    for (struct preparation *first = TAILQ_FIRST(&all->waiting), *next; first && first->is_ready;
         first = next) {
        next = TAILQ_NEXT(first, next);
        TAILQ_REMOVE(&all->waiting, first, next);
        pass_on(first);
        free(first);
    }
}

void preparations_add(struct preparations *preparations, const struct job *job)
{
    struct way_context *shared = preparations->shared;
    bool is_needed = input_is_needed(shared->endpoint);
    if (!is_needed && TAILQ_EMPTY(&preparations->waiting)) {
        preparations->start(preparations->context, job);
        return;
    }
    struct preparation *preparation = memory_zeroed(sizeof *preparation);
    *preparation = (struct preparation){
        .all = preparations, .endpoint = shared->endpoint, .is_needed = is_needed};
    run_begin(&preparation->run, shared, job);
    preparation->run.way = &preparing;
    TAILQ_INSERT_TAIL(&preparations->waiting, preparation, next);
    struct slice body = job->record->body;
    if (body.bytes > ON_LOOP_BYTES || compression_is_likely(body)) {
        pool_run(way_pool(shared), prepare, on_prepared, preparation);
    } else {
        prepare(preparation);
        on_prepared(preparation);
    }
}
