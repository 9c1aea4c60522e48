/* `sandbox` and `sandbox_read`, and the list of all that is hidden from sandboxed hooks. */
#include "base/memory.h"
#include "base/words.h"
#include "config/readers/readers.h"
#include "os/landlock.h"
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40 /* as in the kernel */
};

/* The path is kept even where hooks are not needed, since `events run` must hide the others. */
static int check_path(const struct loading *loading, const char *value, const char *path,
                      struct error *err)
{
    if (*value == '~' || *value == '$')
        return error_set(err, "%c is not expanded here; write the path out", *value);
    if (loading->needs & CONFIG_NEEDS_HOOKS && access(path, F_OK) < 0)
        return error_errno(err, "cannot use %s", path);
    return 0;
}

int read_sandbox(struct loading *loading, const char *value, struct error *err)
{
    char *path = loading->endpoint->hook.sandbox.folder = loading_path(loading, value);
    struct stat found;
    /* Tools such as git and npm fail where they may not read their home folder. */
    hook_forget_home(&loading->endpoint->hook);
    if (loading->needs & CONFIG_NEEDS_HOOKS && landlock_check(err) < 0)
        return -1;
    if (loading->needs & CONFIG_NEEDS_HOOKS && stat(path, &found) == 0 && !S_ISDIR(found.st_mode))
        return error_set(err, "%s is not a folder", path);
    return check_path(loading, value, path, err);
}

int read_sandbox_read(struct loading *loading, const char *value, struct error *err)
{
    char *path = loading_path(loading, value);
    words_add(&loading->endpoint->hook.sandbox.readable, path);
    return check_path(loading, value, path, err);
}

/* Like realpath, but the end of the path need not exist yet, and it lists the links on the way. */
static char *follow_links(const char *path, char ***links)
{
    char *done = memory_copy_text(""), *todo = memory_copy_text(path), target[PATH_MAX];
    for (char *rest = todo, *name; (name = strsep(&rest, "/"));) {
        if (strcmp(name, "..") == 0 && *done)
            *strrchr(done, '/') = '\0';
        if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        char *next = memory_format("%s/%s", done, name);
        ssize_t bytes =
            words_count(*links) < MOST_LINKS ? readlink(next, target, sizeof target) : -1;
        if (bytes <= 0) {
            free(done);
            done = next;
            continue;
        }
        words_add(links, next);
        if (*target == '/')
            *done = '\0';
        rest = memory_format("%.*s/%s", (int)bytes, target, rest ? rest : "");
        free(todo);
        todo = rest;
    }
    free(todo);
    char *whole = memory_copy_text(*done ? done : "/");
    free(done);
    return whole;
}

/* A hook that could replace a link on the way would choose where the path leads. */
static char *resolve(struct loading *loading, const char *path)
{
    char **links = NULL;
    char *real = follow_links(path, &links);
    for (char **link = links; link && *link; link++)
        protections_add(&loading->relied, *link, PROTECT_RELIED);
    words_free(links);
    return real;
}

static void hide(struct loading *loading, const char *path, enum protection_kind kind)
{
    char *real = resolve(loading, path);
    protections_add(&loading->config->hidden, real, kind);
    free(real);
}

static char *parent_of(const char *path)
{
    return memory_format("%.*s", (int)(strrchr(path, '/') - path), path);
}

static void hide_file(struct loading *loading, const char *path)
{
    if (!path)
        return;
    char *real = resolve(loading, path), *parents[] = {parent_of(path), parent_of(real)};
    protections_add(&loading->config->hidden, real, PROTECT_FILE);
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        hide(loading, parents[i], PROTECT_AROUND);
        free(parents[i]);
    }
    free(real);
}

/* By the settings' names, so that it covers files which this role does not read, or which do not
 * exist yet. */
static void hide_named_files(struct loading *loading, const struct section *section)
{
    for (size_t i = 0; i < section->entry_count; i++) {
        const struct entry *entry = &section->entries[i];
        if (fnmatch("*_file", entry->name, 0) != 0 || fnmatch("*_ca_file", entry->name, 0) == 0)
            continue;
        char *value = syntax_value(entry->written, SYNTAX_PLAIN, &(struct error){0});
        char *path = value ? path_within(entry->place.file->folder, value) : NULL;
        hide_file(loading, path);
        free(path);
        free(value);
    }
}

static void hide_what_is_ours(struct loading *loading)
{
    const struct config *config = loading->config;
    hide(loading, config->state_dir, PROTECT_STATE);
    hide_file(loading, config->file);
    hide_file(loading, config->admin_listen.unix_path);
    for (size_t i = 0; i < config->redis.address_count; i++)
        hide_file(loading, config->redis.addresses[i].unix_path);
    for (size_t i = 0; i < loading->document.section_count; i++)
        hide_named_files(loading, loading->document.sections[i]);
    for (char **file = config->included; file && *file; file++) {
        char *folder = parent_of(*file);
        hide_file(loading, *file);
        hide(loading, folder, PROTECT_INCLUDED);
        free(folder);
    }
}

