#include "cli/common/staged_file.h"
#include "base/memory.h"
#include "os/file.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Keeps the file if a byte arrives on verdict_fd, and else removes it. Exits with an errno or 0. */
static _Noreturn void run_namer(int verdict_fd, const char *staging, char *path)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (read(verdict_fd, &(char){0}, 1) != 1)
        _exit(unlink(staging) < 0 ? errno : 0);
    if (rename(staging, path) < 0) {
        int cause = errno;
        unlink(staging);
        _exit(cause);
    }
    _exit(file_sync_folder(dirname(path), &(struct error){0}) < 0 ? EIO : 0);
}

static int start_namer(struct staged_file *file, const char *staging, char *path)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    file->namer = fork();
    if (file->namer == 0) {
        close(ends[1]);
        run_namer(ends[0], staging, path);
    }
    close(ends[0]);
    file->verdict_fd = ends[1];
    if (file->namer < 0)
        close(ends[1]);
    return file->namer < 0 ? -1 : 0;
}

static int open_staged(struct staged_file *file, const char *typed)
{
    char *path = realpath(typed, NULL); /* a link stays a link */
    if (!path)
        path = memory_copy_text(typed);
    char *staging = memory_format("%s.partial-XXXXXX", path);
    int fd = mkostemp(staging, O_CLOEXEC);
    if (fd >= 0 && start_namer(file, staging, path) < 0) {
        unlink(staging);
        close(fd);
        fd = -1;
    }
    free(staging);
    free(path);
    return fd;
}

int staged_file_open(struct staged_file *file, const char *path, struct error *err)
{
    struct stat found;
    int fd;
    *file = (struct staged_file){0};
    if (strcmp(path, "-") == 0)
        fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (stat(path, &found) == 0 && !S_ISREG(found.st_mode))
        fd = open(path, O_WRONLY | O_CLOEXEC);
    else
        fd = open_staged(file, path);
    if (fd < 0)
        return error_errno(err, "cannot write %s", path);
    file->stream = memory_checked(fdopen(fd, "w"));
    return 0;
}

static int hear_from_namer(const struct staged_file *file, bool keep)
{
    int status = 0;
    bool is_told = !keep || write(file->verdict_fd, "", 1) == 1;
    close(file->verdict_fd);
    while (waitpid(file->namer, &status, 0) < 0 && errno == EINTR)
        continue;
    errno = is_told && WIFEXITED(status) ? WEXITSTATUS(status) : ECHILD;
    return errno ? -1 : 0;
}

int staged_file_close(struct staged_file *file, bool keep, struct error *err)
{
    int result = 0;
    if (keep && (fflush(file->stream) != 0 || (file->namer && fsync(fileno(file->stream)) < 0)))
        result = error_errno(err, "cannot write the file");
    fclose(file->stream);
    if (file->namer && hear_from_namer(file, keep && result == 0) < 0 && keep && result == 0)
        result = error_errno(err, "cannot put the file in place");
    return result;
}
