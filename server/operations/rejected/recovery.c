/* Recovery admits a request as intake does, only later. By then the keys that block a repeat may
 * have expired, so it first looks for signs that the event has already run. */
#include "operations/rejected/recovery.h"
#include "base/clock.h"
#include "base/memory.h"
#include "operations/common/json.h"
#include "operations/common/record_batch.h"
#include "problems/survey.h"
#include "routing/admission.h"
#include "store/query/events.h"
#include "store/query/replay_check.h"
#include <sys/param.h>

enum {
    RETRY_SPAN_MS = 24 * 3600 * 1000, /* how long before a retry its first copy may have come */
};

static const char *const outcome_names[RECOVERY_OUTCOMES] = {
    "recovered", "duplicate", "ignored", "refused", "stale", "expired", "unsure"};

/* A rejection that has been sent to the store, and the event that it should have become. */
struct candidate {
    struct recovered_note note; /* without its token */
    char *event_id;
};

struct run {
    struct client *client;
    const struct config *config;
    const struct rejected_filter *filter;
    int64_t tolerance_ms;
    struct recovery *recovery;
    struct error *err;
    struct replay_check *replay_check; /* one for each endpoint */
    struct record_batch record_batch;
    bool *has_recovered; /* one for each endpoint */
    struct recovered earlier;
    struct buffer candidates;
};

static void count_stored(void *context, const struct record *record, bool is_new)
{
    struct recovery *recovery = context;
    enum recovery_outcome stored = record->ignored ? RECOVERY_IGNORED : RECOVERY_RECOVERED;
    if (!record->erased)
        recovery->counts[is_new ? stored : RECOVERY_DUPLICATE]++;
}

static int flush(struct run *run)
{
    int result =
        record_batch_accept(&run->record_batch, run->client, count_stored, run->recovery, run->err);
    record_batch_empty(&run->record_batch);
    return result;
}

/* Returns RECOVERY_RECOVERED if the store's own check can decide, else the outcome, or -1. */
static int check_replay(struct run *run, const struct rejection *rejection,
                        const struct record *record)
{
    /* The name in a record from admission is the configuration's own text. */
    const struct endpoint *endpoint = config_endpoint(run->config, record->endpoint.data);
    struct replay_check *replay_check = &run->replay_check[endpoint - run->config->endpoints];
    const struct verifier *verifier = &endpoint->verifier;
    int64_t signed_ms = verify_signed_ms(verifier, &rejection->request, rejection->received_ms);
    int64_t earliest_ms = signed_ms - verifier->tolerance_ms; /* that a copy can have got in */
    if (clock_wall_ms() - earliest_ms >= endpoint->dedup_ttl_ms)
        return RECOVERY_EXPIRED;
    if (!record->guard_ttl_ms)
        return RECOVERY_RECOVERED;

    /* Its id is not signed, so it may be a replay under a new one. */
    int64_t token;
    if (events_token_of(run->client, endpoint->name, record->id, &token, run->err) < 0)
        return -1;
    if (token)
        return RECOVERY_RECOVERED;
    const char *cause;
    bool was_stale =
        verify(verifier, &rejection->request, rejection->received_ms, &cause) != VERDICT_AUTHENTIC;
    int found = replay_check_finds(replay_check, record, was_stale, run->err);
    if (found)
        return found < 0 ? -1 : RECOVERY_DUPLICATE;
    int64_t latest_ms = MAX(signed_ms + verifier->tolerance_ms, rejection->received_ms);
    if (was_stale)
        found =
            replay_check_has_gap(replay_check, earliest_ms - RETRY_SPAN_MS, latest_ms, run->err);
    return found < 0 ? -1 : found ? RECOVERY_UNSURE : RECOVERY_RECOVERED;
}

/* One that was recovered before is a duplicate, whatever keeps it out today. */
static void count_kept_out(struct run *run, const struct rejection *rejection, int outcome)
{
    run->recovery
        ->counts[recovered_find(&run->earlier, rejection->id) ? RECOVERY_DUPLICATE : outcome]++;
}

static void add_candidate(struct run *run, const struct rejection *rejection,
                          const struct record *record)
{
    struct candidate candidate = {
        .note.rejection = strtoull(rejection->id, NULL, 16),
        .note.received_ms = rejection->received_ms,
        .note.endpoint = memory_copy_slice(record->endpoint),
        .event_id = memory_copy_slice(record->id),
    };
    buffer_add(&run->candidates, &candidate, sizeof candidate);
}

/* Frees the candidates, and returns result. If that is 0, it first notes those whose id is known
 * to the store. One that was stopped as a replay under a new id is not among them. */
