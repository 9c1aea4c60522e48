/* sandbox.h: where a sandboxed hook may work, and what is hidden from it. */
#ifndef CONFIG_TYPES_SANDBOX_H
#define CONFIG_TYPES_SANDBOX_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum protection_kind {
    PROTECT_FILE,     /* a secret, a configuration or a socket */
    PROTECT_STATE,    /* state_dir */
    PROTECT_SANDBOX,  /* hidden from the hooks that do not run there */
    PROTECT_INCLUDED, /* the folder of an included file, hidden from the hooks of other folders */
    PROTECT_AROUND, /* the folder of a PROTECT_FILE, where its copies and successors tend to lie */
    PROTECT_RELIED, /* a program or a link that others rely on, and no hook may replace */
};

struct protection {
    char *path; /* with no link in it */
    enum protection_kind kind;
};

/* Starts zeroed. It must be sorted before a search. */
struct protections {
    struct protection *list;
    size_t count;
    uint64_t digest; /* of the sorted list */
};

void protections_add(struct protections *protections, const char *path, enum protection_kind kind);
void protections_sort(struct protections *protections);
void protections_release(struct protections *protections);

/* These return one of the protections at path, or of those below it, or NULL. */
const struct protection *protections_at(const struct protections *protections, const char *path);
const struct protection *protections_below(const struct protections *protections, const char *path);

struct sandbox {
    char *folder;     /* NULL if the hook has no sandbox; it has no link in it after loading */
    char *own_folder; /* the endpoint's, likewise */
    char **readable;  /* from sandbox_read */
    char **programs;  /* the hook's own program and script */
    const struct protections *hidden; /* the configuration's */
};

void sandbox_release(struct sandbox *sandbox);

/* What keeps the hook from reading path, or with is_program from running it; or else NULL. */
const struct protection *sandbox_forbids(const struct sandbox *sandbox, const char *path,
                                         bool is_program);
/* Whether it may learn the names of all that lies below a folder which it may read. */
bool sandbox_may_list(const struct sandbox *sandbox, const char *folder);

bool path_is_within(const char *path, const char *folder); /* or is that folder */
#endif
