/* server.h: what the [server] section says, and the endpoints that it serves. */
#ifndef CONFIG_TYPES_SERVER_H
#define CONFIG_TYPES_SERVER_H
#include "base/index.h"
#include "config/types/endpoint.h"
#include "config/types/problem_kind.h"
#include "config/types/redis_url.h"
#include "os/log.h"

enum durability {
    DURABILITY_STRICT,
    DURABILITY_RELAXED,
};

/* What [alerts] says. */
struct alert_settings {
    struct endpoint target;   /* of which only what a runner needs is set; it may have no hook */
    unsigned kinds;           /* a bit for each kind of problem that is told */
    int64_t remind_ms;        /* 0 for never */
    struct forward heartbeat; /* only its address, whose url may be NULL */
};

struct config {
    char *file, *folder;
    char **included;           /* the paths of the other files, as words */
    struct buffer warnings;    /* lines for `check` */
    struct protections hidden; /* from sandboxed hooks; empty if there is none */
    struct address listen, admin_listen;
    char *admin_token; /* NULL if none */
    char *state_dir;
    struct redis_location redis;
    char *redis_prefix;
    enum durability durability;
    int64_t memory_bytes, spool_bytes, upload_bytes;
    int64_t memory_asked_bytes; /* the setting, where memory_bytes had to be lower; or 0 */
    int64_t max_connections;
    int64_t request_timeout_ms, stop_timeout_ms;
    struct network *trusted_proxies;
    size_t trusted_proxy_count;
    enum log_level log_level;
    enum log_format log_format;
    struct alert_settings alerts;
    struct endpoint *endpoints;
    size_t endpoint_count;
    struct index by_name, by_path; /* a path leads to the first of its endpoints */
    struct sender **senders;       /* those of its sections, and the built-in ones that it uses */
    size_t sender_count;
    _Atomic unsigned references;
};

/* What a caller depends on beyond the file's own text; the rest is left out, and is no fault. An
 * operator's shell need not hold the secrets just to list events. */
enum config_needs {
    CONFIG_NEEDS_SECRETS = 1,
    CONFIG_NEEDS_HOOKS = 2,
    CONFIG_NEEDS_REDIS = 4,
    CONFIG_NEEDS_ADMIN = 8,
    CONFIG_NEEDS_ALERTS = 16,
    CONFIG_NEEDS_ALL = 31,
};

static inline bool config_has_private_redis(const struct config *config)
{
    return config->redis.address_count == 0;
}
#endif
