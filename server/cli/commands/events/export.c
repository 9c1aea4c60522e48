#include "operations/export/export.h"
#include "base/clock.h"
#include "base/memory.h"
#include "cli/commands/events/filters.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"
#include "operations/endpoints/names.h"
#include <inttypes.h>
#include <unistd.h>

static void note_names(char **names, const char *before, const char *after)
{
    char *text = names_text(names);
    if (*text)
        output_note("%s%s%s", before, text, after);
    free(text);
    words_free(names);
}

/* An export goes to a client as all there is, so it must not lack events unnoticed. */
static void note_what_is_missing(const struct cli_session *session, char *const *names,
                                 struct period period)
{
    char **expired = NULL;
    for (char *const *name = names; period.since_ms && *name; name++) {
        const struct endpoint *endpoint = config_endpoint(session->config, *name);
        if (endpoint && period.since_ms < clock_wall_ms() - endpoint->history_ms)
            words_add(&expired, memory_copy_text(*name));
    }
    note_names(expired, "warning: the `history` of ",
               " is shorter than this period, so its first events may be gone");
    note_names(names_related(session->config, session->patterns),
               "warning: the same deliveries also go to ",
               ", which you did not choose; what only those took is not in this export");
    if (spooled_any(session->config, session->patterns))
        output_note("warning: more events wait in the spool, and are not in this export");
}

static enum exit_code export_events(struct cli_session *session, char **names, void *context)
{
    struct export *export = context;
    export->listing.endpoints = session->patterns;
    export->listing.omissions = &session->omissions;
    export->listing.progress = isatty(STDOUT_FILENO) ? NULL : output_progress();
    if (export_run(session->client, export, &session->err) < 0)
        return output_reader_has_left() ? EXIT_NO : cli_session_fail(session);
    output_note("Exported %" PRId64 " %s%s.", export->written,
                export->format == EXPORT_CSV ? "form submission" : "event",
                output_plural(export->written));
    if (export->not_forms)
        output_note("%" PRId64 " event%s no form submission; --format jsonl has every event.",
                    export->not_forms, export->not_forms == 1 ? " is" : "s are");
    note_what_is_missing(session, names, export->listing.period);
    return EXIT_OK;
}

static enum exit_code run(const struct invocation *invocation)
{
    struct export export = {.out = stdout};
    const char *format = cli_option(invocation, "format");
    if (format && !export_parse_format(format, &export.format))
        return cli_fail(EXIT_USAGE, "--format: \"%s\" is neither jsonl nor csv", format);
    if (!filters_read(invocation, &export.listing))
        return EXIT_USAGE;
    return cli_session_run_each(invocation, 0, export_events, &export);
}

const struct cli_command cli_events_export = {
    .name = "events export",
    .summary = "Print whole events, or form submissions as a table, oldest first",
    .details = "jsonl has one event a line, as events show --json prints it. csv has each form\n"
               "submission once, however many endpoints hold it, with a column for each field.",
    .options =
        (const struct cli_option[]){
            FILTER_OPTIONS,
            {"format", 0, "jsonl|csv", "the format (default: jsonl)"},
            {0},
        },
    .run = run,
};
