/* config.h: receiver.conf, read and checked. Immutable and counted: a reload makes a new one, and
 * what is under way keeps the old. Paths are absolute. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H
#include "base/buffer.h"
#include "handlers/verify.h"
#include "os/address.h"
#include "os/log.h"

enum hook_mode {
    HOOK_MODE_EXEC,
    HOOK_MODE_WORKER,
};

enum order {
    ORDER_ARRIVAL,
    ORDER_STRICT,
};

enum durability {
    DURABILITY_STRICT,
    DURABILITY_RELAXED,
};

struct hook {
    char *command; /* as written */
    char *program; /* the file to run: /bin/sh for a command with shell syntax */
    char **argv;
    char **environment; /* NAME=value: PATH, HOME, LANG, TZ and what env and env_file add */
    enum hook_mode mode;
    int64_t timeout_ms;
};

struct retry;

struct endpoint {
    char *name;               /* in lower case; letters, digits, '-', '_' and '.' */
    char *path;               /* as config_clean_path leaves it */
    bool path_in_any_case;    /* it comes from the name, whose letter case means nothing */
    struct verifier verifier; /* with no secrets, the endpoint is off */
    bool optional;            /* and only then may it have none */
    int64_t dedup_ttl_ms;
    int64_t max_body_bytes;
    char **events; /* patterns, up to a NULL */
    struct hook hook;
    struct retry *retry;
    int64_t concurrency;
    enum order order;
    bool coalesce;
    int64_t history_ms, history_bytes;
    int64_t rejected_ms, rejected_bytes;
};

/* With no addresses, we run a private Redis. */
struct redis_location {
    struct address *addresses; /* the server, or its sentinels */
    size_t address_count;
    char *sentinel_master; /* NULL without Sentinel */
    char *user, *password; /* NULL if not given */
    int64_t database;
    bool tls;
    char *ca_file; /* NULL for the system's authorities */
};

struct config {
    char *file, *folder;
    struct address listen, admin_listen;
    char *admin_token; /* NULL if none */
    char *state_dir;
    struct redis_location redis;
    char *redis_prefix;
    enum durability durability;
    int64_t memory_bytes, spool_bytes, upload_bytes;
    int64_t max_connections;
    int64_t request_timeout_ms, stop_timeout_ms;
    struct network *trusted_proxies;
    size_t trusted_proxy_count;
    enum log_level log_level;
    enum log_format log_format;
    struct endpoint *endpoints;
    size_t endpoint_count;
};

/* What a caller depends on beyond the file's own text; the rest is left out, and is no fault. An
 * operator's shell need not hold the secrets just to list events. */
enum config_needs {
    CONFIG_NEEDS_SECRETS = 1,
    CONFIG_NEEDS_HOOKS = 2,
    CONFIG_NEEDS_REDIS = 4,
    CONFIG_NEEDS_ADMIN = 8,
    CONFIG_NEEDS_ALL = 15,
};

/* With a NULL file, looks in the usual places. On failure returns NULL, having added a line to
 * faults for each. */
const struct config *config_load(const char *file, unsigned needs, struct buffer *faults);
const struct config *config_retain(const struct config *config); /* any thread */
void config_release(const struct config *config);                /* accepts NULL */

const struct endpoint *config_endpoint(const struct config *config, const char *name); /* or NULL */
/* Those of its sections and the built-in ones that it uses; NULL past the last. */
const struct sender *config_sender(const struct config *config, size_t index);

/* Drops doubled and trailing slashes, in place. */
void config_clean_path(char *path);
bool endpoint_serves_path(const struct endpoint *endpoint, const char *clean_path);
bool endpoint_shares_path(const struct endpoint *a, const struct endpoint *b); /* accepts NULL */
bool endpoint_takes_type(const struct endpoint *endpoint, const char *type);

static inline bool endpoint_is_on(const struct endpoint *endpoint)
{
    return endpoint->verifier.secret_count > 0;
}

static inline bool config_has_private_redis(const struct config *config)
{
    return config->redis.address_count == 0;
}
#endif
