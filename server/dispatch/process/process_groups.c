#include "dispatch/process/process_groups.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/log.h"
#include "os/state_dir.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_GROUPS = 1 << 18, /* mapped at once, so that entries never move; the file grows as needed */
    GROW_GROUPS = 1024,
    PROC_FILE_MAX_BYTES = 4096,
    START_SLACK_S = 5, /* between an entry's stamp and its process's start */
    FLAG_EXITING = 4,
    END_WAIT_MS = 3000,
    END_POLL_MS = 5,
};

/* Where process ids have a meaning: a reboot or a new container gives the same ones out again. */
struct pid_scope {
    char boot[40];
    uint64_t pid_namespace;
    int64_t init_started_s; /* a namespace's number is reused too */
};

struct groups_file {
    struct pid_scope pid_scope;
    int32_t session;  /* ours, and so our hooks' */
    int32_t receiver; /* the process that wrote this; 0 in the files of release 0.1 */
    struct group entries[MAX_GROUPS];
};

struct groups {
    int fd;
    struct groups_file *file;
    size_t count;
    struct group
        *originals; /* in a copy of state_dir, the hooks of the receiver that it came from */
    size_t original_count;
};

struct process_facts {
    bool is_alive, is_exiting;
    int64_t group, session, started_s;
};

/* Counts from 1, as proc(5) does. Field 2 is the name, which may hold spaces and brackets. */
static const char *stat_field(const char *line, int number)
{
    const char *at = strrchr(line, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "Z";
}

/* All zero for a process that does not exist. */
static struct process_facts facts_of(long pid)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%ld/stat", pid);
    struct buffer content = {0};
    file_read(path, &content, PROC_FILE_MAX_BYTES, &(struct error){0});
    const char *line = buffer_slice(&content).data;
    struct process_facts facts = {
        .is_alive = *stat_field(line, 3) != 'Z',
        .is_exiting = strtoll(stat_field(line, 9), NULL, 10) & FLAG_EXITING,
        .group = strtoll(stat_field(line, 5), NULL, 10),
        .session = strtoll(stat_field(line, 6), NULL, 10),
        .started_s = strtoll(stat_field(line, 22), NULL, 10) / sysconf(_SC_CLK_TCK),
    };
    buffer_release(&content);
    return facts;
}

static struct pid_scope this_pid_scope(void)
{
    struct stat pid_namespace = {0};
    stat("/proc/self/ns/pid", &pid_namespace);
    struct pid_scope pid_scope = {.pid_namespace = pid_namespace.st_ino,
                                  .init_started_s = facts_of(1).started_s};
    struct buffer boot = {0};
    file_read("/proc/sys/kernel/random/boot_id", &boot, PROC_FILE_MAX_BYTES, &(struct error){0});
    snprintf(pid_scope.boot, sizeof pid_scope.boot, "%s", buffer_slice(&boot).data);
    buffer_release(&boot);
    return pid_scope;
}

/* An id is not given out again while its group lasts, so a younger leader is not ours. */
static bool was_ours(const struct groups *groups, const struct process_facts *process)
{
    if (process->group <= 1 || process->session != groups->file->session)
        return false;
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *entry = &groups->file->entries[i];
        if (entry->id == process->group)
            return facts_of(entry->id).started_s <= entry->started_s + START_SLACK_S;
    }
    return false;
}

/* We hold the lock of state_dir, so a receiver that lives on wrote the original of this file. */
static bool is_a_copy(const struct groups *groups)
{
    struct process_facts writer = facts_of(groups->file->receiver);
    bool is_writer = writer.is_alive && !writer.is_exiting && groups->file->receiver != getpid() &&
                     writer.session == groups->file->session;
    /* A process that is younger than a hook has only come by the same id. */
    for (size_t i = 0; i < groups->count && is_writer; i++)
        is_writer = !groups->file->entries[i].id ||
                    writer.started_s <= groups->file->entries[i].started_s + START_SLACK_S;
    return is_writer;
}

static void note_originals(struct groups *groups)
{
    groups->originals = memory_resize(NULL, groups->count, sizeof(struct group));
    for (size_t i = 0; i < groups->count; i++)
        if (groups->file->entries[i].id)
            groups->originals[groups->original_count++] = groups->file->entries[i];
}

