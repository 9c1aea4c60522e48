#include "store/queue/machine.h"
#include <stdlib.h>
#include <sys/param.h>

enum {
    POLL_MS = 2000,       /* a queue with claims syncs this often, to renew their leases */
    FAILED_WAIT_MS = 400, /* no news tells of a key that has been mended */
    IDLE_MS = 300000,
    TRUSTED_MS = 9000, /* a renewal leaves at least 12 s of a lease, and ending a hook takes 1 s */
    BUSY_RENEWAL_MS = 250,
    BATCH_SYNCS = 3, /* during a burst, the next batch comes within the time of so many syncs */
    GATHER_MS = 48,  /* results may wait this long while the hooks have a reserve to work on */
};

static int64_t ahead(const struct machine *machine, int64_t now_ms)
{
    return prefetch_count(&machine->prefetch, machine->limit, now_ms);
}

static int64_t wanted(const struct machine *machine, int64_t now_ms)
{
    return machine->limit + ahead(machine, now_ms) - machine->claim_count;
}

void machine_ask_for_sync(struct machine *machine)
{
    machine->sync_due_ms = 0;
    if (machine->sync_state != SYNC_WAITING)
        machine->sync_state = SYNC_SENT_URGENT;
}

/* A sync that follows the new events closely shares their fsync. One that is under way may fill
 * the room, so the question is put off until its reply. */
void machine_note_arrival(struct machine *machine, int64_t now_ms)
{
    machine->is_drained = false;
    machine->has_late_arrival = machine->sync_state != SYNC_WAITING;
    if (!machine->has_late_arrival && machine->state != QUEUE_PAUSED &&
        machine->claim_count < machine->limit + ahead(machine, now_ms) / 2)
        machine_ask_for_sync(machine);
}

/* Results go to Redis at once, unless more than half of the reserve is left, or a busy queue has
 * nothing to top it up with. A sync that claims nothing would cost the next arrivals an fsync. */
static void note_results(struct machine *machine, int64_t reserve, int64_t now_ms)
{
    if (machine->sync_state == SYNC_SENT)
        machine->sync_state = SYNC_SENT_RESULTS;
    bool may_wait = reserve > MAX(wanted(machine, now_ms), 0) ||
                    (machine->is_drained && ahead(machine, now_ms));
    machine->sync_due_ms = MIN(machine->sync_due_ms, now_ms + (may_wait ? GATHER_MS : 0));
}

void machine_revoke_reserve(struct machine *machine)
{
    machine->revoked_sync = machine->sync;
    prefetch_reset(&machine->prefetch);
}

void machine_set_limit(struct machine *machine, int64_t limit)
{
    if (limit > machine->limit)
        machine_ask_for_sync(machine);
    else if (limit < machine->limit)
        machine_revoke_reserve(machine);
    machine->limit = limit;
}

/* Redis would answer the loads together with a sync, and so after its fsync. And if the claims that
 * load are to be put back, each would revoke what that sync has claimed, without end. */
static bool may_sync(const struct machine *machine)
{
    return machine->sync_state == SYNC_WAITING && machine->loading_count == 0;
}

static struct step begin_sync(struct machine *machine, int64_t now_ms)
{
    /* Listing a long reserve costs more than the rest of a sync, so a busy queue seldom does. */
    bool renews = machine->state == QUEUE_PAUSED || !ahead(machine, now_ms) ||
                  now_ms - machine->renewed_ms > BUSY_RENEWAL_MS;
    if (renews) {
        machine->renewing_ms = now_ms;
        machine->has_unreported_start = false;
    }
    machine->sync_state = SYNC_SENT;
    machine->is_drained = true; /* unless the reply or an arrival says otherwise */
    return (struct step){STEP_SYNC, .wanted = wanted(machine, now_ms), .renews = renews};
}

/* One sync that went alone would be under way during the next batch, and so would all after it.
 * But a queue that will get no reserve has nothing to run while it waits. */
struct step machine_join_batch(struct machine *machine, int64_t now_ms)
{
    if (prefetch_would_gain(&machine->prefetch, machine->limit, now_ms))
        machine->batch_due_ms = now_ms + BATCH_SYNCS * machine->prefetch.sync_us / 1000;
    bool is_due = may_sync(machine) && machine->sync_due_ms <= now_ms;
    return is_due ? begin_sync(machine, now_ms) : (struct step){.kind = STEP_WAIT};
}

void machine_fail_sync(struct machine *machine, int64_t now_ms)
{
    machine->sync_state = SYNC_WAITING;
    machine->sync_due_ms = now_ms + FAILED_WAIT_MS;
    machine->batch_due_ms = 0;
    prefetch_reset(&machine->prefetch);
}

