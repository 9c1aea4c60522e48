/* Two locks say all there is to know, and no crash leaves them stale: the server itself holds
 * server.lock, as its standard input, and each user shares users.lock. */
#include "redis/private/private_redis.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/spawn.h"
#include "os/state_dir.h"
#include "redis/private/aof.h"
#include "redis/protocol/connection.h"
#include "redis/protocol/transport.h"
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOG_MAX_BYTES = 1 << 20,
    STOP_WAIT_MS = 1500,
    STOP_POLL_MS = 2,
};

struct private_redis {
    char *folder;
    int folder_fd, users_fd;
};

static void release(struct private_redis *redis)
{
    if (redis->users_fd >= 0)
        close(redis->users_fd);
    if (redis->folder_fd >= 0)
        close(redis->folder_fd);
    free(redis->folder);
    free(redis);
}

struct private_redis *private_redis_join(const char *state_dir, struct error *err)
{
    struct private_redis *redis = memory_zeroed(sizeof *redis);
    *redis = (struct private_redis){memory_format("%s/redis", state_dir), -1, -1};
    if (file_make_folder(redis->folder, err) == 0) {
        redis->folder_fd = open(redis->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        redis->users_fd =
            openat(redis->folder_fd, "users.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (redis->users_fd >= 0 && flock(redis->users_fd, LOCK_SH) == 0)
            return redis;
        error_errno(err, "cannot use %s", redis->folder);
    }
    release(redis);
    return NULL;
}

/* Returns the descriptor that holds the lock, or -1 while a server runs. */
static int take_server_lock(const struct private_redis *redis)
{
    int fd = openat(redis->folder_fd, "server.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static int open_log(const struct private_redis *redis)
{
    struct stat log;
    bool is_long =
        fstatat(redis->folder_fd, "redis.log", &log, 0) == 0 && log.st_size > LOG_MAX_BYTES;
    return openat(redis->folder_fd, "redis.log",
                  O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (is_long ? O_TRUNC : 0), 0600);
}

/* A server that was killed while rewriting leaves its half-written copy behind for good. Its child
 * holds the lock too, so nobody writes these now. */
static void remove_temporary_files(const struct private_redis *redis)
{
    DIR *folder = opendir(redis->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, "temp-", strlen("temp-")) == 0)
            unlinkat(redis->folder_fd, entry->d_name, 0);
    closedir(folder);
}

static int start_server(const struct private_redis *redis, int lock_fd, int64_t memory_bytes,
                        bool *refused, struct error *err)
{
    const char *search_path = getenv("PATH");
    char *program = spawn_find("redis-server", search_path ? search_path : "/usr/bin");
    if (!program) {
        *refused = true;
        return error_set(err, "redis-server is not on PATH: install it, or set redis to a server");
    }
    char *memory = memory_format("%lld", (long long)memory_bytes);
    // clang-format off
    char *argv[] = {
        program,
        "--port", "0", "--unixsocket", "redis.sock", "--unixsocketperm", "700",
        "--pidfile", "redis.pid", "--loglevel", "warning",
        "--appendonly", "yes", "--appendfsync", "always", "--save", "",
        "--auto-aof-rewrite-percentage", "0", /* maintenance.c knows better when */
        "--rdbcompression", "no",             /* cheaper, and a grep can confirm an erasure */
        "--maxmemory", memory, "--maxmemory-policy", "noeviction",
        NULL,
    };
    // clang-format on
    int log_fd = open_log(redis);
    pid_t server = spawn(&(struct spawn){.program = program,
                                         .argv = argv,
                                         .environment = (char *[]){NULL},
                                         .folder = redis->folder,
                                         .input = lock_fd,
                                         .output = log_fd,
                                         .errors = log_fd,
                                         .outlives_us = true},
                         err);
    if (log_fd >= 0)
        close(log_fd);
    free(memory);
    free(program);
    return server < 0 ? -1 : 0;
}

static BIO *open_socket(const struct private_redis *redis, struct error *err)
{
    struct sockaddr_un address = state_dir_socket(redis->folder_fd, "redis.sock");
    return transport_open_socket(&address, err);
}

BIO *private_redis_connect(struct private_redis *redis, int64_t memory_bytes, bool *refused,
                           struct error *err)
{
    BIO *stream = open_socket(redis, err);
    if (stream)
        return stream;
    error_set(err, "not running yet; if that lasts, see %s/redis.log", redis->folder);
    int lock_fd = take_server_lock(redis);
    if (lock_fd >= 0) {
        remove_temporary_files(redis);
        aof_trim_zeros(redis->folder);
        start_server(redis, lock_fd, memory_bytes, refused, err);
        close(lock_fd);
    }
    return NULL;
}

/* All that it acknowledged is on disk, so a server that is slow to go is left to it. */
static void stop_server(const struct private_redis *redis)
{
    struct error ignored;
    int64_t deadline_ms = clock_steady_ms() + STOP_WAIT_MS;
    int lock_fd;
    while ((lock_fd = take_server_lock(redis)) < 0 && clock_steady_ms() < deadline_ms) {
        BIO *stream = open_socket(redis, &ignored);
        if (stream) {
            struct connection *connection = connection_new(stream, deadline_ms - clock_steady_ms());
            struct command shutdown = command_of("SHUTDOWN", "NOSAVE");
            freeReplyObject(connection_call(connection, &shutdown, &ignored));
            connection_free(connection);
        }
        clock_sleep_ms(STOP_POLL_MS);
    }
    if (lock_fd >= 0)
        close(lock_fd);
}

void private_redis_leave(struct private_redis *redis)
{
    if (!redis)
        return;
    /* Letting go first means that, of two who leave at once, one is sure to be the last. */
    flock(redis->users_fd, LOCK_UN);
    if (flock(redis->users_fd, LOCK_EX | LOCK_NB) == 0)
        stop_server(redis);
    release(redis);
}
