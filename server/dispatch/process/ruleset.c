/* Landlock can only allow. To hide something below a readable folder, we allow each of its
 * neighbours in place of the folder. A rule sticks to a file and not to its name, so the rules are
 * made for each start: older ones would miss a replaced program, or follow a file that has since
 * been renamed to a secret. What is hidden is worked out once, with the configuration. */
#include "dispatch/process/ruleset.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/landlock.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

/* Those below /etc and /usr are named again, in case they are links or hold a secret. */
static const char *const system_paths[] = {
    "/usr", "/usr/local", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/etc/ssl", "/etc/resolv.conf",
};
static const char *const system_facts[] = {
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/sys/devices/system/cpu",
};
static const char *const name_services[] = {"/run/systemd/resolve", "/run/nscd"};
static const char *const devices[] = {
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
};

struct builder {
    const struct sandbox *sandbox;
    int ruleset;
    int failure; /* an errno */
};

/* What is absent, or closed to us, is simply not allowed. */
static void note_failure(struct builder *builder)
{
    if (errno != ENOENT && errno != EACCES && errno != ENOTDIR && errno != ELOOP)
        builder->failure = errno;
}

/* A link needs no rule: what counts is where it leads. */
static int allow_at(struct builder *builder, int folder, const char *name,
                    enum landlock_access access, mode_t needed_mode)
{
    struct stat found;
    int fd = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC), result = 0;
    if (fd < 0 || fstat(fd, &found) < 0)
        result = -1;
    else if (!S_ISLNK(found.st_mode) && (found.st_mode & needed_mode) == needed_mode)
        result = landlock_allow(builder->ruleset, fd, S_ISDIR(found.st_mode), access);
    if (result < 0)
        note_failure(builder);
    file_close(fd);
    return result;
}

static int allow(struct builder *builder, const char *path, enum landlock_access access)
{
    return allow_at(builder, AT_FDCWD, path, access, 0);
}

/* In the system's folders, a neighbour of a secret counts only if everyone may read it. */
static void allow_all_but_hidden(struct builder *builder, const char *path,
                                 enum landlock_access access)
{
    const struct protections *hidden = builder->sandbox->hidden;
    bool is_system = access == LANDLOCK_READ;
    if (!protections_below(hidden, path)) {
        allow(builder, path, access);
        return;
    }
    if (!is_system && sandbox_may_list(builder->sandbox, path))
        allow(builder, path, LANDLOCK_LIST);
    DIR *folder = opendir(path);
    if (!folder) {
        note_failure(builder);
        return;
    }
    struct buffer child = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        buffer_clear(&child);
        buffer_format(&child, "%s/%s", path[1] ? path : "", entry->d_name);
        if (entry->d_type == DT_LNK || strcmp(entry->d_name, ".") == 0 ||
            strcmp(entry->d_name, "..") == 0 || protections_at(hidden, child.data))
            continue;
        if (protections_below(hidden, child.data))
            allow_all_but_hidden(builder, child.data, access);
        else
            allow_at(builder, dirfd(folder), entry->d_name, access, is_system ? S_IROTH : 0);
    }
    buffer_release(&child);
    closedir(folder);
}

static void allow_reading(struct builder *builder, const char *path, enum landlock_access access,
                          bool is_program)
{
    char *real = realpath(path, NULL);
    if (!real)
        note_failure(builder);
    else if (!sandbox_forbids(builder->sandbox, real, is_program))
        allow_all_but_hidden(builder, real, access);
    free(real);
}

/* The shipped hooks import forms.py from their own folder, which Python must list to find it. */
static void allow_forms_module(struct builder *builder, const char *program)
{
    char *real = realpath(program, NULL);
    if (!real)
        return;
    const char *folder = dirname(real);
    char *module = memory_format("%s/forms.py", folder);
    if (!sandbox_forbids(builder->sandbox, module, true) &&
        allow(builder, module, LANDLOCK_READ) == 0 && sandbox_may_list(builder->sandbox, folder))
        allow(builder, folder, LANDLOCK_LIST);
    free(module);
    free(real);
}

static void allow_system(struct builder *builder)
{
    for (size_t i = 0; i < COUNT_OF(system_paths); i++)
        allow_reading(builder, system_paths[i], LANDLOCK_READ, false);
    for (size_t i = 0; i < COUNT_OF(system_facts); i++)
        allow(builder, system_facts[i], LANDLOCK_READ);
    for (size_t i = 0; i < COUNT_OF(name_services); i++)
        allow_all_but_hidden(builder, name_services[i], LANDLOCK_CONNECT);
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        allow(builder, devices[i], LANDLOCK_DEVICE);
}

int ruleset_build(const struct sandbox *sandbox, const char *tmpdir, struct error *err)
{
    struct builder builder = {.sandbox = sandbox, .ruleset = landlock_new()};
    if (builder.ruleset < 0 || allow(&builder, sandbox->folder, LANDLOCK_WRITE) < 0 ||
        allow(&builder, tmpdir, LANDLOCK_WRITE) < 0) {
        builder.failure = errno;
    } else {
        allow_system(&builder);
        for (char **path = sandbox->programs; path && *path; path++) {
            allow_reading(&builder, *path, LANDLOCK_READ, true);
            allow_forms_module(&builder, *path);
        }
        for (char **path = sandbox->readable; path && *path; path++)
            allow_reading(&builder, *path, LANDLOCK_CONNECT, false);
    }
    if (!builder.failure)
        return builder.ruleset;
    file_close(builder.ruleset);
    errno = builder.failure;
    return error_errno(err, "cannot set up the sandbox %s", sandbox->folder);
}
