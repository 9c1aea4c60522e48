#include "base/clock.h"
#include "cli/commands/rejected/rejected_args.h"
#include "cli/common/output.h"
#include "cli/common/table.h"

enum {
    TABLE_LIMIT = 50
};

struct view {
    struct table *table; /* NULL for JSON */
    bool has_authentic;
};

static void print_row(void *context, const struct rejected_row *row)
{
    struct view *view = context;
    if (!view->table) {
        output_json(rejected_row_json(row));
        return;
    }
    table_add_text(view->table, clock_text(row->rejection.received_ms).text);
    table_add_text(view->table, row->rejection.endpoint);
    table_add_text(view->table, row->rejection.id);
    table_add_text(view->table, row->rejection.client);
    table_add_text(view->table, reverify_result_name(row->reverified));
    table_add_text(view->table, row->rejection.cause);
    view->has_authentic |= row->reverified == REVERIFY_AUTHENTIC;
}

static enum exit_code list(struct rejected_args *args, void *context)
{
    (void)context;
    struct view view = {0};
    if (!args->as_json)
        view.table = table_of("RECEIVED", "ENDPOINT", "ID", "FROM", "TODAY", "REFUSED BECAUSE");
    int64_t total;
    int result = rejected_list(args->session.config, &args->filter, args->limit, print_row, &view,
                               &total, &args->session.err);
    table_free(view.table);
    if (result < 0)
        return cli_session_fail(&args->session);
    if (view.has_authentic)
        output_note("`rejected recover` accepts the authentic ones that have not run yet.");
    return rejected_args_report_total(args, total);
}

static enum exit_code run(const struct invocation *invocation)
{
    return rejected_args_run(invocation, 0, cli_option(invocation, "json") ? 0 : TABLE_LIMIT, list,
                             NULL);
}

const struct cli_command cli_rejected_list = {
    .name = "rejected list",
    .operands = "[ENDPOINT]",
    .max_operands = 1,
    .summary = "List this machine's recent rejected requests, newest first",
    .details = "TODAY is what the present secrets make of each: refused, stale or authentic.",
    .options =
        (const struct cli_option[]){
            OPTION_ENDPOINT,
            OPTION_SINCE,
            OPTION_UNTIL,
            {"limit", 0, "N", "at most N, or 0 for all (default: 50, and all with --json)"},
            {"json", 0, NULL, "print one object per rejected request"},
            {0},
        },
    .run = run,
};
