#include "problems/facts.h"
#include "base/memory.h"

static struct endpoint_facts facts_named(const char *name, const struct endpoint *endpoint)
{
    return (struct endpoint_facts){.name = memory_copy_text(name), .endpoint = endpoint};
}

void facts_start(struct facts *facts, const struct config *config, int64_t now_ms)
{
    *facts = (struct facts){
        .config = config_retain(config),
        .now_ms = now_ms,
        .endpoints = memory_resize(NULL, config->endpoint_count + 1, sizeof *facts->endpoints),
        .endpoint_count = config->endpoint_count,
        .can_store = true,
    };
    for (size_t i = 0; i < config->endpoint_count; i++)
        facts->endpoints[i] = facts_named(config->endpoints[i].name, &config->endpoints[i]);
}

void facts_release(struct facts *facts)
{
    for (size_t i = 0; i < facts->endpoint_count; i++) {
        free(facts->endpoints[i].name);
        free(facts->endpoints[i].write_failure);
        free(facts->endpoints[i].dead_error);
        free(facts->endpoints[i].waiting_error);
    }
    free(facts->endpoints);
    usage_release(&facts->usage);
    problems_release(&facts->known);
    config_release(facts->config);
    *facts = (struct facts){0};
}

struct endpoint_facts *facts_add_endpoint(struct facts *facts, const char *name)
{
    facts->endpoints =
        memory_resize(facts->endpoints, facts->endpoint_count + 1, sizeof *facts->endpoints);
    facts->endpoints[facts->endpoint_count] = facts_named(name, NULL);
    return &facts->endpoints[facts->endpoint_count++];
}

struct endpoint_facts *facts_of(const struct facts *facts, const struct endpoint *endpoint)
{
    return &facts->endpoints[endpoint - facts->config->endpoints];
}

void facts_each_taker(const struct facts *facts, const struct endpoint *endpoint,
                      void (*visit)(void *context, struct endpoint_facts *taker), void *context)
{
    if (endpoint->from) {
        visit(context, facts_of(facts, endpoint));
        return;
    }
    for (const struct endpoint *other = index_get(&facts->config->by_path, endpoint->path); other;
         other = other->next_on_path) {
        if (other != endpoint && !endpoint_shares_path(endpoint, other))
            continue;
        visit(context, facts_of(facts, other));
        for (const struct endpoint *each = other->first_destination; each;
             each = each->next_destination)
            visit(context, facts_of(facts, each));
    }
}
