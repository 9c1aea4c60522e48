#include "base/clock.h"
#include "cli/commands/rejected/rejected_args.h"
#include "cli/common/output.h"
#include "operations/common/redact.h"
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_LIMIT = 5
};

struct view {
    const struct rejected_args *args;
    struct recovered recovered;
    bool body_alone, has_printed;
};

static void print_text(const struct config *config, const struct rejection *rejection,
                       struct standing standing)
{
    output_field("Id", slice_of(rejection->id));
    output_field("Endpoint", slice_of(rejection->endpoint));
    output_field("Received", slice_of(clock_text(rejection->received_ms).text));
    output_field("From", slice_of(rejection->client));
    output_field("Cause", slice_of(rejection->cause));
    output_field("Today", slice_of(reverify_result_name(standing.result)));
    char *event_id = standing_event_id(config, rejection, standing);
    if (event_id)
        output_field("Event", slice_of(event_id));
    free(event_id);

    char *explanation = standing_explain(config, rejection, standing);
    puts("\nExplanation");
    output_block("  ", slice_of(explanation));
    free(explanation);

    struct buffer headers = {0};
    redact_add_headers(&headers, config, &rejection->request);
    puts("\nHeaders");
    output_block("  ", buffer_slice(&headers));
    buffer_release(&headers);

    size_t bytes = rejection->request.body.bytes;
    printf("\nBody, %zu byte%s (--body prints it)\n", bytes, output_plural((int64_t)bytes));
}

static int print_rejection(void *context, const struct rejection *rejection)
{
    struct view *view = context;
    const struct config *config = view->args->session.config;
    struct standing standing = standing_of(config, &view->recovered, rejection);
    if (view->body_alone) {
        output_body(rejection->request.body);
    } else if (view->args->as_json) {
        output_json(rejected_details_json(config, rejection, standing, true));
    } else {
        fputs(view->has_printed ? "\n---\n\n" : "", stdout);
        print_text(config, rejection, standing);
    }
    view->has_printed = true;
    return 0;
}

static enum exit_code show(struct rejected_args *args, void *context)
{
    struct view *view = context;
    if (view->body_alone && !args->filter.id)
        return cli_fail(EXIT_USAGE, "--body needs the id of one rejected request");
    view->args = args;
    view->recovered = recovered_read(args->session.config->state_dir);
    int64_t total;
    int result = rejected_each_newest(args->session.config, &args->filter, args->limit,
                                      print_rejection, view, &total, &args->session.err);
    recovered_release(&view->recovered);
    return result < 0 ? cli_session_fail(&args->session) : rejected_args_report_total(args, total);
}

static enum exit_code run(const struct invocation *invocation)
{
    struct view view = {.body_alone = cli_option(invocation, "body")};
    return rejected_args_run(invocation, 0, DEFAULT_LIMIT, show, &view);
}

const struct cli_command cli_rejected_show = {
    .name = "rejected show",
    .operands = "[ENDPOINT] [ID]",
    .max_operands = 2,
    .summary = "Explain a rejected request, or the last few",
    .details = "Tries the usual mistakes and names the one that fits. Signatures are masked.",
    .options =
        (const struct cli_option[]){
            OPTION_ENDPOINT,
            OPTION_SINCE,
            OPTION_UNTIL,
            {"limit", 0, "N", "at most N, or 0 for all (default: 5)"},
            {"body", 0, NULL, "print the raw body alone"},
            {"json", 0, NULL, "print one object per rejected request"},
            {0},
        },
    .run = run,
};
