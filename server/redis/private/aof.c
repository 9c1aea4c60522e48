#include "redis/private/aof.h"
#include "base/memory.h"
#include "os/log.h"
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

enum {
    CACHED_END_BYTES = 1 << 20,
    BLOCK_BYTES = 16 << 10,
};

static int is_increment(const struct dirent *file)
{
    return fnmatch("*.incr.aof", file->d_name, 0) == 0;
}

/* The one that Redis appends to, which holds commands alone; or -1. */
static int open_last_increment(const char *redis_folder, int mode)
{
    char *folder = memory_format("%s/appendonlydir", redis_folder);
    struct dirent **files = NULL;
    int count = scandir(folder, &files, is_increment, versionsort), fd = -1;
    if (count > 0) {
        char *path = memory_format("%s/%s", folder, files[count - 1]->d_name);
        fd = open(path, mode | O_CLOEXEC);
        free(path);
    }
    while (count > 0)
        free(files[--count]);
    free(files);
    free(folder);
    return fd;
}

void aof_drop_cache(const char *redis_folder)
{
    int fd = open_last_increment(redis_folder, O_RDONLY);
    if (fd < 0)
        return;
    off_t settled = lseek(fd, 0, SEEK_END) - CACHED_END_BYTES;
    if (settled > 0)
        posix_fadvise(fd, 0, settled, POSIX_FADV_DONTNEED);
    close(fd);
}

/* Redis writes redis.pid at each start, and removes it when it stops in good order. */
static bool machine_went_down_under_redis(const char *redis_folder)
{
    char *path = memory_format("%s/redis.pid", redis_folder);
    struct stat file;
    struct sysinfo machine;
    bool is_of_an_earlier_boot = stat(path, &file) == 0 && sysinfo(&machine) == 0 &&
                                 file.st_mtime < time(NULL) - machine.uptime;
    free(path);
    return is_of_an_earlier_boot;
}

static off_t end_without_zeros(int fd, off_t end)
{
    char block[BLOCK_BYTES];
    for (off_t left = 0; left == 0 && end > 0;) {
        left = MIN(end, BLOCK_BYTES);
        if (pread(fd, block, (size_t)left, end - left) != left)
            break;
        for (; left > 0 && block[left - 1] == '\0'; left--)
            end--;
    }
    return end;
}

/* Every command ends in a line feed, so no whole one is touched. Zeros in another file, or with no
 * power cut, stand for lost events: those must stop Redis, where someone will see it. */
void aof_trim_zeros(const char *redis_folder)
{
    int fd = machine_went_down_under_redis(redis_folder) ? open_last_increment(redis_folder, O_RDWR)
                                                         : -1;
    if (fd < 0)
        return;
    off_t bytes = lseek(fd, 0, SEEK_END), end = end_without_zeros(fd, bytes);
    if (end < bytes && ftruncate(fd, end) == 0)
        log_warn("redis.torn", LOG_NUMBER("bytes", bytes - end));
    close(fd);
}