static int note_candidates(struct run *run, int result)
{
    struct recovered added = {0};
    struct candidate *candidates = (void *)run->candidates.data;
    for (size_t i = 0; i < run->candidates.bytes / sizeof *candidates; i++) {
        struct recovered_note note = candidates[i].note;
        if (result == 0)
            result = events_token_of(run->client, note.endpoint, slice_of(candidates[i].event_id),
                                     &note.token, run->err);
        if (note.token > 0)
            recovered_add(&added, note);
        else
            free(note.endpoint);
        free(candidates[i].event_id);
    }
    if (result == 0 && recovered_save(&added, run->config, run->err) < 0)
        result = error_set(run->err, "they are recovered, but cannot be marked so: %s",
                           run->err->message);
    recovered_release(&added);
    buffer_release(&run->candidates);
    return result;
}

static int recover_one(void *context, const struct rejection *rejection)
{
    struct run *run = context;
    if (run->filter->standings &&
        !rejected_filter_takes(run->filter,
                               standing_of(run->config, &run->earlier, rejection).result))
        return 0;
    const struct endpoint *endpoint = config_endpoint(run->config, rejection->endpoint);
    struct route route =
        endpoint ? route_of(run->config, endpoint, rejection->path) : (struct route){0};
    struct admission admission;
    admit(&route, &rejection->request, rejection->received_ms, run->tolerance_ms, &admission);
    if (admission.admitted_count == 0) {
        bool is_stale = admission.verdict == VERDICT_TIMESTAMP &&
                        reverify(run->config, rejection) >= REVERIFY_STALE;
        count_kept_out(run, rejection, is_stale ? RECOVERY_STALE : RECOVERY_REFUSED);
    }
    const struct record *shown = NULL; /* the event that the rejection will point to */
    int result = 0;
    for (size_t i = 0; result == 0 && i < admission.admitted_count; i++) {
        struct record *record = &admission.admitted[i].record;
        struct rejection as_signed = *rejection;
        as_signed.request = admission.request;
        int outcome = record->erased ? RECOVERY_RECOVERED : check_replay(run, &as_signed, record);
        /* A replay of it may be among the rejections too, however late those are recovered. */
        if (record->guard_ttl_ms)
            record->guard_ttl_ms = record->dedup_ttl_ms;
        run->has_recovered[endpoint - run->config->endpoints] |= outcome == RECOVERY_RECOVERED;
        if (outcome == RECOVERY_RECOVERED && !record->erased && (!shown || shown->ignored))
            shown = record;
        if (outcome == RECOVERY_RECOVERED)
            result = record_batch_add_record(&run->record_batch, record) ? 0 : flush(run);
        else if (outcome < 0)
            result = -1;
        else
            count_kept_out(run, rejection, outcome);
    }
    if (shown)
        add_candidate(run, rejection, shown);
    admission_release(&admission);
    return result;
}

int recovery_run(struct client *client, const struct rejected_filter *filter, int64_t tolerance_ms,
                 struct recovery *recovery, struct error *err)
{
    const struct config *config = client_config(client);
    struct run run = {
        .client = client,
        .config = config,
        .filter = filter,
        .earlier = recovered_read(config->state_dir),
        .tolerance_ms = tolerance_ms,
        .recovery = recovery,
        .err = err,
        .replay_check = memory_resize(NULL, config->endpoint_count, sizeof(struct replay_check)),
        .has_recovered = memory_zeroed(config->endpoint_count + 1),
    };
    for (size_t i = 0; i < config->endpoint_count; i++)
        run.replay_check[i] =
            (struct replay_check){.client = client, .endpoint = &config->endpoints[i]};
    *recovery = (struct recovery){0};

    int result = rejected_each(config, filter, recover_one, &run, err) < 0 ? -1 : flush(&run);
    record_batch_empty(&run.record_batch);
    for (size_t i = 0; result == 0 && i < config->endpoint_count; i++)
        if (run.has_recovered[i])
            result = survey_note_recovery(client, config->endpoints[i].name, err);
    result = note_candidates(&run, result);
    recovered_release(&run.earlier);
    free(run.has_recovered);
    for (size_t i = 0; i < config->endpoint_count; i++)
        replay_check_release(&run.replay_check[i]);
    free(run.replay_check);
    return result;
}

cJSON *recovery_json(const struct recovery *recovery)
{
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < RECOVERY_OUTCOMES; i++)
        json_add_number(object, outcome_names[i], recovery->counts[i]);
    return object;
}
