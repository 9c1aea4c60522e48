/* loading.h: a configuration while it is being read, for this folder alone. */
#ifndef CONFIG_READERS_LOADING_H
#define CONFIG_READERS_LOADING_H
#include "config/config.h"
#include "config/syntax/document.h"
#include "config/syntax/syntax.h"

/* The senders that one configuration uses, each made once. */
struct senders {
    struct sender **list;
    size_t count;
};

struct loading {
    unsigned needs;
    struct faults faults;
    struct document document;
    struct config *config;
    struct senders *senders;
    struct endpoint *endpoint; /* the one being read, or NULL */
    unsigned line;             /* of the setting being read */
};

/* Where a value that may be confidential comes from. */
enum source {
    FROM_TEXT,
    FROM_VARIABLE,
    FROM_FILE,
};

struct setting;
typedef int setting_fn(struct loading *loading, const struct setting *setting, const char *value,
                       struct error *err);

struct setting {
    const char *name; /* NULL ends a table */
    setting_fn *read;
    const char *preset; /* as a user would write it, or NULL */
    size_t offset;      /* of its field in struct config, or in struct endpoint */
    int64_t least, most;
    const char *choices; /* in the order of their enum */
    enum source source;
    enum value_syntax syntax;
    const char *group; /* of the settings in one group, a section may give only one */
    bool required, repeats, not_inherited, may_be_empty;
};

/* settings.c: read in this order, so a row may rely on those above it. */
extern const struct setting server_settings[], endpoint_settings[];

/* section.c: each takes NULL for a section that the file does not have. */
void section_check_names(struct loading *loading, const struct section *section);
void section_read(struct loading *loading, const struct setting *settings,
                  const struct section *section, const struct section *defaults);
/* Reports a fault on the line of that setting, or else on that of the section. */
void section_fault(struct loading *loading, const struct section *section, const char *setting,
                   const char *message);
void entry_fault(struct loading *loading, const struct section *section, const struct entry *entry,
                 const char *message);

/* values.c */
setting_fn read_duration, read_size, read_count, read_switch, read_choice, read_file_name,
    read_address, read_key_prefix, read_proxies, read_retry;
char *loading_path(const struct loading *loading, const char *path); /* the caller frees it */
char *path_within(const char *folder, const char *path);             /* the same */

/* secrets.c */
setting_fn read_secret, read_admin_token, read_redis;

/* senders.c */
setting_fn read_sender;
void senders_describe(struct loading *loading, const struct section *section);
void senders_release(struct senders *senders);

/* hook.c */
setting_fn read_hook, read_variable, read_variable_file;
void hook_inherit_environment(struct hook *hook);
void hook_release(struct hook *hook);

/* endpoint.c */
setting_fn read_path, read_events;
void endpoints_read(struct loading *loading);
void endpoint_release(struct endpoint *endpoint);
#endif
