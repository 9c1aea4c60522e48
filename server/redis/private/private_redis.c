/* Two locks say all there is to know, and no crash leaves them stale: the server itself holds
 * server.lock, as its standard input, and each user shares users.lock. */
#include "redis/private/private_redis.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/damage.h"
#include "os/file.h"
#include "os/state_dir.h"
#include "redis/aof/aof.h"
#include "redis/private/redis_server.h"
#include "redis/protocol/transport.h"
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STOP_WAIT_MS = 1500,
    STOP_POLL_MS = 2,
    HOPELESS_STARTS = 3,
};

struct private_redis {
    char *state_dir, *folder, *users_path;
    bool is_receiver;
    int folder_fd, users_fd;

    unsigned starts;      /* since we were last connected */
    struct error failure; /* why the last of them failed, if we know */
    uint64_t damaged_stamp;

    pid_t server; /* the one that we last connected to; 0 if we cannot see its id */
    bool has_connected;
    char *written_path; /* the file that it appends to, or NULL if we have not looked */
    struct stat written;
};

static int enter_folder(struct private_redis *redis, struct error *err)
{
    file_close(redis->users_fd);
    file_close(redis->folder_fd);
    redis->users_fd = redis->folder_fd = -1;
    if (file_make_folder(redis->folder, err) < 0)
        return -1;
    redis->folder_fd = open(redis->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    redis->users_fd = openat(redis->folder_fd, "users.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (redis->users_fd < 0 || flock(redis->users_fd, LOCK_SH) < 0)
        return error_errno(err, "cannot use %s", redis->folder);
    return 0;
}

static void release(struct private_redis *redis)
{
    file_close(redis->users_fd);
    file_close(redis->folder_fd);
    free(redis->written_path);
    free(redis->users_path);
    free(redis->folder);
    free(redis->state_dir);
    free(redis);
}

struct private_redis *private_redis_join(const char *state_dir, bool is_receiver, struct error *err)
{
    struct private_redis *redis = memory_zeroed(sizeof *redis);
    *redis = (struct private_redis){.state_dir = memory_copy_text(state_dir),
                                    .folder = memory_format("%s/redis", state_dir),
                                    .users_path = memory_format("%s/redis/users.lock", state_dir),
                                    .is_receiver = is_receiver,
                                    .folder_fd = -1,
                                    .users_fd = -1};
    if (enter_folder(redis, err) == 0)
        return redis;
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

static void report_damage(struct private_redis *redis, const char *what, const char *advice)
{
    error_set(&redis->failure, "%s. %s", what, advice);
    log_error("redis.damaged", LOG_TEXT("cause", redis->failure.message));
    char *text = memory_format("The private Redis: %s.", redis->failure.message);
    damage_record(redis->state_dir, NULL, text);
    free(text);
}

/* Damaged files are read again only once they have changed. */
static int prepare_files(struct private_redis *redis, struct private_start *start)
{
    uint64_t stamp = aof_stamp(redis->folder);
    start->is_damaged = stamp == redis->damaged_stamp;
    if (start->is_damaged)
        return -1;
    struct error found;
    switch (aof_prepare(redis->folder, start->acknowledged, &found)) {
    case AOF_SOUND:
        return 0;
    case AOF_SHORTENED:
        report_damage(redis, found.message,
                      "Restore a backup with --merge to get back what it has");
        redis->failure = (struct error){0};
        return 0;
    case AOF_DAMAGED:
        report_damage(redis, found.message,
                      "The files are kept as they are. Stop the receiver, and run "
                      "webhook-receiver repair");
        start->is_damaged = true;
        redis->damaged_stamp = stamp;
        break;
    case AOF_UNREADABLE:
        redis->failure = found;
        break;
    }
    return -1;
}

static void start_if_missing(struct private_redis *redis, struct private_start *start)
{
    int lock_fd = take_server_lock(redis);
    if (lock_fd < 0)
        return;
    if (redis->starts && !redis->damaged_stamp)
        redis_server_last_words(redis->folder, &redis->failure);
    if (prepare_files(redis, start) == 0 &&
        redis_server_start(redis->folder, lock_fd, start->memory_bytes, &start->refused,
                           &redis->failure) == 0) {
        redis->damaged_stamp = 0;
        start->is_damaged = ++redis->starts > HOPELESS_STARTS;
    }
    close(lock_fd);
}

enum guard {
    GUARD_UNKNOWN, /* the server did not answer */
    GUARD_OURS,
    GUARD_NONE,
    GUARD_FOREIGN,
};

static enum guard log_in(const struct private_redis *redis, struct connection *connection,
                         struct error *err)
{
    char *password = redis_server_password(redis->folder);
    struct command auth = command_of("AUTH", password ? password : "none");
    free(password);
    redisReply *reply = connection_call(connection, &auth, err);
    enum guard guard = !reply                                       ? GUARD_UNKNOWN
                       : !reply_is_error(reply, "")                 ? GUARD_OURS
                       : reply_is_error(reply, "WRONGPASS")         ? GUARD_FOREIGN
                       : strstr(reply->str, "without any password") ? GUARD_NONE
                                                                    : GUARD_UNKNOWN;
    if (reply && reply_is_error(reply, ""))
        error_set(err, "it does not take the password in %s: %s", redis->folder, reply->str);
    freeReplyObject(reply);
    return guard;
}

static struct connection *open_connection(const struct private_redis *redis, int64_t timeout_ms,
                                          pid_t *server)
{
    struct sockaddr_un address = state_dir_socket(redis->folder_fd, "redis.sock");
    BIO *stream = transport_open_socket(&address, &(struct error){0});
    if (!stream)
        return NULL;
    struct ucred peer = {0};
    getsockopt((int)BIO_get_fd(stream, NULL), SOL_SOCKET, SO_PEERCRED, &peer,
               &(socklen_t){sizeof peer});
    *server = peer.pid;
    return connection_new(stream, timeout_ms);
}

static void shut_down(struct connection *connection, enum guard guard, pid_t server)
{
    struct command shutdown = command_of("SHUTDOWN", "NOSAVE");
    if (guard == GUARD_FOREIGN && server > 0)
        kill(server, SIGTERM);
    freeReplyObject(connection_call(connection, &shutdown, &(struct error){0}));
}

static void note_connected(struct private_redis *redis, pid_t server)
{
    if (server != redis->server || redis->starts || !server) {
        free(redis->written_path);
        redis->written_path = NULL;
    }
    redis->server = server;
    redis->has_connected = true;
}

struct connection *private_redis_connect(struct private_redis *redis, struct private_start *start,
                                         int64_t timeout_ms, struct error *err)
{
    if (!file_is_at(redis->users_fd, redis->users_path) && enter_folder(redis, err) < 0)
        return NULL;
    pid_t server;
    struct connection *connection = open_connection(redis, timeout_ms, &server);
    if (!connection) {
        start_if_missing(redis, start);
        *err = redis->failure;
        if (!err->message[0])
            error_set(err, "not running yet; if that lasts, see %s/redis.log", redis->folder);
        return NULL;
    }
    enum guard guard = log_in(redis, connection, err);
    if (guard == GUARD_OURS || (guard == GUARD_NONE && !redis->is_receiver)) {
        note_connected(redis, server);
        return connection;
    }
    if (guard != GUARD_UNKNOWN && redis->is_receiver)
        shut_down(connection, guard, server);
    connection_free(connection);
    return NULL;
}

void private_redis_note_ready(struct private_redis *redis)
{
    redis->starts = 0;
    redis->failure = (struct error){0};
}

/* Returns the descriptor that holds the server's lock, or -1 for a server that is slow to go. All
 * that it acknowledged is on disk, so such a one is left to it. */
static int stop_server(const struct private_redis *redis)
{
    int64_t deadline_ms = clock_steady_ms() + STOP_WAIT_MS;
    int lock_fd;
    while ((lock_fd = take_server_lock(redis)) < 0 && clock_steady_ms() < deadline_ms) {
        pid_t server;
        struct connection *connection =
            open_connection(redis, deadline_ms - clock_steady_ms(), &server);
        if (connection) {
            enum guard guard = log_in(redis, connection, &(struct error){0});
            shut_down(connection, guard, server);
        }
        connection_free(connection);
        clock_sleep_ms(STOP_POLL_MS);
    }
    return lock_fd;
}

/* Letting go first means that, of two who ask at once, one is sure to be the last. */
static bool is_last_user(const struct private_redis *redis)
{
    flock(redis->users_fd, LOCK_UN);
    return flock(redis->users_fd, LOCK_EX | LOCK_NB) == 0;
}

void private_redis_leave(struct private_redis *redis)
{
    if (!redis)
        return;
    if (is_last_user(redis)) {
        int lock_fd = stop_server(redis);
        if (redis->has_connected && !redis->failure.message[0])
            private_redis_follow(redis);
        file_close(lock_fd);
    }
    release(redis);
}

int private_redis_repair(struct private_redis *redis, struct aof_counter acknowledged,
                         struct aof_repair *repair, struct error *err)
{
    int lock_fd = is_last_user(redis) ? stop_server(redis) : -1;
    if (lock_fd < 0)
        return error_set(err, "the private Redis is in use: stop the receiver first");
    int result = aof_repair(redis->folder, acknowledged, repair, err);
    if (result == 0)
        aof_follow(redis->folder);
    close(lock_fd);
    return result;
}

/* All zero for one that is missing. */
static struct stat file_at(const char *path)
{
    struct stat file;
    return path && stat(path, &file) == 0 ? file : (struct stat){0};
}

/* Redis only ever appends, so a file that has shrunk was overwritten by somebody else. */
static bool is_as_written(struct private_redis *redis, struct stat file)
{
    if (!file.st_ino || file.st_ino != redis->written.st_ino ||
        file.st_size < redis->written.st_size)
        return false;
    redis->written = file;
    return true;
}

/* A rewrite gives the file a new name, except in Redis 6. */
static bool find_written_file(struct private_redis *redis)
{
    struct aof_files files;
    /* Files that we cannot list, as for want of a descriptor, have not been shown to be gone. */
    if (aof_files_find(redis->folder, &files, &(struct error){0}) < 0) {
        aof_files_release(&files);
        return true;
    }
    const char *path = files.count ? files.list[files.count - 1].path : NULL;
    struct stat file = file_at(path);
    bool is_found = file.st_ino && !files.manifest_fault.message[0] &&
                    (!files.has_manifest || !redis->written_path || is_as_written(redis, file) ||
                     strcmp(path, redis->written_path) != 0);
    if (is_found) {
        free(redis->written_path);
        redis->written_path = memory_copy_text(path);
        redis->written = file;
    }
    aof_files_release(&files);
    return is_found;
}

enum private_place private_redis_place(struct private_redis *redis, bool is_thorough)
{
    if (!is_thorough && is_as_written(redis, file_at(redis->written_path)))
        return PRIVATE_IN_PLACE;
    if (!file_is_at(redis->users_fd, redis->users_path))
        return PRIVATE_FOLDER_GONE;
    /* A rewrite that ends just now can mislead the first look. */
    for (int looks = 0; looks < 2; looks++)
        if (find_written_file(redis))
            return PRIVATE_IN_PLACE;
    redis->written.st_ino = 0;
    return PRIVATE_FILES_GONE;
}

void private_redis_kill(const struct private_redis *redis)
{
    /* A server that stops in good order removes redis.sock, which may be its successor's by then.
     */
    if (redis->server > 0)
        kill(redis->server, SIGKILL);
}

bool private_redis_follow(const struct private_redis *redis)
{
    return aof_follow(redis->folder);
}
