/* readers.h: each group of settings has a file here. A read function takes one value. A check
 * function runs after the whole section has been read, for rules that span several settings. */
#ifndef CONFIG_READERS_READERS_H
#define CONFIG_READERS_READERS_H
#include "config/readers/loading.h"

typedef void check_fn(struct loading *loading, const struct section *section);

/* values.c */
setting_fn read_duration, read_size, read_count, read_switch, read_choice, read_file_name,
    read_address, read_key_prefix, read_retry, read_rate;

/* server.c */
setting_fn read_proxies;
check_fn check_listeners, check_ca_file, check_upload_memory;

/* route.c */
setting_fn read_path, read_from;
check_fn check_route;

/* choice.c */
setting_fn read_events, read_condition, read_key, read_input;
check_fn check_choice;
void choice_prepare(struct config *config); /* once all endpoints are read, with no fault */

/* include.c */
setting_fn read_include;
bool include_is_new(struct loading *loading, const char *path); /* the first time for each file */

/* secrets.c */
setting_fn read_secret, read_verify_token, read_admin_token, read_redis;
check_fn check_secrets;

struct confidential {
    struct buffer held;
    const char *text; /* what is held, trimmed */
    bool absent;      /* not there yet, as opposed to there and unusable */
    char *origin;     /* for messages */
};

typedef int confidential_fn(struct loading *loading, const struct confidential *found,
                            struct error *err);
/* Fetches the value from where its setting says, hands it to use, and wipes it. */
int read_confidential(struct loading *loading, const char *value, bool optional,
                      confidential_fn *use, struct error *err);

/* senders.c */
setting_fn read_sender, read_public_url, read_max_body;
check_fn check_dedup_ttl, check_public_url;
void senders_describe(struct loading *loading, const struct section *section);

/* hook.c */
setting_fn read_hook, read_variable, read_variable_file;
check_fn hook_replace; /* with other_command, where the hook is needed */
void hook_inherit_environment(struct hook *hook);
void hook_forget_home(struct hook *hook);

/* forward.c */
setting_fn read_forward, read_forward_secret, read_forward_header, read_forward_header_file,
    read_forward_ca_file;
check_fn check_forward;
int forward_set_address(struct forward *forward, const struct confidential *found,
                        struct error *err);
bool forward_sets_header(const char *name);

/* alerts.c */
setting_fn read_problem_kinds, read_remind, read_heartbeat;
check_fn check_alerts;

/* pass.c */
setting_fn read_pass;

/* sandbox.c */
setting_fn read_sandbox, read_sandbox_read;
void check_sandboxes(struct loading *loading); /* once every hook is read */

/* program.c: finds name as a shell in folder would, and returns its path, which the caller frees.
 */
char *program_find(const char *name, const char *folder, const char *search_path,
                   struct error *err);
#endif
