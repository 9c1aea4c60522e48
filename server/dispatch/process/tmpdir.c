#include "dispatch/process/tmpdir.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/log.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_DEPTH = 32 /* each level holds a descriptor */
};

char *tmpdir_make(const char *parent, struct error *err)
{
    char *path = memory_format("%s/hook-XXXXXX", parent);
    if (file_make_folder(parent, err) == 0 && mkdtemp(path))
        return path;
    error_errno(err, "cannot make a TMPDIR for the hook in %s", parent);
    free(path);
    return NULL;
}

static int remove_at(int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
        return 0;
    if (errno == ENOTDIR)
        return unlinkat(parent, name, 0);
    if (depth == MOST_DEPTH)
        return -1;
    if (faccessat(parent, name, R_OK | W_OK | X_OK, 0) < 0 &&
        fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        file_close(fd);
        return -1;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_at(fd, entry->d_name, depth + 1);
    closedir(folder);
    return unlinkat(parent, name, AT_REMOVEDIR);
}

void tmpdir_remove(const char *path)
{
    if (remove_at(AT_FDCWD, path, 0) < 0)
        log_warn("hook.tmpdir_left", LOG_TEXT("path", path), LOG_TEXT("cause", strerror(errno)));
}
