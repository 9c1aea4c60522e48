#include "operations/backup/restore.h"
#include "base/clock.h"
#include "base/memory.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"
#include "cli/common/state_owner.h"
#include "operations/endpoints/names.h"
#include "os/file.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* The backup is read twice, to check it and then to use it, so a pipe's content is saved first. */
static int make_seekable(FILE **file, const char *state_dir, struct error *err)
{
    if (lseek(fileno(*file), 0, SEEK_CUR) >= 0)
        return 0;
    if (file_make_folder(state_dir, err) < 0)
        return -1;
    int fd = open(state_dir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot keep a copy in %s", state_dir);

    char piece[64 << 10];
    int result = 0;
    for (size_t bytes; result == 0 && (bytes = fread(piece, 1, sizeof piece, *file));)
        if (file_write_all(fd, (struct slice){piece, bytes}) < 0)
            result = error_errno(err, "cannot keep a copy in %s", state_dir);
    if (*file != stdin)
        fclose(*file);
    *file = memory_checked(fdopen(fd, "r"));
    return result;
}

static void report(const struct restore *restore, const struct config *config)
{
    int64_t events =
        restore->events_added + restore->from_spool.added + restore->from_spool.spooled;
    output_line("restored %" PRId64 " event%s, %" PRId64 " id%s and %" PRId64
                " rejected request%s, as of %s",
                events, output_plural(events), restore->counts[ITEM_ID],
                output_plural(restore->counts[ITEM_ID]), restore->rejections_added,
                output_plural(restore->rejections_added), clock_text(restore->made_ms).text);
    if (restore->from_spool.spooled)
        output_line("%" PRId64 " of the events went back to the spool, until Redis has room.",
                    restore->from_spool.spooled);
    if (restore->rejections_added < restore->counts[ITEM_REJECTION])
        output_note("The backup's rejected requests were left out: a receiver is running here, or "
                    "has its own.");
    char **unknown = NULL, **paused = NULL;
    for (size_t i = 0; i < restore->endpoint_count; i++) {
        const struct backup_endpoint *endpoint = &restore->endpoints[i];
        if (!config_endpoint(config, endpoint->name))
            words_add(&unknown, memory_copy_text(endpoint->name));
        else if (endpoint->was_paused)
            words_add(&paused, memory_copy_text(endpoint->name));
    }
    char *names = names_text(unknown);
    if (unknown)
        output_note("%s %s in the backup but not in %s.", names, unknown[1] ? "are" : "is",
                    config->file);
    free(names);
    names = names_text(paused);
    if (paused)
        output_note("%s %s already paused when the backup was made.", names,
                    paused[1] ? "were" : "was");
    free(names);
    words_free(unknown);
    words_free(paused);
    output_line("Every endpoint is paused. To start the hooks: webhook-receiver resume --all");
}

static enum exit_code restore_into(struct cli_session *session, struct restore *restore,
                                   const char *name)
{
    if (state_owner_prepare(session->config, &session->err) < 0 ||
        make_seekable(&restore->file, session->config->state_dir, &session->err) < 0 ||
        restore_inspect(restore, &session->err) < 0)
        return cli_fail(EXIT_NO, "nothing was restored from %s: %s", name, session->err.message);
    enum exit_code code = cli_session_connect(session);
    if (code != EXIT_OK)
        return code;
    if (restore_run(restore, session->client, &session->err) < 0)
        return cli_session_fail(session);
    report(restore, session->config);
    return EXIT_OK;
}

static enum exit_code run(const struct invocation *invocation)
{
    const char *path = cli_operand(invocation, 0);
    bool is_input = strcmp(path, "-") == 0;
    bool replaces = cli_option(invocation, "force"), merges = cli_option(invocation, "merge");
    if (replaces && merges)
        return cli_fail(EXIT_USAGE, "give either --force or --merge");
    struct restore restore = {
        .file = is_input ? stdin : fopen(path, "re"),
        .mode = replaces ? RESTORE_REPLACES
                : merges ? RESTORE_MERGES
                         : RESTORE_REFUSES,
    };
    if (!restore.file)
        return cli_fail(EXIT_NO, "cannot read %s: %s", path, strerror(errno));
    restore.progress = output_progress();
    struct cli_session session;
    enum exit_code code = cli_session_open(&session, invocation);
    if (code == EXIT_OK)
        code = restore_into(&session, &restore, is_input ? "standard input" : path);
    if (restore.file != stdin)
        fclose(restore.file);
    restore_release(&restore);
    return cli_session_close(&session, code);
}

const struct cli_command cli_restore = {
    .name = "restore",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Bring a backup into an empty store, with every endpoint paused",
    .details = "The whole file is checked first. A FILE of - is standard input.",
    .options =
        (const struct cli_option[]){
            {"merge", 0, NULL, "add to a store that is not empty, keeping all that it holds"},
            {"force", 0, NULL, "first discard the events and ids that Redis holds"},
            {0},
        },
    .run = run,
};
