/* Every setting: its name, its default, its limits and who reads it. */
#include "config/settings.h"
#include <stddef.h>

#define SERVER(field) offsetof(struct config, field)
#define ENDPOINT(field) offsetof(struct endpoint, field)
#define MB (INT64_C(1) << 20)
#define DAY_MS INT64_C(86400000)

/* clang-format off */
const struct setting server_settings[] = {
    {"include", read_include, .repeats = true},
    {"listen", read_address, "127.0.0.1:8080", .offset = SERVER(listen)},
    {"state_dir", read_file_name, "state", .offset = SERVER(state_dir)},
    {"redis", read_redis, .source = FROM_TEXT, .group = "redis"},
    {"redis_env", read_redis, .source = FROM_VARIABLE, .group = "redis"},
    {"redis_file", read_redis, .source = FROM_FILE, .group = "redis"},
    {"redis_ca_file", read_file_name, .offset = SERVER(redis.ca_file)},
    {"redis_prefix", read_key_prefix, "webhook-receiver", .offset = SERVER(redis_prefix)},
    {"durability", read_choice, "strict", SERVER(durability), .choices = "strict relaxed"},
    {"memory", read_size, "1G", SERVER(memory_bytes), .least = MB},
    {"spool_size", read_size, "1G", .offset = SERVER(spool_bytes)},
    {"upload_memory", read_size, "128M", SERVER(upload_bytes), .least = 1024},
    {"max_connections", read_count, "4096", SERVER(max_connections), 1, .most = 1000000},
    {"request_timeout", read_duration, "30s", SERVER(request_timeout_ms), 1, .most = DAY_MS},
    {"stop_timeout", read_duration, "8s", SERVER(stop_timeout_ms), 0, .most = DAY_MS},
    {"trusted_proxies", read_proxies, .preset = "loopback"},
    {"admin_listen", read_address, .offset = SERVER(admin_listen)},
    {"admin_token_env", read_admin_token, .source = FROM_VARIABLE, .group = "token"},
    {"admin_token_file", read_admin_token, .source = FROM_FILE, .group = "token"},
    {"log_level", read_choice, "info", SERVER(log_level), .choices = "debug info warn error"},
    {"log_format", read_choice, "text", SERVER(log_format), .choices = "text json"},
    {0},
};

#define SHARED .shared = true
#define SECRET .repeats = true, .not_inherited = true, SHARED
#define VERIFY_TOKEN .group = "verify_token", .not_inherited = true, SHARED
#define TARGET .group = "hook", .delivers = true
#define FORWARD_SECRET .group = "forward_secret", .repeats = true
#define FORWARD_HEADER .group = "forward_header", .repeats = true

/* How to deliver: all that a runner needs to know. */
#define HOOK_SETTINGS(timeout) \
    {"env_file", read_variable_file, .repeats = true}, \
    {"env", read_variable, .syntax = SYNTAX_VARIABLE, .repeats = true}, \
    {"hook_mode", read_choice, "exec", ENDPOINT(hook.mode), .choices = "exec worker"}, \
    {"hook", read_hook, .syntax = SYNTAX_COMMAND, TARGET, .required = true}, \
    {"forward", read_forward, .source = FROM_TEXT, TARGET}, \
    {"forward_env", read_forward, .source = FROM_VARIABLE, TARGET}, \
    {"forward_file", read_forward, .source = FROM_FILE, TARGET}, \
    {"forward_secret", read_forward_secret, .source = FROM_TEXT, FORWARD_SECRET}, \
    {"forward_secret_env", read_forward_secret, .source = FROM_VARIABLE, FORWARD_SECRET}, \
    {"forward_secret_file", read_forward_secret, .source = FROM_FILE, FORWARD_SECRET}, \
    {"forward_header", read_forward_header, FORWARD_HEADER}, \
    {"forward_header_file", read_forward_header_file, FORWARD_HEADER}, \
    {"forward_ca_file", read_forward_ca_file, .offset = ENDPOINT(hook.forward.ca_file)}, \
    {"timeout", read_duration, timeout, ENDPOINT(hook.timeout_ms), .least = 1}

