#include "redis/private/redis_server.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/spawn.h"
#include "os/state_dir.h"
#include "redis/aof/aof_files.h"
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PASSWORD_FILE "password.conf"
#define PASSWORD_LABEL "requirepass "

enum {
    LOG_MAX_BYTES = 1 << 20,
    VERSION_MAX_BYTES = 4096,
    FIRST_VERSION_WITH_MANIFEST = 7,
};

char *redis_server_password(const char *folder)
{
    return state_dir_read_secret(folder, PASSWORD_FILE, PASSWORD_LABEL);
}

void redis_server_last_words(const char *folder, struct error *err)
{
    struct buffer log = {0};
    char *path = memory_format("%s/redis.log", folder);
    file_read(path, &log, 2 * (size_t)LOG_MAX_BYTES, err);
    const char *words = "";
    for (const char *at = buffer_slice(&log).data; (at = strstr(at, " # ")); at++)
        words = at + strlen(" # ");
    error_set(err, "it ends as it starts (%.*s); see %s", (int)strcspn(words, "\n"), words, path);
    buffer_release(&log);
    free(path);
}

static char *find_program(void)
{
    const char *search_path = getenv("PATH") ? getenv("PATH") : "/usr/bin";
    char *program = spawn_find("redis-server", search_path);
    return program ? program : spawn_find("valkey-server", search_path);
}

/* 0 if it does not say. */
static long major_version(char *program)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return 0;
    pid_t child = spawn(&(struct spawn){.program = program,
                                        .argv = (char *[]){program, "--version", NULL},
                                        .environment = (char *[]){NULL},
                                        .input = -1,
                                        .output = ends[1],
                                        .errors = -1},
                        &(struct error){0});
    close(ends[1]);
    struct buffer text = {0};
    file_read_all(ends[0], &text, VERSION_MAX_BYTES);
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    const char *version = strstr(buffer_slice(&text).data, " v=");
    long major = version ? strtol(version + strlen(" v="), NULL, 10) : 0;
    buffer_release(&text);
    return major;
}

/* Redis 6 would not look at these files, and would start empty without a word. */
static int check_version(const char *folder, char *program, bool *refused, struct error *err)
{
    char *manifest = memory_format("%s/" AOF_MANIFEST, folder);
    long major = access(manifest, F_OK) == 0 ? major_version(program) : FIRST_VERSION_WITH_MANIFEST;
    free(manifest);
    if (major >= FIRST_VERSION_WITH_MANIFEST)
        return 0;
    if (major == 0)
        return error_set(err, "%s --version fails", program);
    *refused = true;
    return error_set(err,
                     "%s is Redis %ld, which cannot read the files of Redis 7 in %s: install Redis "
                     "7 or later, or Valkey",
                     program, major, folder);
}

static int open_log(const char *folder)
{
    char *path = memory_format("%s/redis.log", folder);
    struct stat log;
    bool is_long = stat(path, &log) == 0 && log.st_size > LOG_MAX_BYTES;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (is_long ? O_TRUNC : 0), 0600);
    free(path);
    return fd;
}

/* A server that was killed while rewriting leaves its half-written copy behind for good. Its child
 * holds the lock too, so nobody writes these now. */
static void remove_temporary_files(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strncmp(entry->d_name, "temp-", strlen("temp-")) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

static int run(char *program, const char *folder, int lock_fd, int64_t memory_bytes,
               struct error *err)
{
    char *memory = memory_format("%lld", (long long)memory_bytes);
    // clang-format off
    char *argv[] = {
        program, PASSWORD_FILE,
        "--port", "0", "--unixsocket", "redis.sock", "--unixsocketperm", "700",
        "--pidfile", "redis.pid", "--loglevel", "warning",
        "--appendonly", "yes", "--appendfsync", "always", "--save", "",
        "--auto-aof-rewrite-percentage", "0", /* maintenance.c knows better when */
        /* Every version reads plain commands, and so do we. A grep can confirm an erasure. */
        "--aof-use-rdb-preamble", "no",
        /* A compact set or hash is searched from its start, and ours change with every event. */
        "--zset-max-ziplist-entries", "8", "--hash-max-ziplist-entries", "16",
        "--maxmemory", memory, "--maxmemory-policy", "noeviction",
        NULL,
    };
    // clang-format on
    int log_fd = open_log(folder);
    pid_t server = spawn(&(struct spawn){.program = program,
                                         .argv = argv,
                                         .environment = (char *[]){NULL},
                                         .folder = folder,
                                         .input = lock_fd,
                                         .output = log_fd,
                                         .errors = log_fd,
                                         .outlives_us = true},
                         err);
    file_close(log_fd);
    free(memory);
    return server < 0 ? -1 : 0;
}

int redis_server_start(const char *folder, int lock_fd, int64_t memory_bytes, bool *refused,
                       struct error *err)
{
    char *program = find_program();
    if (!program) {
        *refused = true;
        return error_set(err, "redis-server is not on PATH: install it, or set redis to a server");
    }
    remove_temporary_files(folder);
    bool has_started = check_version(folder, program, refused, err) == 0 &&
                       state_dir_make_secret(folder, PASSWORD_FILE, PASSWORD_LABEL, err) == 0 &&
                       run(program, folder, lock_fd, memory_bytes, err) == 0;
    free(program);
    return has_started ? 0 : -1;
}
