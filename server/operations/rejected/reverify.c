#include "operations/rejected/reverify.h"
#include "base/memory.h"
#include "operations/rejected/explanation.h"

const char *standing_name(enum standing standing)
{
    static const char *const names[] = {"unknown", "refused", "stale", "authentic"};
    return names[standing];
}

static enum standing standing_with(const struct endpoint *endpoint,
                                   const struct kept_refusal *refusal)
{
    if (!endpoint_is_on(endpoint))
        return STANDING_UNKNOWN;
    struct verifier verifier = endpoint->verifier;
    const char *cause;
    enum verdict verdict = verify(&verifier, &refusal->request, refusal->received_ms, &cause);
    if (verdict != VERDICT_TIMESTAMP)
        return verdict == VERDICT_AUTHENTIC ? STANDING_AUTHENTIC : STANDING_REFUSED;
    verifier.tolerance_ms = INT64_MAX;
    verdict = verify(&verifier, &refusal->request, refusal->received_ms, &cause);
    return verdict == VERDICT_AUTHENTIC ? STANDING_STALE : STANDING_REFUSED;
}

/* Sets judge to the endpoint on its path that thinks best of it, or to NULL if there is none. */
static enum standing judge_by_path(const struct config *config, const struct kept_refusal *refusal,
                                   const struct endpoint **judge)
{
    const struct endpoint *keeper = *judge = config_endpoint(config, refusal->endpoint);
    enum standing best = STANDING_UNKNOWN;
    for (size_t i = 0; i < config->endpoint_count && best != STANDING_AUTHENTIC; i++) {
        const struct endpoint *endpoint = &config->endpoints[i];
        enum standing standing = endpoint_shares_path(endpoint, keeper)
                                     ? standing_with(endpoint, refusal)
                                     : STANDING_UNKNOWN;
        if (standing > best) {
            best = standing;
            *judge = endpoint;
        }
    }
    return best;
}

enum standing standing_of(const struct config *config, const struct kept_refusal *refusal)
{
    const struct endpoint *judge;
    return judge_by_path(config, refusal, &judge);
}

char *standing_explain(const struct config *config, const struct kept_refusal *refusal)
{
    const struct endpoint *judge;
    enum standing standing = judge_by_path(config, refusal, &judge);
    if (standing == STANDING_AUTHENTIC)
        return memory_copy_text("Today's configuration verifies it. `rejected recover` accepts it, "
                                "unless it has run already.");
    if (standing == STANDING_UNKNOWN)
        return memory_copy_text(judge ? "There is no secret of its endpoint to judge it by."
                                      : "Its endpoint is no longer configured.");
    return explanation_of(config, judge, &refusal->request, refusal->received_ms);
}