const struct setting endpoint_settings[] = {
    {"from", read_from, .not_inherited = true},
    {"path", read_path, .not_inherited = true, SHARED},
    {"sender", read_sender, .required = true, SHARED}, /* presets tolerance and dedup_ttl */
    {"optional", read_switch, "no", .offset = ENDPOINT(optional), SHARED},
    {"secret", read_secret, .source = FROM_TEXT, SECRET, .may_be_empty = true},
    {"secret_env", read_secret, .source = FROM_VARIABLE, SECRET},
    {"secret_file", read_secret, .source = FROM_FILE, SECRET},
    {"public_url", read_public_url, .not_inherited = true, SHARED},
    {"verify_token", read_verify_token, .source = FROM_TEXT, VERIFY_TOKEN},
    {"verify_token_env", read_verify_token, .source = FROM_VARIABLE, VERIFY_TOKEN},
    {"verify_token_file", read_verify_token, .source = FROM_FILE, VERIFY_TOKEN},
    {"tolerance", read_duration, .offset = ENDPOINT(verifier.tolerance_ms), .least = 1, SHARED},
    {"dedup_ttl", read_duration, .offset = ENDPOINT(dedup_ttl_ms), .least = 1, SHARED},
    /* Redis holds no value above 512 MB. */
    {"max_body", read_max_body, "25M", ENDPOINT(max_body_bytes), 1, .most = 500 * MB, SHARED},
    {"events", read_events, .preset = "*"},
    {"when", read_condition, .syntax = SYNTAX_SOURCES, .repeats = true},
    {"key", read_key, .syntax = SYNTAX_SOURCES},
    {"input", read_input, "body", ENDPOINT(input), .choices = "body form"},
    {"sandbox", read_sandbox, .repeats = false}, /* before env and hook, which it changes */
    {"sandbox_read", read_sandbox_read, .repeats = true},
    HOOK_SETTINGS("5m"),
    {"pass", read_pass, .syntax = SYNTAX_SOURCES, .repeats = true},
    {"retry", read_retry, .preset = "10s 1m 5m 30m 1h*168"},
    {"concurrency", read_count, "1", ENDPOINT(concurrency), 1, .most = 10000},
    {"order", read_choice, "arrival", ENDPOINT(order), .choices = "arrival strict"},
    {"coalesce", read_switch, "no", .offset = ENDPOINT(coalesce)},
    {"debounce", read_duration, "0", ENDPOINT(debounce_ms), .most = 30 * DAY_MS},
    {"rate", read_rate, .preset = "none"},
    {"history", read_duration, "7d", .offset = ENDPOINT(history_ms)},
    {"history_size", read_size, "64M", .offset = ENDPOINT(history_bytes)},
    {"rejected", read_duration, "7d", .offset = ENDPOINT(rejected_ms)},
    {"rejected_size", read_size, "64M", .offset = ENDPOINT(rejected_bytes)},
    {"stuck_after", read_duration, "15m", ENDPOINT(stuck_after_ms), .least = 1},
    {"expect_every", read_duration, .offset = ENDPOINT(expect_every_ms)},
    {0},
};

const struct setting alert_settings[] = {
    HOOK_SETTINGS("30s"),
    {"retry", read_retry, .preset = "2s 5s 15s 1m"},
    {"problems", read_problem_kinds, .preset = "*"},
    {"remind", read_remind, .preset = "1d"},
    {"heartbeat", read_heartbeat, .source = FROM_TEXT, .group = "heartbeat"},
    {"heartbeat_env", read_heartbeat, .source = FROM_VARIABLE, .group = "heartbeat"},
    {"heartbeat_file", read_heartbeat, .source = FROM_FILE, .group = "heartbeat"},
    {0},
};
/* clang-format on */
