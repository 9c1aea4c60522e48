#include "base/clock.h"
#include "base/memory.h"
#include "cli/commands/rejected/rejected_args.h"
#include "cli/common/output.h"
#include "cli/common/table.h"
#include "operations/rejected/rejected_list.h"
#include <inttypes.h>

enum {
    TABLE_LIMIT = 50
};

/* table is NULL for JSON. */
static void print_row(void *table, const struct rejected_row *row)
{
    if (!table) {
        output_json(rejected_row_json(row));
        return;
    }
    table_add_text(table, clock_text(row->rejection.received_ms).text);
    table_add_text(table, row->rejection.endpoint);
    table_add_text(table, row->rejection.id);
    table_add_text(table, row->rejection.client);
    table_add_text(table, reverify_result_name(row->standing.result));
    char *event = row->event_id ? memory_format("%s (now event %s of %s)", row->rejection.cause,
                                                row->event_id, row->standing.event->endpoint)
                                : NULL;
    table_add_text(table, event ? event : row->rejection.cause);
    free(event);
}

/* The table may show only some of them. */
static void print_counts(const struct rejected_list *list)
{
    struct buffer text = {0};
    for (enum reverify_result each = REVERIFY_RESULTS; each-- > 0;)
        if (list->counts[each])
            buffer_format(&text, "%s%" PRId64 " %s", text.bytes ? ", " : "", list->counts[each],
                          reverify_result_name(each));
    if (text.bytes)
        output_note("In all: %s.", text.data);
    if (list->counts[REVERIFY_AUTHENTIC])
        output_note("`rejected recover` accepts the authentic ones that have not run yet.");
    buffer_release(&text);
}

static enum exit_code list(struct rejected_args *args, void *standings)
{
    struct rejected_list list = {args->filter, .limit = args->limit};
    list.filter.standings = *(unsigned *)standings;
    struct table *table =
        args->as_json ? NULL
                      : table_of("RECEIVED", "ENDPOINT", "ID", "FROM", "TODAY", "REFUSED BECAUSE");
    int result =
        rejected_list_run(args->session.config, &list, print_row, table, &args->session.err);
    table_free(table);
    if (result < 0)
        return cli_session_fail(&args->session);
    if (!args->as_json)
        print_counts(&list);
    if (list.total || !list.filter.standings)
        return rejected_args_report_total(args, list.total);
    output_note("None has that standing.");
    return EXIT_OK;
}

static enum exit_code run(const struct invocation *invocation)
{
    const char *asked = cli_option(invocation, "standing");
    unsigned standings = 0;
    struct error err;
    if (asked && standing_parse(asked, &standings, &err) < 0)
        return cli_fail(EXIT_USAGE, "%s", err.message);
    return rejected_args_run(invocation, 0, cli_option(invocation, "json") ? 0 : TABLE_LIMIT, list,
                             &standings);
}

const struct cli_command cli_rejected_list = {
    .name = "rejected list",
    .operands = "[ENDPOINT]",
    .max_operands = 1,
    .summary = "List this machine's recent rejected requests, newest first",
    .details = "TODAY is what the present secrets make of each: refused, stale or authentic.\n"
               "One that has been recovered says so, and names its event.",
    .options =
        (const struct cli_option[]){
            OPTION_ENDPOINT,
            OPTION_SINCE,
            OPTION_UNTIL,
            {"standing", 0, "WORDS", "only those with this word in TODAY; several with commas"},
            {"limit", 0, "N", "at most N, or 0 for all (default: 50, and all with --json)"},
            {"json", 0, NULL, "print one object per rejected request"},
            {0},
        },
    .run = run,
};
