#include "base/clock.h"
#include "base/memory.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"
#include "os/damage.h"
#include "os/file.h"
#include "os/state_dir.h"
#include "redis/private/private_redis.h"
#include "redis/receipt.h"
#include <signal.h>

struct tally {
    const struct config *config;
    size_t parts;
};

static bool holds(struct slice bytes, const char *text)
{
    return memmem(bytes.data, bytes.bytes, text, strlen(text));
}

/* A record is a value of its own, so it follows a line such as "$120". Its head is read without
 * regard to that length, which may be what is damaged. This is only told, and never stored. */
static void name_events(const struct config *config, struct slice bytes)
{
    for (const char *mark; (mark = memmem(bytes.data, bytes.bytes, "\r\n$", 3));) {
        bytes = slice_after(bytes, (size_t)(mark - bytes.data) + 3);
        struct slice value = bytes;
        slice_take_until(&value, '\n');
        struct record record;
        if (!record_decode_head(value, &record) || !record.id.bytes)
            continue;
        char *endpoint = memory_copy_slice(record.endpoint);
        if (config_endpoint(config, endpoint))
            output_line("  lost: %s %.*s, received at %s", endpoint, (int)record.id.bytes,
                        record.id.data, clock_text(record.received_ms).text);
        free(endpoint);
    }
}

static void tell_of_part(void *context, const char *file, const struct aof_fault *fault,
                         struct slice bytes)
{
    struct tally *tally = context;
    const struct config *config = tally->config;
    tally->parts++;
    if (fault->transactions)
        output_line("skipped %zu transaction%s, bytes %lld to %lld of %s, written by %s",
                    fault->transactions, output_plural((int64_t)fault->transactions),
                    (long long)fault->start, (long long)fault->end, file,
                    clock_text(fault->indexed_ms).text);
    else
        output_line(
            "skipped bytes %lld to %lld of %s, where no transaction can be told from a body",
            (long long)fault->start, (long long)fault->end, file);
    for (size_t i = 0; i < config->endpoint_count; i++) {
        char *keys = memory_format("%s:{%s}:", config->redis_prefix, config->endpoints[i].name);
        if (holds(bytes, keys))
            output_line("  it changed the endpoint %s", config->endpoints[i].name);
        free(keys);
    }
    name_events(config, bytes);
}

static void conclude(const struct config *config, const struct aof_repair *repair, size_t parts)
{
    if (repair->manifest_fault.message[0])
        output_line("listed Redis's files anew, because %s", repair->manifest_fault.message);
    if (repair->has_snapshot)
        output_note("One file is a binary snapshot, which only Redis can check. If Redis will not "
                    "load it, restore a backup.");
    if (!repair->copy) {
        output_line("found no damage");
        return;
    }
    output_line("The rest is in place, and the receiver can start. The files as they were are in "
                "%s; erase does not look there, so delete it when you are done.",
                repair->copy);
    if (!parts)
        return;
    char *text = memory_format("repair skipped %zu damaged part%s of the private Redis's files, "
                               "and what they held is lost. A copy is in %s.",
                               parts, output_plural((int64_t)parts), repair->copy);
    damage_record(config->state_dir, NULL, text);
    receipt_forget(config->state_dir, INT64_MAX);
    free(text);
}

static int repair_stopped(const struct config *config, struct error *err)
{
    struct private_redis *redis = private_redis_join(config->state_dir, false, err);
    if (!redis)
        return -1;
    char *key;
    struct aof_counter acknowledged = {.count = receipt_read(config, &key)};
    acknowledged.key = key;
    struct tally tally = {.config = config};
    struct aof_repair repair = {.skipped = tell_of_part, .context = &tally};
    int result = private_redis_repair(redis, acknowledged, &repair, err);
    if (result == 0)
        conclude(config, &repair, tally.parts);
    free(repair.copy);
    free(key);
    private_redis_leave(redis);
    return result;
}

static enum exit_code repair_store(struct cli_session *session)
{
    const struct config *config = session->config;
    if (!config_has_private_redis(config))
        return cli_fail(EXIT_USAGE, "repair is for the private Redis, and %s names a shared one",
                        config->file);
    if (state_dir_is_served(config->state_dir))
        return cli_fail(EXIT_NO, "a receiver is running on state_dir %s: stop it first",
                        config->state_dir);
    signal(SIGPIPE, SIG_IGN);
    int lock_fd = state_dir_take(config->state_dir, &session->err);
    int result = lock_fd < 0 ? -1 : repair_stopped(config, &session->err);
    file_close(lock_fd);
    return result < 0 ? cli_session_fail(session) : EXIT_OK;
}

static enum exit_code run(const struct invocation *invocation)
{
    struct cli_session session;
    enum exit_code code = cli_session_open(&session, invocation);
    return cli_session_close(&session, code == EXIT_OK ? repair_store(&session) : code);
}

const struct cli_command cli_repair = {
    .name = "repair",
    .summary = "Take the damaged parts out of the private Redis's files",
    .details = "Stop the receiver first. It keeps a copy of the files, and says what was lost.",
    .run = run,
};
