#include "problems/diagnosis.h"
#include "base/memory.h"
#include "base/units.h"
#include "problems/last_error.h"
#include <inttypes.h>
#include <sys/param.h>

enum {
    UNUSABLE_MS = 60 * 1000,
    PAUSED_MS = 6 * 60 * 60 * 1000,
    REMOVED_STUCK_MS = 15 * 60 * 1000, /* an endpoint that was removed has no stuck_after */
    SPOOL_SHORT_PERCENT = 80,
    DISK_SHORT_PERCENT = 90,
};

/* A larger disk counts as this large, since a tenth of it is still plenty. */
#define COUNTED_DISK_BYTES (INT64_C(10) << 30)

struct diagnosis {
    struct facts *facts;
    const struct problems *before;
    struct problems found;
};

#define FOUND(diagnosis, kind, endpoint, ...)                                                      \
    problems_add(&(diagnosis)->found, kind, endpoint, memory_format(__VA_ARGS__))

static struct units_text age(const struct diagnosis *diagnosis, int64_t since_ms)
{
    return units_duration_text(MAX(diagnosis->facts->now_ms - since_ms, 0) / 1000 * 1000);
}

static bool has_lasted(const struct diagnosis *diagnosis, int64_t since_ms, int64_t ms)
{
    return since_ms && diagnosis->facts->now_ms - since_ms >= ms;
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* Queues */

static void find_dead(struct diagnosis *diagnosis, const struct endpoint_facts *own)
{
    if (!own->dead)
        return;
    FOUND(diagnosis, PROBLEM_DEAD, own->name, "%s has %" PRId64 " dead event%s.%s", own->name,
          own->dead, plural(own->dead),
          last_error_sentence(own->endpoint, own->dead_error).message);
    if (own->endpoint)
        FOUND(diagnosis, PROBLEM_DEAD, own->name,
              "See `events list -e %s --state dead`, mend the cause, and run `events replay %s "
              "--state dead`.",
              own->name, own->name);
    else
        FOUND(diagnosis, PROBLEM_DEAD, own->name,
              "It is no longer configured. Put it back, or run `purge %s --yes`.", own->name);
}

static char *why_stuck(const struct diagnosis *diagnosis, const struct endpoint_facts *own)
{
    const char *name = own->name;
    if (!own->endpoint)
        return memory_format("It is no longer configured. Put it back, or run `purge %s --yes`.",
                             name);
    if (!own->is_served && !endpoint_has_hook(own->endpoint))
        return memory_format("It has no hook. Give it one, or run `events replay %s --state "
                             "pending --to OTHER` and delete them.",
                             name);
    if (!own->is_served)
        return memory_format("No receiver runs its hook. Start one whose role is hooks or all.");
    if (own->retry_after_ms > diagnosis->facts->now_ms)
        return memory_format("Its target answers with Retry-After. Lower its rate, or ask the "
                             "target for a higher limit.");
    if (own->waiting_error)
        return memory_format("Its attempts fail.%s See `events list -e %s --state retrying` and "
                             "`events show`, and mend the cause.",
                             last_error_sentence(own->endpoint, own->waiting_error).message, name);
    return memory_format("The oldest has not been tried. See `events list -e %s --state running` "
                         "for a hook that hangs, and `events show` for why an event waits.",
                         name);
}

static void find_waiting(struct diagnosis *diagnosis, const struct endpoint_facts *own)
{
    int64_t stuck_ms = own->endpoint ? own->endpoint->stuck_after_ms : REMOVED_STUCK_MS;
    if (!own->waiting_ms)
        return;
    if (has_lasted(diagnosis, own->paused_ms, PAUSED_MS))
        FOUND(diagnosis, PROBLEM_PAUSED, own->name,
              "%s has been paused for %s, with %" PRId64 " event%s waiting. Run `resume %s`.",
              own->name, age(diagnosis, own->paused_ms).text, own->waiting, plural(own->waiting),
              own->name);
    if (own->paused_ms || !has_lasted(diagnosis, MAX(own->waiting_ms, own->succeeded_ms), stuck_ms))
        return;
    FOUND(diagnosis, PROBLEM_STUCK, own->name,
          "%s has %" PRId64 " event%s waiting, and has delivered none for %s.", own->name,
          own->waiting, plural(own->waiting),
          age(diagnosis, MAX(own->waiting_ms, own->succeeded_ms)).text);
    problems_add(&diagnosis->found, PROBLEM_STUCK, own->name, why_stuck(diagnosis, own));
}

/* Senders */

static void keep_latest_arrival(void *latest_ms, struct endpoint_facts *taker)
{
    *(int64_t *)latest_ms = MAX(*(int64_t *)latest_ms, taker->arrived_ms);
}

static int64_t latest_arrival(const struct diagnosis *diagnosis, const struct endpoint_facts *own)
{
    int64_t latest_ms = 0;
    facts_each_taker(diagnosis->facts, own->endpoint, keep_latest_arrival, &latest_ms);
    return latest_ms;
}

static const char *remedy_for(const struct refusal *refusal)
{
    if (refusal->was_off)
        return "Give it its secret, reload, and run `rejected recover`.";
    if (strstr(refusal->cause, "max_body"))
        return "Raise max_body, reload, and have the sender deliver it again.";
    if (strstr(refusal->cause, "timestamp"))
        return "Check this machine's clock, see `rejected list`, and run `rejected recover`.";
    return "See `rejected list`. After a new secret, set it, reload, and run `rejected recover`.";
}

static void find_refused(struct diagnosis *diagnosis, const struct endpoint_facts *own)
{
    const struct refusal *refusal = &own->refusal;
    if (refusal->at_ms <= MAX(own->recovered_ms, diagnosis->facts->cleared_ms))
        return;
    /* What the others on its path accept does not help an endpoint that has no secret. */
    bool is_alone = refusal->was_off && !endpoint_is_on(own->endpoint);
    if (refusal->at_ms < (is_alone ? own->arrived_ms : latest_arrival(diagnosis, own)))
        return;
    FOUND(diagnosis, PROBLEM_REFUSED, own->name,
          "%s refused a signed request %s ago (%s), and has accepted nothing since. %s If "
          "it was only a stranger, run `alerts clear`.",
          own->name, age(diagnosis, refusal->at_ms).text, refusal->cause, remedy_for(refusal));
}

static void find_silent(struct diagnosis *diagnosis, const struct endpoint_facts *own)
{
    if (!own->endpoint->expect_every_ms)
        return;
    int64_t arrived_ms = latest_arrival(diagnosis, own);
    int64_t since_ms = arrived_ms ? arrived_ms : own->expected_ms;
    if (has_lasted(diagnosis, since_ms, own->endpoint->expect_every_ms))
        FOUND(diagnosis, PROBLEM_SILENT, own->name,
              "Nothing authentic has come for %s in %s, and expect_every is %s. Check the "
              "sender's webhook settings, DNS, the certificate, the proxy and `rejected list`.",
              own->name, age(diagnosis, since_ms).text,
              units_duration_text(own->endpoint->expect_every_ms).text);
}

/* Room */

static const char *more_memory(const struct config *config)
{
    return config_has_private_redis(config) ? "raise the memory setting and reload"
                                            : "raise its maxmemory";
}

static void find_endpoint_full(struct diagnosis *diagnosis, const struct endpoint_facts *own)
{
    struct facts *facts = diagnosis->facts;
    if (own->is_turned_away)
        FOUND(diagnosis, PROBLEM_FULL, own->name,
              "Deliveries to %s get 503, and are not stored. %s", own->name,
              own->spooled_bytes || !facts->can_store
                  ? "Neither Redis nor the spool has room for them. Free the disk or raise "
                    "spool_size, and have the sender deliver them again."
                  : "The log's delivery lines say why. Have the sender deliver them again.");
    /* A slow drain finds room now and then, which does not end the problem. */
    bool still_waits =
        own->spooled_bytes && problems_find(diagnosis->before, PROBLEM_FULL, own->name);
    if (facts->unread.message[0] || !(own->lacks_room || (still_waits && facts->usage.limit_bytes)))
        return;
    FOUND(diagnosis, PROBLEM_FULL, own->name, "%s of events for %s wait in the spool for room.",
          units_size_text(own->spooled_bytes).text, own->name);
    problems_add(&diagnosis->found, PROBLEM_FULL, own->name,
                 usage_explain(&facts->usage, usage_account(&facts->usage, slice_of(own->name))));
}

static bool is_short(const struct diagnosis *diagnosis, int64_t used, int64_t limit, int percent)
{
    if (problems_find(diagnosis->before, PROBLEM_FULL, ""))
        percent -= MARGIN_PERCENT;
    return limit && used >= limit / 100 * percent && used > 0;
}

/* History is left out, because it gives way by itself. */
static void find_redis_full(struct diagnosis *diagnosis)
{
    const struct usage *usage = &diagnosis->facts->usage;
    if (!is_short(diagnosis, usage->used_bytes - usage->total.history_bytes, usage->limit_bytes,
                  MEMORY_SHORT_PERCENT))
        return;
    FOUND(diagnosis, PROBLEM_FULL, "",
          "Redis is nearly full: it uses %s of its %s. See in `status` who holds it, or %s.",
          units_size_text(usage->used_bytes).text, units_size_text(usage->limit_bytes).text,
          more_memory(diagnosis->facts->config));
}

static void find_machine_full(struct diagnosis *diagnosis)
{
    const struct facts *facts = diagnosis->facts;
    int64_t disk_bytes = MIN(facts->disk_bytes, COUNTED_DISK_BYTES);
    struct problem *problem = NULL;
    if (!facts->can_store)
        problem = FOUND(diagnosis, PROBLEM_FULL, "",
                        "Senders get 503, because neither Redis nor the spool can take events. "
                        "The log's redis and spool lines say why.");
    if (is_short(diagnosis, disk_bytes - facts->disk_free_bytes, disk_bytes, DISK_SHORT_PERCENT))
        problem = FOUND(diagnosis, PROBLEM_FULL, "",
                        "The disk that holds state_dir has only %s free. Make room on it.",
                        units_size_text(facts->disk_free_bytes).text);
    if (is_short(diagnosis, facts->spooled_bytes, facts->config->spool_bytes, SPOOL_SHORT_PERCENT))
        problem = FOUND(diagnosis, PROBLEM_FULL, "",
                        "The spool holds %s of its %s. Let Redis take those events, or raise "
                        "spool_size and reload.",
                        units_size_text(facts->spooled_bytes).text,
                        units_size_text(facts->config->spool_bytes).text);
    if (problem)
        problem->is_local = true;
}

/* The store */

static void find_store(struct diagnosis *diagnosis)
{
    const struct facts *facts = diagnosis->facts;
    const char *cause =
        facts->unread.message[0] ? facts->unread.message : facts->unwritable.message;
    if (!has_lasted(diagnosis, facts->unusable_ms, UNUSABLE_MS))
        return;
    FOUND(diagnosis, PROBLEM_STORE, "",
          "Redis has been away or unusable for %s (%s). No hook runs, and deliveries wait in the "
          "spool. %s",
          age(diagnosis, facts->unusable_ms).text, cause,
          config_has_private_redis(facts->config)
              ? "Mend that cause; the log's redis lines say more."
              : "Check that Redis, and the way to it.")
        ->is_local = true;
}

static void find_write_failure(struct diagnosis *diagnosis, const struct endpoint_facts *own)
{
    if (own->write_failure)
        FOUND(diagnosis, PROBLEM_STORE, own->name,
              "Redis refuses the events of %s (%s), so they wait in the spool. `status` names any "
              "key that another program has written over. Delete it.",
              own->name, own->write_failure);
}

static void keep_last_seen(struct diagnosis *diagnosis)
{
    static const enum problem_kind kinds[] = {PROBLEM_STUCK, PROBLEM_DEAD, PROBLEM_SILENT,
                                              PROBLEM_PAUSED};
    const struct problem *problem;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (size_t at = 0; (problem = index_next(&diagnosis->before->by_endpoint[kinds[i]], &at));)
            problems_add_copy(&diagnosis->found, problem);
}

static void diagnose_endpoint(struct diagnosis *diagnosis, const struct endpoint_facts *own)
{
    find_endpoint_full(diagnosis, own);
    find_write_failure(diagnosis, own);
    if (own->endpoint)
        find_refused(diagnosis, own);
    /* One that another receiver has in its configuration is judged by that receiver. */
    if (!problems_are_complete(&diagnosis->found) || (!own->endpoint && own->is_served))
        return;
    find_dead(diagnosis, own);
    find_waiting(diagnosis, own);
    if (own->endpoint)
        find_silent(diagnosis, own);
}

struct problems diagnose(struct facts *facts, const struct problems *before)
{
    struct diagnosis diagnosis = {facts, before, problems_copy(&facts->known)};
    diagnosis.found.unknown = facts->unread;
    if (facts->is_stopped)
        FOUND(&diagnosis, PROBLEM_STOPPED, "",
              "No receiver is running on %s. Start it: some senders never retry.",
              facts->config->state_dir);
    find_store(&diagnosis);
    find_machine_full(&diagnosis);
    if (problems_are_complete(&diagnosis.found))
        find_redis_full(&diagnosis);
    else
        keep_last_seen(&diagnosis);
    for (size_t i = 0; i < facts->endpoint_count; i++)
        diagnose_endpoint(&diagnosis, &facts->endpoints[i]);
    return diagnosis.found;
}
