#include "operations/backup/backup.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"
#include "cli/common/staged_file.h"
#include <inttypes.h>
#include <unistd.h>

static void report(const struct staged_file *file, const char *path, const int64_t *counts)
{
    int64_t events = counts[ITEM_EVENT] + counts[ITEM_SPOOLED];
    /* Standard output may be where the backup itself went. */
    (file->namer ? output_line : output_note)(
        "wrote %" PRId64 " event%s (%" PRId64 " from the spool), %" PRId64 " id%s and %" PRId64
        " rejected request%s to %s",
        events, output_plural(events), counts[ITEM_SPOOLED], counts[ITEM_ID],
        output_plural(counts[ITEM_ID]), counts[ITEM_REJECTION],
        output_plural(counts[ITEM_REJECTION]), strcmp(path, "-") == 0 ? "standard output" : path);
}

static enum exit_code run(const struct invocation *invocation)
{
    const char *path = cli_operand(invocation, 0);
    if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return cli_fail(EXIT_USAGE, "standard output is a terminal; redirect it, or name a file");
    struct cli_session session = {0};
    struct staged_file file;
    if (staged_file_open(&file, path, &session.err) < 0)
        return cli_session_fail(&session);

    int64_t counts[ITEM_KINDS] = {0};
    enum exit_code code = cli_session_open(&session, invocation);
    /* A backup of nothing must not replace a real one because of a wrong configuration. */
    if (code == EXIT_OK && config_has_private_redis(session.config) &&
        access(session.config->state_dir, F_OK) < 0)
        code = cli_fail(EXIT_NO, "there is nothing to back up: cannot find state_dir %s",
                        session.config->state_dir);
    if (code == EXIT_OK)
        code = cli_session_connect(&session);
    if (code == EXIT_OK && backup_write(session.client, file.stream, counts, &session.omissions,
                                        output_progress(), &session.err) < 0)
        code = cli_session_fail(&session);
    if (staged_file_close(&file, code == EXIT_OK, &session.err) < 0)
        code = cli_session_fail(&session);
    if (code == EXIT_OK)
        report(&file, path, counts);
    return cli_session_close(&session, code);
}

const struct cli_command cli_backup = {
    .name = "backup",
    .operands = "FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Copy the events, ids, spool and rejected requests to a file, while serving",
    .details = "FILE is replaced only once the copy is whole, and only you can read it.\n"
               "A FILE of - is standard output.",
    .run = run,
};
