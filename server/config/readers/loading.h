/* loading.h: a configuration while it is being read, and the form of a setting. */
#ifndef CONFIG_READERS_LOADING_H
#define CONFIG_READERS_LOADING_H
#include "config/syntax/document.h"
#include "config/syntax/syntax.h"
#include "config/types/server.h"

struct loading {
    unsigned needs;
    const char *needed_hook;   /* the one endpoint whose hook is needed, or NULL */
    const char *other_command; /* to run in place of that hook, or NULL */
    struct faults faults, warnings;
    struct document document;
    struct config *config;
    struct index senders;          /* by name, so that each is made once */
    struct endpoint *endpoint;     /* the one being read, or NULL */
    const struct setting *setting; /* the one being read */
    struct place place;            /* where it stands */
    struct index files_read;       /* by their identities, so that each is read once */
    char **file_identities;
    struct protections relied; /* what no sandbox may contain, though it is not hidden */
};

/* Where a value that may be confidential comes from. */
enum value_source {
    FROM_TEXT,
    FROM_VARIABLE,
    FROM_FILE,
};

typedef int setting_fn(struct loading *loading, const char *value, struct error *err);

struct setting {
    const char *name; /* NULL ends a table */
    setting_fn *read;
    const char *preset; /* as a user would write it, or NULL */
    size_t offset;      /* of its field in struct config, or in struct endpoint */
    int64_t least, most;
    const char *choices; /* in the order of their enum */
    enum value_source source;
    enum value_syntax syntax;
    const char *group; /* of the settings in one group, a section may give only one */
    bool required;     /* it, or another of its group */
    bool repeats, not_inherited, may_be_empty;
    bool shared;   /* an endpoint with `from` has its source's */
    bool delivers; /* it says where events go, which a source neither needs nor inherits */
};

/* Reports a fault on the line of that setting, or else on that of the section. */
void section_fault(struct loading *loading, const struct section *section, const char *setting,
                   const char *format, ...) __attribute__((format(printf, 4, 5)));
void entry_fault(struct loading *loading, const struct section *section, const struct entry *entry,
                 const char *message);
/* Reports a fault in a file that the setting being read names. */
void file_line_fault(struct loading *loading, const char *path, unsigned line, const char *message);

/* Both return an absolute path, which the caller frees. The second starts at the file that holds
 * the setting. */
char *path_within(const char *folder, const char *path);
char *loading_path(const struct loading *loading, const char *path);
#endif
