#include "store/queue/rules.h"

enum {
    RATE_SLACK_US = 10000 /* as in queue_sync.choose.lua */
};

void rules_add_named(struct command *command, const char *name, int64_t value)
{
    if (value <= 0)
        return;
    command_add_text(command, name);
    command_add_number(command, value);
}

static bool coalesces(const struct endpoint *endpoint)
{
    return endpoint->coalesce || endpoint->debounce_ms;
}

/* Where all events run one at a time anyway, a key alone changes nothing, and needs no index. */
static bool needs_index(const struct config *config, const struct endpoint *endpoint)
{
    return endpoint->key && (endpoint->order == ORDER_STRICT || coalesces(endpoint) ||
                             endpoint->concurrency > 1 || !config_has_private_redis(config));
}

/* The period is stretched by the slack, so that even the starts that use it keep to the rate. */
static int64_t interval_us(struct rate rate)
{
    return rate.count ? (rate.period_ms * 1000 + RATE_SLACK_US + rate.count - 1) / rate.count : 0;
}

void rules_add(struct command *command, const struct config *config,
               const struct endpoint *endpoint)
{
    rules_add_named(command, "strict", endpoint->order == ORDER_STRICT);
    rules_add_named(command, "coalesce", coalesces(endpoint));
    rules_add_named(command, "debounce_ms", endpoint->debounce_ms);
    rules_add_named(command, "interval_us", interval_us(endpoint->rate));
    rules_add_named(command, "key_mark", needs_index(config, endpoint) ? endpoint->key_mark : 0);
}

/* With a shared Redis, another receiver could start our reserve sooner, and would never see our
 * mirror of the results. A keyed reserve has one event of each key, so it keeps strict order. */
bool rules_allow_prefetch(const struct config *config, const struct endpoint *endpoint)
{
    return config_has_private_redis(config) && !coalesces(endpoint) && !endpoint->rate.count &&
           (endpoint->order != ORDER_STRICT || endpoint->key);
}

bool rules_forbid_overlap(const struct endpoint *endpoint)
{
    return endpoint->order == ORDER_STRICT || endpoint->key;
}