bool groups_original_runs_hooks(struct groups *groups)
{
    for (; groups->original_count > 0; groups->original_count--) {
        const struct group *entry = &groups->originals[groups->original_count - 1];
        struct process_facts leader = facts_of(entry->id);
        if (leader.is_alive && leader.started_s <= entry->started_s + START_SLACK_S)
            return true;
    }
    return false;
}

/* Returns how many processes it found alive. */
static size_t kill_leftovers(const struct groups *groups)
{
    size_t found = 0;
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct process_facts process = facts_of(strtol(entry->d_name, NULL, 10));
        if (process.is_alive && was_ours(groups, &process)) {
            kill((pid_t)-process.group, SIGKILL);
            found++;
        }
    }
    if (folder)
        closedir(folder);
    return found;
}

static void end_leftovers(const struct groups *groups)
{
    size_t found = kill_leftovers(groups), left = found;
    for (int64_t deadline_ms = clock_steady_ms() + END_WAIT_MS;
         left && clock_steady_ms() < deadline_ms; left = kill_leftovers(groups))
        clock_sleep_ms(END_POLL_MS);
    if (found)
        log_warn("hook.leftovers", LOG_NUMBER("ended", found - left), LOG_NUMBER("alive", left));
}

/* Allocated, not sparse: on a full disk, touching a hole in a mapped file is fatal. */
static int grow(struct groups *groups, size_t count)
{
    size_t bytes = offsetof(struct groups_file, entries) + count * sizeof(struct group);
    errno = count > MAX_GROUPS ? EFBIG : posix_fallocate(groups->fd, 0, (off_t)bytes);
    if (errno)
        return -1;
    groups->count = count;
    return 0;
}

static int map_file(struct groups *groups, const char *state_dir)
{
    struct stat found;
    groups->fd = state_dir ? state_dir_open(state_dir, "hooks", O_RDWR | O_CREAT)
                           : memfd_create("hooks", MFD_CLOEXEC);
    if (groups->fd < 0 || fstat(groups->fd, &found) < 0)
        return -1;
    size_t count = GROW_GROUPS;
    while (count + GROW_GROUPS <= (size_t)found.st_size / sizeof(struct group))
        count += GROW_GROUPS;
    if (grow(groups, count) < 0)
        return -1;
    void *file =
        mmap(NULL, sizeof *groups->file, PROT_READ | PROT_WRITE, MAP_SHARED, groups->fd, 0);
    groups->file = file == MAP_FAILED ? NULL : file;
    return groups->file ? 0 : -1;
}

struct groups *groups_open(const char *state_dir, struct error *err)
{
    struct groups *groups = memory_zeroed(sizeof *groups);
    if (map_file(groups, state_dir) < 0) {
        error_errno(err, "cannot use %s/hooks", state_dir ? state_dir : "memory");
        groups_close(groups);
        return NULL;
    }

    struct pid_scope pid_scope = this_pid_scope();
    if (memcmp(&pid_scope, &groups->file->pid_scope, sizeof pid_scope) == 0) {
        if (is_a_copy(groups))
            note_originals(groups);
        else
            end_leftovers(groups);
    }
    memset(groups->file->entries, 0, groups->count * sizeof(struct group));
    groups->file->pid_scope = pid_scope;
    groups->file->session = (int32_t)facts_of(getpid()).session;
    groups->file->receiver = getpid();
    return groups;
}

void groups_close(struct groups *groups)
{
    if (groups->file)
        munmap(groups->file, sizeof *groups->file);
    if (groups->fd >= 0)
        close(groups->fd);
    free(groups->originals);
    free(groups);
}

struct group *groups_reserve(struct groups *groups, struct error *err)
{
    size_t i = 0;
    while (i < groups->count && groups->file->entries[i].in_use)
        i++;
    if (i == groups->count && grow(groups, groups->count + GROW_GROUPS) < 0) {
        error_errno(err, "cannot record another running hook");
        return NULL;
    }
    groups->file->entries[i] = (struct group){.in_use = true};
    return &groups->file->entries[i];
}

void group_stamp(struct group *group)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    group->started_s = now.tv_sec;
}
