#include "operations/rejected/advice.h"
#include "base/memory.h"
#include <inttypes.h>

enum cause {
    CAUSE_NOT_RELOADED,
    CAUSE_NO_ENDPOINT,
    CAUSE_NO_SECRET,
    CAUSE_UNTAKEN,
    CAUSE_UNVERIFIED,
    CAUSES,
};

struct advice {
    const char *what, *next_step;
};

static const struct advice for_causes[CAUSES] = {
    [CAUSE_NOT_RELOADED] = {"Waiting for a reload",
                            "The saved secret fits, but the receiver has not loaded it. Run "
                            "`webhook-receiver reload`, and then recover."},
    [CAUSE_NO_ENDPOINT] = {"Kept for an endpoint that is no longer configured",
                           "Give the endpoint its old name back, reload, and recover."},
    [CAUSE_NO_SECRET] = {"Kept for an endpoint that is off",
                         "Give the endpoint its secret, reload, and recover."},
    [CAUSE_UNTAKEN] = {"Authentic, but a handshake or too large",
                       "For a large one, raise `max_body`, reload, and recover."},
    [CAUSE_UNVERIFIED] = {"Not signed with today's secrets",
                          "If the sender has a new secret, put it in place, reload, and recover."},
};

static const struct advice for_outcomes[RECOVERY_OUTCOMES] = {
    [RECOVERY_DUPLICATE] = {"Here already", ""},
    [RECOVERY_IGNORED] = {"Not taken by any endpoint", "They are kept as ignored events."},
    [RECOVERY_STALE] = {"Authentic, but outside the tolerance",
                        "If a clock was wrong, give a tolerance that covers the error."},
    [RECOVERY_EXPIRED] = {"Older than `dedup_ttl`",
                          "They may have run already. If you know that they have not, raise "
                          "`dedup_ttl` past their age, reload, and recover."},
    [RECOVERY_UNSURE] =
        {"Possibly a replay",
         "This sender does not sign its ids, and an event of that time is no longer "
         "kept to compare with. Open the request, and if its content is new to you, "
         "download it and handle it by hand."},
};

/* Returns NULL if the files have a fault. */
static const struct config *load_saved(const struct config *running)
{
    struct buffer faults = {0};
    const struct config *saved = config_load(running->file, CONFIG_NEEDS_SECRETS, &faults);
    buffer_release(&faults);
    return saved;
}

static enum cause cause_of(const struct config *running, const struct config *saved,
                           const struct rejection *rejection, enum reverify_result result)
{
    if (result >= REVERIFY_STALE)
        return CAUSE_UNTAKEN;
    if (saved && reverify(saved, rejection) >= REVERIFY_STALE)
        return CAUSE_NOT_RELOADED;
    if (result == REVERIFY_REFUSED)
        return CAUSE_UNVERIFIED;
    return config_endpoint(running, rejection->endpoint) ? CAUSE_NO_SECRET : CAUSE_NO_ENDPOINT;
}

const char *advice_on_reload(const struct config *running, const struct rejection *rejection)
{
    const struct config *saved = load_saved(running);
    enum cause cause = cause_of(running, saved, rejection, reverify(running, rejection));
    config_release(saved);
    return cause == CAUSE_NOT_RELOADED ? for_causes[cause].next_step : NULL;
}

struct tally {
    const struct config *running, *saved;
    const struct rejected_filter *filter;
    struct recovered recovered;
    int64_t counts[CAUSES], unverified;
};

static int count_cause(void *context, const struct rejection *rejection)
{
    struct tally *tally = context;
    enum reverify_result result = standing_of(tally->running, &tally->recovered, rejection).result;
    if (result < REVERIFY_STALE && rejected_filter_takes(tally->filter, result)) {
        tally->counts[cause_of(tally->running, tally->saved, rejection, result)]++;
        tally->unverified++;
    }
    return 0;
}

static void add_each(cJSON *list, const struct advice *advice, const int64_t *counts, size_t kinds)
{
    for (size_t i = 0; i < kinds; i++) {
        if (counts[i] <= 0 || !advice[i].what)
            continue;
        char *text = memory_format("%s: %" PRId64 ".%s%s", advice[i].what, counts[i],
                                   *advice[i].next_step ? " " : "", advice[i].next_step);
        cJSON_AddItemToArray(list, cJSON_CreateString(text));
        free(text);
    }
}

cJSON *advice_after(const struct config *running, const struct rejected_filter *filter,
                    const struct recovery *recovery)
{
    cJSON *list = cJSON_CreateArray();
    add_each(list, for_outcomes, recovery->counts, RECOVERY_OUTCOMES);
    if (!recovery->counts[RECOVERY_REFUSED])
        return list;
    struct tally tally = {running, load_saved(running), filter,
                          .recovered = recovered_read(running->state_dir)};
    rejected_each(running, filter, count_cause, &tally, &(struct error){0});
    tally.counts[CAUSE_UNTAKEN] = recovery->counts[RECOVERY_REFUSED] - tally.unverified;
    add_each(list, for_causes, tally.counts, CAUSES);
    recovered_release(&tally.recovered);
    config_release(tally.saved);
    return list;
}