/* Drops the paths that lead through the hook's own sandbox, where it could point them anywhere. */
static void keep_fixed_paths(struct loading *loading, char **paths, const char *own_sandbox)
{
    char **kept = paths;
    for (char **path = paths; path && *path; path++) {
        char **steps = NULL, *real = follow_links(*path, &steps);
        words_add(&steps, real);
        char **step = steps;
        for (; *step && !(own_sandbox && path_is_within(*step, own_sandbox)); step++)
            protections_add(&loading->relied, *step, PROTECT_RELIED);
        if (*step)
            free(*path);
        else
            *kept++ = *path;
        words_free(steps);
    }
    if (kept)
        *kept = NULL;
}

static void settle_paths(struct loading *loading, struct endpoint *endpoint)
{
    struct sandbox *sandbox = &endpoint->hook.sandbox;
    char *written = sandbox->folder;
    if (written) {
        sandbox->folder = resolve(loading, written);
        sandbox->own_folder = resolve(loading, endpoint->folder);
        sandbox->hidden = &loading->config->hidden;
        protections_add(&loading->config->hidden, sandbox->folder, PROTECT_SANDBOX);
        keep_fixed_paths(loading, sandbox->readable, sandbox->folder);
        free(written);
    }
    keep_fixed_paths(loading, sandbox->programs, sandbox->folder);
}

static void report(struct loading *loading, const struct section *section, const char *setting,
                   const char *path, const char *relation, const struct protection *protection)
{
    static const char *const descriptions[] = {
        [PROTECT_FILE] = "a file of the receiver's that is hidden from hooks",
        [PROTECT_STATE] = "the receiver's state_dir",
        [PROTECT_SANDBOX] = "the sandbox of another endpoint",
        [PROTECT_INCLUDED] = "the folder of an included file",
        [PROTECT_AROUND] = "the folder of a secret or a configuration",
        [PROTECT_RELIED] = "which another endpoint or the receiver relies on",
    };
    if (!protection)
        return;
    const struct section *giver = section;
    while (!section_entry(giver, setting) && giver->defaults)
        giver = giver->defaults;
    const struct entry *entry = section_entry(giver, setting);
    faults_add(&loading->faults, entry ? entry->place : section->place, "[%s] %s: %s %s %s, %s",
               section->title, setting, path, relation, protection->path,
               descriptions[protection->kind]);
}

static void check_reading(struct loading *loading, const struct section *section,
                          const struct sandbox *sandbox, bool of_programs)
{
    for (char **path = of_programs ? sandbox->programs : sandbox->readable; path && *path; path++) {
        char *real = realpath(*path, NULL);
        if (real)
            report(loading, section, of_programs ? "hook" : "sandbox_read", *path, "lies in",
                   sandbox_forbids(sandbox, real, of_programs));
        free(real);
    }
}

static bool runs_in_sandbox(const struct endpoint *endpoint)
{
    return endpoint->hook.sandbox.folder && endpoint->hook.program;
}

static void check_sandbox(struct loading *loading, const struct endpoint *endpoint)
{
    const struct sandbox *sandbox = &endpoint->hook.sandbox;
    const struct section *section =
        document_section(&loading->document, SECTION_ENDPOINT, endpoint->name);
    if (!sandbox->folder && section_entry(section, "sandbox_read"))
        section_fault(loading, section, "sandbox_read", "sandbox_read needs a sandbox");
    if (!runs_in_sandbox(endpoint))
        return;
    const struct protection *inside = protections_below(sandbox->hidden, sandbox->folder);
    report(loading, section, "sandbox", sandbox->folder, "contains",
           inside ? inside : protections_below(&loading->relied, sandbox->folder));
    report(loading, section, "sandbox", sandbox->folder, "lies in",
           sandbox_forbids(sandbox, sandbox->folder, false));
    check_reading(loading, section, sandbox, false);
    check_reading(loading, section, sandbox, true);
}

void check_sandboxes(struct loading *loading)
{
    struct config *config = loading->config;
    bool is_used = false;
    for (size_t i = 0; i < config->endpoint_count; i++)
        is_used |= runs_in_sandbox(&config->endpoints[i]);
    if (is_used && !config->state_dir)
        return;
    if (is_used) {
        hide_what_is_ours(loading);
        for (size_t i = 0; i < config->endpoint_count; i++)
            settle_paths(loading, &config->endpoints[i]);
        settle_paths(loading, &config->alerts.target);
        protections_sort(&config->hidden);
        protections_sort(&loading->relied);
    }
    for (size_t i = 0; i < config->endpoint_count; i++)
        check_sandbox(loading, &config->endpoints[i]);
    protections_release(&loading->relied);
}
