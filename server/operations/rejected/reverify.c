#include "operations/rejected/reverify.h"
#include "base/memory.h"
#include "operations/rejected/explanation.h"

const char *reverify_result_name(enum reverify_result reverified)
{
    static const char *const names[] = {"unknown", "refused", "stale", "authentic"};
    return names[reverified];
}

static enum reverify_result reverify_with(const struct endpoint *endpoint,
                                          const struct kept_rejection *rejection)
{
    if (!endpoint_is_on(endpoint))
        return REVERIFY_UNKNOWN;
    struct verifier verifier = endpoint->verifier;
    const char *cause;
    enum verdict verdict = verify(&verifier, &rejection->request, rejection->received_ms, &cause);
    if (verdict != VERDICT_TIMESTAMP)
        return verdict == VERDICT_AUTHENTIC ? REVERIFY_AUTHENTIC : REVERIFY_REFUSED;
    verifier.tolerance_ms = INT64_MAX;
    verdict = verify(&verifier, &rejection->request, rejection->received_ms, &cause);
    return verdict == VERDICT_AUTHENTIC ? REVERIFY_STALE : REVERIFY_REFUSED;
}

/* Sets judge to the endpoint on its path that thinks best of it, or to NULL if there is none. */
static enum reverify_result judge_by_path(const struct config *config,
                                          const struct kept_rejection *rejection,
                                          const struct endpoint **judge)
{
    const struct endpoint *keeper = *judge = config_endpoint(config, rejection->endpoint);
    enum reverify_result best = REVERIFY_UNKNOWN;
    for (size_t i = 0; i < config->endpoint_count && best != REVERIFY_AUTHENTIC; i++) {
        const struct endpoint *endpoint = &config->endpoints[i];
        enum reverify_result reverified = endpoint_shares_path(endpoint, keeper)
                                              ? reverify_with(endpoint, rejection)
                                              : REVERIFY_UNKNOWN;
        if (reverified > best) {
            best = reverified;
            *judge = endpoint;
        }
    }
    return best;
}

enum reverify_result reverify(const struct config *config, const struct kept_rejection *rejection)
{
    const struct endpoint *judge;
    return judge_by_path(config, rejection, &judge);
}

char *reverify_explain(const struct config *config, const struct kept_rejection *rejection)
{
    const struct endpoint *judge;
    enum reverify_result reverified = judge_by_path(config, rejection, &judge);
    if (reverified == REVERIFY_AUTHENTIC)
        return memory_copy_text("Today's configuration verifies it. `rejected recover` accepts it, "
                                "unless it has run already.");
    if (reverified == REVERIFY_UNKNOWN)
        return memory_copy_text(judge ? "There is no secret of its endpoint to judge it by."
                                      : "Its endpoint is no longer configured.");
    return explanation_of(config, judge, &rejection->request, rejection->received_ms);
}
