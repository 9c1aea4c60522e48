#include "base/clock.h"
#include "cli/common/output.h"
#include "cli/common/rejected_args.h"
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
    table_add_text(view->table, clock_text(row->refusal.received_ms).text);
    table_add_text(view->table, row->refusal.endpoint);
    table_add_text(view->table, row->refusal.id);
    table_add_text(view->table, row->refusal.client);
    table_add_text(view->table, standing_name(row->standing));
    table_add_text(view->table, row->refusal.cause);
    view->has_authentic |= row->standing == STANDING_AUTHENTIC;
}

static enum exit_code list(struct inquiry *inquiry, void *context)
{
    (void)context;
    struct view view = {0};
    if (!inquiry->as_json)
        view.table = table_of("RECEIVED", "ENDPOINT", "ID", "FROM", "TODAY", "REFUSED BECAUSE");
    int64_t total;
    int result = rejected_list(inquiry->place.config, &inquiry->filter, inquiry->limit, print_row,
                               &view, &total, &inquiry->place.err);
    table_free(view.table);
    if (result < 0)
        return workplace_fail(&inquiry->place);
    if (view.has_authentic)
        output_note("`rejected recover` accepts the authentic ones that have not run yet.");
    return inquiry_report_total(inquiry, total);
}

static enum exit_code run(const struct invocation *invocation)
{
    return inquiry_run(invocation, 0, cli_option(invocation, "json") ? 0 : TABLE_LIMIT, list, NULL);
}

const struct cli_command cli_rejected_list = {
    .name = "rejected list",
    .operands = "[ENDPOINT]",
    .max_operands = 1,
    .summary = "List this machine's recent refusals, newest first",
    .details = "TODAY is what the present secrets make of each: refused, stale or authentic.",
    .options =
        (const struct cli_option[]){
            {"since", 0, "DURATION", "only those received within this time, such as 2h"},
            {"limit", 0, "N", "at most N, or 0 for all (default: 50, and all with --json)"},
            {"json", 0, NULL, "print one object per refusal"},
            {0},
        },
    .run = run,
};
