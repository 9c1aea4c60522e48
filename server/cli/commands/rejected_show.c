#include "base/clock.h"
#include "cli/common/output.h"
#include "cli/common/rejected_args.h"
#include "operations/common/redact.h"
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_LIMIT = 5
};

struct view {
    const struct inquiry *inquiry;
    bool body_alone, has_printed;
};

static void print_text(const struct config *config, const struct kept_refusal *refusal)
{
    output_field("Id", slice_of(refusal->id));
    output_field("Endpoint", slice_of(refusal->endpoint));
    output_field("Received", slice_of(clock_text(refusal->received_ms).text));
    output_field("From", slice_of(refusal->client));
    output_field("Cause", slice_of(refusal->cause));
    output_field("Today", slice_of(standing_name(standing_of(config, refusal))));

    char *explanation = standing_explain(config, refusal);
    puts("\nExplanation");
    output_block("  ", slice_of(explanation));
    free(explanation);

    struct buffer headers = {0};
    shown_add_headers(&headers, config, &refusal->request);
    puts("\nHeaders");
    output_block("  ", buffer_slice(&headers));
    buffer_release(&headers);

    size_t bytes = refusal->request.body.bytes;
    printf("\nBody, %zu byte%s (--body prints it)\n", bytes, output_plural((int64_t)bytes));
}

static int print_refusal(void *context, const struct kept_refusal *refusal)
{
    struct view *view = context;
    const struct config *config = view->inquiry->place.config;
    if (view->body_alone) {
        output_body(refusal->request.body);
    } else if (view->inquiry->as_json) {
        output_json(rejected_details_json(config, refusal, true));
    } else {
        fputs(view->has_printed ? "\n---\n\n" : "", stdout);
        print_text(config, refusal);
    }
    view->has_printed = true;
    return 0;
}

static enum exit_code show(struct inquiry *inquiry, void *context)
{
    struct view *view = context;
    if (view->body_alone && !inquiry->filter.id)
        return cli_fail(EXIT_USAGE, "--body needs the id of one refusal");
    view->inquiry = inquiry;
    int64_t total;
    if (rejected_each_newest(inquiry->place.config, &inquiry->filter, inquiry->limit, print_refusal,
                             view, &total, &inquiry->place.err) < 0)
        return workplace_fail(&inquiry->place);
    return inquiry_report_total(inquiry, total);
}

static enum exit_code run(const struct invocation *invocation)
{
    struct view view = {.body_alone = cli_option(invocation, "body")};
    return inquiry_run(invocation, 0, DEFAULT_LIMIT, show, &view);
}

const struct cli_command cli_rejected_show = {
    .name = "rejected show",
    .operands = "[ENDPOINT] [ID]",
    .max_operands = 2,
    .summary = "Explain a refusal, or the last few",
    .details = "Tries the usual mistakes and names the one that fits. Signatures are masked.",
    .options =
        (const struct cli_option[]){
            {"since", 0, "DURATION", "only those received within this time, such as 2h"},
            {"limit", 0, "N", "at most N, or 0 for all (default: 5)"},
            {"body", 0, NULL, "print the raw body alone"},
            {"json", 0, NULL, "print one object per refusal"},
            {0},
        },
    .run = run,
};
