/* endpoint.h: what an [endpoint NAME] section says. */
#ifndef CONFIG_TYPES_ENDPOINT_H
#define CONFIG_TYPES_ENDPOINT_H
#include "config/types/condition.h"
#include "config/types/hook.h"
#include "config/types/retry.h"
#include "handlers/verify.h"

enum order {
    ORDER_ARRIVAL,
    ORDER_STRICT,
};

enum input {
    INPUT_BODY,
    INPUT_FORM,
};

struct rate {
    int64_t count, period_ms; /* both 0 for no limit */
};

struct endpoint {
    char *name;               /* in lower case; letters, digits, '-', '_' and '.' */
    char *folder;             /* of its file; its hook runs there */
    char *path;               /* as config_clean_path leaves it */
    bool path_in_any_case;    /* it comes from the name, whose letter case means nothing */
    struct verifier verifier; /* with no secrets, the endpoint is off */
    bool optional;            /* and only then may it have none */
    int64_t dedup_ttl_ms;
    int64_t max_body_bytes;
    char **events; /* patterns, up to a NULL */
    struct condition *conditions;
    size_t condition_count;
    struct sources *key; /* NULL unless it is keyed */
    uint32_t key_mark;   /* tells one `key` setting from another; 0 unless it is keyed */
    enum input input;
    bool chooses_by_unsigned; /* a replay could change whether it takes an event */
    struct hook hook;
    struct retry *retry;
    int64_t concurrency;
    enum order order;
    bool coalesce;
    int64_t debounce_ms;
    struct rate rate;
    int64_t history_ms, history_bytes;
    int64_t rejected_ms, rejected_bytes;
    int64_t stuck_after_ms, expect_every_ms; /* the second is 0 unless it is set */
    const struct endpoint *next_on_path;     /* the next with this path, in any letter case */
    struct source_set *path_sources;         /* all that the path's endpoints read, or NULL */
    bool owns_path_sources;

    /* A destination takes from a source, whose verifier it borrows. It is in no next_on_path. */
    const struct endpoint *from; /* or NULL */
    const struct endpoint *first_destination, *next_destination;
};

/* Drops doubled and trailing slashes, in place. */
void config_clean_path(char *path);
bool endpoint_serves_path(const struct endpoint *endpoint, const char *clean_path);
bool endpoint_shares_path(const struct endpoint *a, const struct endpoint *b); /* accepts NULL */
bool endpoint_takes_type(const struct endpoint *endpoint, const char *type);
void endpoint_release(struct endpoint *endpoint);

static inline bool endpoint_is_on(const struct endpoint *endpoint)
{
    return endpoint->verifier.secret_count > 0;
}

/* Leads from a source to each of its destinations in turn, and then to NULL. */
static inline const struct endpoint *endpoint_next_taker(const struct endpoint *endpoint)
{
    return endpoint->from ? endpoint->next_destination : endpoint->first_destination;
}

/* Only a source can lack one. */
static inline bool endpoint_has_hook(const struct endpoint *endpoint)
{
    return endpoint->hook.command || endpoint->hook.mode == HOOK_MODE_FORWARD;
}
#endif