void machine_lose(struct machine *machine, int64_t token)
{
    struct held_claim *held;
    TAILQ_FOREACH (held, &machine->claims, next)
        held->is_lost |= held->claim.token == token;
}

void machine_add(struct machine *machine, struct held_claim *held, int64_t now_ms)
{
    held->sync = machine->sync;
    held->claimed_ms = now_ms;
    TAILQ_INSERT_TAIL(&machine->claims, held, next);
    machine->claim_count++;
}

void machine_end_sync(struct machine *machine, bool paused, bool is_drained, int64_t again_ms,
                      int64_t now_ms)
{
    machine->may_load = true;
    machine->is_drained &= is_drained;
    enum sync_state ended = machine->sync_state;
    machine->sync_state = SYNC_WAITING;
    machine->state = paused ? QUEUE_PAUSED : QUEUE_ACTIVE;
    machine->renewed_ms = machine->renewing_ms;
    machine->sync_due_ms = now_ms + (machine->claim_count ? MIN(again_ms, POLL_MS) : again_ms);
    if (ended == SYNC_SENT_URGENT || (paused && machine->has_unreported_start))
        machine_ask_for_sync(machine);
    else if (ended == SYNC_SENT_RESULTS)
        note_results(machine, machine->claim_count - MAX(machine->limit, machine->given_count),
                     now_ms);
    if (machine->has_late_arrival)
        machine_note_arrival(machine, now_ms);
}

void machine_finish(struct machine *machine, struct held_claim *held, enum attempt_result result,
                    int64_t now_ms)
{
    /* An event that is put back must run next, so all that was claimed after it goes back too. */
    if (result == ATTEMPT_INTERRUPTED)
        machine_revoke_reserve(machine);
    TAILQ_REMOVE(&machine->claims, held, next);
    machine->claim_count--;
    machine->given_count -= held->state >= CLAIM_GIVEN;
    note_results(machine, machine->claim_count - machine->given_count, now_ms);
    buffer_release(&held->separate_body);
    free(held);
}

/* Decides about the first claim that dispatch does not have yet. The others wait behind it. */
static struct step hand_out(struct machine *machine, struct held_claim *held, int64_t now_ms)
{
    if (!held || held->state == CLAIM_LOADING)
        return (struct step){STEP_WAIT, .wait_ms = machine->claim_count ? POLL_MS : IDLE_MS};
    bool has_room = machine->given_count < machine->limit;
    int64_t left_ms = held->claimed_ms + prefetch_patience_ms(&machine->prefetch) - now_ms;
    if (machine->state == QUEUE_PAUSED || held->is_lost || held->sync <= machine->revoked_sync ||
        now_ms - machine->renewed_ms >= TRUSTED_MS || (!has_room && left_ms <= 0))
        return (struct step){STEP_PUT_BACK, .held = held};
    if (!has_room || (!held->claim.record.body.data && !machine->may_load))
        return (struct step){STEP_WAIT, .wait_ms = has_room ? POLL_MS : left_ms};
    held->state = held->claim.record.body.data ? CLAIM_GIVEN : CLAIM_LOADING;
    machine->given_count += held->state == CLAIM_GIVEN;
    return (struct step){held->state == CLAIM_GIVEN ? STEP_START : STEP_LOAD, .held = held};
}

struct step machine_next(struct machine *machine, bool is_connected, int64_t now_ms)
{
    machine->may_load &= is_connected;
    int64_t lapse_in_ms = machine->renewed_ms + TRUSTED_MS - now_ms;
    struct held_claim *held = TAILQ_FIRST(&machine->claims);
    for (; held && held->state >= CLAIM_GIVEN; held = TAILQ_NEXT(held, next))
        if (held->state != CLAIM_STOPPING &&
            (held->is_lost || (machine->stops_on_lapse && lapse_in_ms <= 0))) {
            held->state = CLAIM_STOPPING;
            return (struct step){STEP_STOP, .held = held};
        }
    struct step step = hand_out(machine, held, now_ms);
    if (machine->stops_on_lapse && lapse_in_ms > 0)
        step.wait_ms = MIN(step.wait_ms, lapse_in_ms);
    int64_t due_ms = MAX(machine->sync_due_ms, machine->batch_due_ms);
    if (may_sync(machine))
        step.wait_ms = MIN(step.wait_ms, is_connected ? due_ms - now_ms : POLL_MS);
    return step.kind == STEP_WAIT && step.wait_ms <= 0 ? begin_sync(machine, now_ms) : step;
}
