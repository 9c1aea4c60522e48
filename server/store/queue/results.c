#include "store/queue/results.h"
#include "base/memory.h"
#include "os/file.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ARGUMENTS_EACH = 7,
    RESULTS_MIRRORED = 1024, /* only the newest so many are in the file */
};

/* A slot keeps no output and no detail: they may be personal, and `erase` does not look here. */
struct slot {
    _Atomic int64_t token; /* 0 in a free slot; written last */
    int64_t sync, attempt, result, retry_wait_ms, started_ms, duration_ms;
};

#define MIRROR_BYTES (RESULTS_MIRRORED * sizeof(struct slot))

struct results {
    char *folder, *path;
    struct slot *mirror; /* a ring; NULL until it is needed */
    uint64_t added, confirmed;
    struct command unconfirmed;
    size_t sent_count, sent_bytes; /* of its arguments */
    size_t line_bytes, sent_line_bytes;
};

static bool map_mirror(struct results *results, int flags)
{
    int fd = open(results->path, O_RDWR | O_CLOEXEC | flags, 0600);
    if (fd < 0)
        return false;
    void *mapped = posix_fallocate(fd, 0, MIRROR_BYTES) == 0
                       ? mmap(NULL, MIRROR_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    close(fd);
    results->mirror = mapped == MAP_FAILED ? NULL : mapped;
    return results->mirror != NULL;
}

bool results_add(struct results *results, int64_t token, int64_t sync, int64_t number,
                 size_t stored_bytes, const struct attempt *attempt)
{
    struct buffer line = {0};
    if (attempt->started_ms)
        attempt_add_line(&line, attempt, number);
    command_add_number(&results->unconfirmed, token);
    command_add_number(&results->unconfirmed, sync);
    command_add_text(&results->unconfirmed, attempt_next_state(attempt));
    command_add_number(&results->unconfirmed, number);
    command_add_number(&results->unconfirmed, attempt->retry_wait_ms);
    command_add(&results->unconfirmed, buffer_slice(&line));
    command_add_number(&results->unconfirmed, (int64_t)stored_bytes);
    results->line_bytes += line.bytes;
    buffer_release(&line);

    size_t index = results->added++ % RESULTS_MIRRORED;
    if (!results->mirror && (file_make_folder(results->folder, &(struct error){0}) < 0 ||
                             !map_mirror(results, O_CREAT)))
        return false;
    struct slot *slot = &results->mirror[index];
    slot->token = 0;
    slot->sync = sync;
    slot->attempt = number;
    slot->result = attempt->result;
    slot->retry_wait_ms = attempt->retry_wait_ms;
    slot->started_ms = attempt->started_ms;
    slot->duration_ms = attempt->duration_ms;
    slot->token = token;
    return true;
}

/* Adds the results that an earlier run left. None moves to a later slot, so none is overwritten. */
static void take_over(struct results *results)
{
    struct slot *mirror = results->mirror;
    for (size_t i = 0; i < RESULTS_MIRRORED; i++) {
        struct slot left = mirror[i];
        if (!left.token)
            continue;
        if (left.result >= 0 && left.result < ATTEMPT_RESULTS)
            results_add(results, left.token, left.sync, left.attempt, 0,
                        &(struct attempt){.result = (enum attempt_result)left.result,
                                          .retry_wait_ms = left.retry_wait_ms,
                                          .started_ms = left.started_ms,
                                          .duration_ms = left.duration_ms,
                                          .detail = "its output was lost with the receiver"});
        if (i >= results->added)
            mirror[i].token = 0;
    }
}

struct results *results_open(const char *state_dir, const char *endpoint)
{
    struct results *results = memory_zeroed(sizeof *results);
    results->folder = memory_format("%s/results", state_dir);
    results->path = memory_format("%s/%s.slots", results->folder, endpoint);
    if (map_mirror(results, 0))
        take_over(results);
    return results;
}

void results_close(struct results *results)
{
    if (results->mirror)
        munmap(results->mirror, MIRROR_BYTES);
    if (results_are_confirmed(results))
        unlink(results->path);
    buffer_release(&results->unconfirmed.arguments);
    free(results->folder);
    free(results->path);
    free(results);
}

int64_t results_line_bytes(const struct results *results)
{
    return (int64_t)results->line_bytes;
}

void results_send(struct results *results, struct command *command)
{
    results->sent_count = results->unconfirmed.count;
    results->sent_bytes = results->unconfirmed.arguments.bytes;
    results->sent_line_bytes = results->line_bytes;
    command_add_text(command, "results");
    command_add_number(command, (int64_t)(results->sent_count / ARGUMENTS_EACH));
    command_add_all(command, &results->unconfirmed);
}

void results_confirm_sent(struct results *results)
{
    for (size_t i = 0; i < results->sent_count / ARGUMENTS_EACH; i++, results->confirmed++)
        if (results->mirror && results->added - results->confirmed <= RESULTS_MIRRORED)
            results->mirror[results->confirmed % RESULTS_MIRRORED].token = 0;
    results->line_bytes -= results->sent_line_bytes;
    results->unconfirmed.count -= results->sent_count;
    buffer_drop_front(&results->unconfirmed.arguments, results->sent_bytes);
}

bool results_are_confirmed(const struct results *results)
{
    return results->confirmed == results->added;
}
