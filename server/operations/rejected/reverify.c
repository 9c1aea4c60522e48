#include "operations/rejected/reverify.h"
#include "base/memory.h"
#include "handlers/explain/explain.h"
#include "routing/route.h"

const char *reverify_result_name(enum reverify_result result)
{
    static const char *const names[] = {"unknown", "refused", "stale", "authentic", "recovered"};
    return names[result];
}

static enum reverify_result judge(struct verifier verifier, const struct request *request,
                                  int64_t received_ms)
{
    const char *cause;
    enum verdict verdict = verify(&verifier, request, received_ms, &cause);
    if (verdict != VERDICT_TIMESTAMP)
        return verdict == VERDICT_AUTHENTIC ? REVERIFY_AUTHENTIC : REVERIFY_REFUSED;
    verifier.tolerance_ms = INT64_MAX;
    verdict = verify(&verifier, request, received_ms, &cause);
    return verdict == VERDICT_AUTHENTIC ? REVERIFY_STALE : REVERIFY_REFUSED;
}

static enum reverify_result reverify_with(const struct endpoint *endpoint,
                                          const struct rejection *rejection)
{
    struct request request = rejection->request;
    struct buffer decoded = {0};
    enum reverify_result result = verify_restore_body(&endpoint->verifier, &request, &decoded)
                                      ? judge(endpoint->verifier, &request, rejection->received_ms)
                                      : REVERIFY_REFUSED;
    buffer_release(&decoded);
    return result;
}

/* Sets endpoint to the one on the rejection's path with the best result, or to NULL if it is gone.
 */
static enum reverify_result reverify_on_route(const struct config *config,
                                              const struct rejection *rejection,
                                              const struct endpoint **endpoint)
{
    *endpoint = config_endpoint(config, rejection->endpoint);
    struct route route =
        *endpoint ? route_of(config, *endpoint, rejection->path) : (struct route){0};
    enum reverify_result best = REVERIFY_UNKNOWN;
    for (const struct endpoint *each = route.first; each && best != REVERIFY_AUTHENTIC;
         each = route_next(&route, each)) {
        enum reverify_result result = reverify_with(each, rejection);
        if (result > best) {
            best = result;
            *endpoint = each;
        }
    }
    return best;
}

enum reverify_result reverify(const struct config *config, const struct rejection *rejection)
{
    const struct endpoint *endpoint;
    return reverify_on_route(config, rejection, &endpoint);
}

char *explanation_of(const struct config *config, const struct endpoint *endpoint,
                     const struct request *request, int64_t now_ms)
{
    struct named_verifier *all = memory_resize(NULL, config->endpoint_count, sizeof *all);
    size_t count = 0;
    for (size_t i = 0; i < config->endpoint_count; i++) {
        const struct endpoint *each = &config->endpoints[i];
        if (!each->from)
            all[count++] = (struct named_verifier){each->name, &each->verifier};
    }
    const struct endpoint *source = endpoint->from ? endpoint->from : endpoint;
    char *text = explain(&source->verifier, all, count, request, now_ms);
    free(all);
    return text;
}

char *reverify_explain(const struct config *config, const struct rejection *rejection)
{
    const struct endpoint *endpoint;
    enum reverify_result result = reverify_on_route(config, rejection, &endpoint);
    if (result == REVERIFY_AUTHENTIC)
        return memory_copy_text("Today's configuration verifies it. `rejected recover` accepts it, "
                                "unless it has run already.");
    if (!endpoint)
        return memory_format(
            "Its endpoint is no longer configured. To recover it, give the endpoint "
            "the name %s again, and reload.",
            rejection->endpoint);
    if (result == REVERIFY_UNKNOWN)
        return memory_copy_text("There is no secret of its endpoint to judge it by. Give it one, "
                                "and reload.");
    return explanation_of(config, endpoint, &rejection->request, rejection->received_ms);
}
