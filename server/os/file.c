#include "os/file.h"
#include "base/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 << 10
};

int file_write_all(int fd, struct slice bytes)
{
    for (size_t done = 0; done < bytes.bytes;) {
        ssize_t written = write(fd, bytes.data + done, bytes.bytes - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return -1;
    }
    return 0;
}

int file_read_all(int fd, struct buffer *out, size_t max_bytes)
{
    while (out->bytes <= max_bytes) {
        ssize_t got = read(fd, buffer_reserve(out, READ_BYTES), READ_BYTES);
        if (got == 0)
            return 0;
        if (got > 0)
            buffer_commit(out, (size_t)got);
        else if (errno != EINTR)
            return -1;
    }
    errno = EFBIG;
    return -1;
}

int file_read(const char *path, struct buffer *out, size_t max_bytes, struct error *err)
{
    int result = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || file_read_all(fd, out, max_bytes) < 0)
        result = error_errno(err, "cannot read %s", path);
    if (fd >= 0)
        close(fd);
    return result;
}

FILE *file_open_nameless(const char *folder, struct error *err)
{
    if (access(folder, F_OK) < 0)
        folder = P_tmpdir;
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        error_errno(err, "cannot keep a temporary file in %s", folder);
    return fd < 0 ? NULL : memory_checked(fdopen(fd, "w+"));
}

void file_close(int fd)
{
    if (fd >= 0)
        close(fd);
}

bool file_is_at(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

int file_replace(const char *path, struct slice content, struct error *err)
{
    char *staged = memory_format("%s.new", path);
    int fd = open(staged, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int result =
        fd < 0 || file_write_all(fd, content) < 0 || fsync(fd) < 0 || rename(staged, path) < 0
            ? error_errno(err, "cannot write %s", path)
            : file_sync_folder(dirname(staged), err);
    file_close(fd);
    free(staged);
    return result;
}

int file_sync_folder(const char *path, struct error *err)
{
    int result = 0;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || fsync(fd) < 0)
        result = error_errno(err, "cannot sync %s", path);
    if (fd >= 0)
        close(fd);
    return result;
}

int file_make_folder(const char *path, struct error *err)
{
    struct stat found;
    if (stat(path, &found) == 0)
        return S_ISDIR(found.st_mode) ? 0 : error_set(err, "%s is not a folder", path);
    if (errno != ENOENT)
        return error_errno(err, "cannot use %s", path);

    char *copy = memory_copy_text(path);
    const char *parent = dirname(copy);
    int result = file_make_folder(parent, err);
    if (result == 0 && mkdir(path, 0700) < 0 && errno != EEXIST)
        result = error_errno(err, "cannot create %s", path);
    if (result == 0)
        result = file_sync_folder(parent, err);
    free(copy);
    return result;
}
