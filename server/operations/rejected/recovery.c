/* Recovery is intake, late. By then the keys that block a repeat may have expired, so it first asks
 * what they no longer can. */
#include "operations/rejected/recovery.h"
#include "base/clock.h"
#include "base/memory.h"
#include "operations/common/json.h"
#include "operations/common/record_batch.h"
#include "routing/admission.h"
#include "store/query/events.h"
#include "store/query/replay_check.h"
#include <sys/param.h>

enum {
    RETRY_SPAN_MS = 24 * 3600 * 1000, /* how long before a retry its first copy may have come */
};

static const char *const outcome_names[RECOVERY_OUTCOMES] = {
    "recovered", "duplicate", "ignored", "refused", "stale", "expired", "unsure"};

struct run {
    struct client *client;
    const struct config *config;
    int64_t tolerance_ms;
    struct recovery *recovery;
    struct error *err;
    struct precedents *precedents; /* one for each endpoint */
    struct parcel parcel;
};

static void count_stored(void *context, const struct record *record, bool is_new)
{
    struct recovery *recovery = context;
    enum recovery_outcome stored = record->ignored ? RECOVERY_IGNORED : RECOVERY_RECOVERED;
    recovery->counts[is_new ? stored : RECOVERY_DUPLICATE]++;
}

static int flush(struct run *run)
{
    int result = parcel_accept(&run->parcel, run->client, count_stored, run->recovery, run->err);
    parcel_empty(&run->parcel);
    return result;
}

static int add(struct run *run, struct record record)
{
    /* A replay of it may be among the refusals too, however much later those are recovered. */
    if (record.guard_ttl_ms)
        record.guard_ttl_ms = record.dedup_ttl_ms;
    return parcel_add_record(&run->parcel, &record) ? 0 : flush(run);
}

/* Returns RECOVERY_RECOVERED if the store's own check can decide, else the outcome, or -1. */
static int vet(struct run *run, const struct kept_refusal *refusal, const struct record *record)
{
    /* The name in a record from admission is the configuration's own text. */
    const struct endpoint *endpoint = config_endpoint(run->config, record->endpoint.data);
    struct precedents *precedents = &run->precedents[endpoint - run->config->endpoints];
    const struct verifier *verifier = &endpoint->verifier;
    int64_t signed_ms = verify_signed_ms(verifier->sender, &refusal->request, refusal->received_ms);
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
        verify(verifier, &refusal->request, refusal->received_ms, &cause) != VERDICT_AUTHENTIC;
    int found = precedents_hold(precedents, record, was_stale, run->err);
    if (found)
        return found < 0 ? -1 : RECOVERY_DUPLICATE;
    int64_t latest_ms = MAX(signed_ms + verifier->tolerance_ms, refusal->received_ms);
    if (was_stale)
        found = precedents_have_gap(precedents, earliest_ms - RETRY_SPAN_MS, latest_ms, run->err);
    return found < 0 ? -1 : found ? RECOVERY_UNSURE : RECOVERY_RECOVERED;
}

static int recover_one(void *context, const struct kept_refusal *refusal)
{
    struct run *run = context;
    const struct endpoint *endpoint = config_endpoint(run->config, refusal->endpoint);
    struct admission admission = {0};
    if (endpoint)
        admit(run->config, endpoint->path, &refusal->request, refusal->received_ms,
              run->tolerance_ms, &admission);
    if (admission.record_count == 0) {
        bool is_stale = admission.verdict == VERDICT_TIMESTAMP &&
                        standing_of(run->config, refusal) >= STANDING_STALE;
        run->recovery->counts[is_stale ? RECOVERY_STALE : RECOVERY_REFUSED]++;
    }
    int result = 0;
    for (size_t i = 0; result == 0 && i < admission.record_count; i++) {
        int outcome = vet(run, refusal, &admission.records[i]);
        if (outcome == RECOVERY_RECOVERED)
            result = add(run, admission.records[i]);
        else if (outcome < 0)
            result = -1;
        else
            run->recovery->counts[outcome]++;
    }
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
        .tolerance_ms = tolerance_ms,
        .recovery = recovery,
        .err = err,
        .precedents = memory_resize(NULL, config->endpoint_count, sizeof(struct precedents)),
    };
    for (size_t i = 0; i < config->endpoint_count; i++)
        run.precedents[i] =
            (struct precedents){.client = client, .endpoint = &config->endpoints[i]};
    *recovery = (struct recovery){0};

    int result = rejected_each(config, filter, recover_one, &run, err) < 0 ? -1 : flush(&run);
    parcel_empty(&run.parcel);
    for (size_t i = 0; i < config->endpoint_count; i++)
        precedents_release(&run.precedents[i]);
    free(run.precedents);
    return result;
}

cJSON *recovery_json(const struct recovery *recovery)
{
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < RECOVERY_OUTCOMES; i++)
        json_add_number(object, outcome_names[i], recovery->counts[i]);
    return object;
}
