#include "operations/rejected/explanation.h"
#include "base/memory.h"
#include "handlers/explain/explain.h"

char *explanation_of(const struct config *config, const struct endpoint *endpoint,
                     const struct request *request, int64_t now_ms)
{
    struct named_verifier *all = memory_resize(NULL, config->endpoint_count, sizeof *all);
    for (size_t i = 0; i < config->endpoint_count; i++)
        all[i] = (struct named_verifier){config->endpoints[i].name, &config->endpoints[i].verifier};
    char *text = explain(&endpoint->verifier, all, config->endpoint_count, request, now_ms);
    free(all);
    return text;
}
