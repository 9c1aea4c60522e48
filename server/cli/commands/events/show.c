#include "base/clock.h"
#include "base/units.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"
#include "operations/common/attempts.h"
#include "operations/common/redact.h"
#include "operations/events/details.h"
#include <inttypes.h>
#include <stdio.h>

enum {
    SHOWN_BODY_BYTES = 4096
};

struct question {
    const char *id;
    event_visit_fn *print;
    struct omissions *omissions;
};

static void print_summary(const struct stored_event *event)
{
    const struct record *record = &event->record;
    output_field("Endpoint", record->endpoint);
    output_field("Id", record->id);
    output_field("Type", record->type.bytes ? record->type : slice_of("-"));
    output_field("Sender", record->sender);
    output_field("Received", slice_of(clock_text(record->received_ms).text));
    output_field("State", slice_of(state_names[event->state]));
    if (record->query.bytes)
        output_field("Query", record->query);
    if (event->damage)
        output_field("Damaged", slice_of(event->damage));
    if (event->state == STATE_RETRYING)
        output_field("Next attempt", slice_of(clock_text(event->due_ms).text));
    if (event->waiting.reason != WAITING_NONE) {
        struct buffer text = {0};
        waiting_explain(&text, event->waiting);
        output_field("Waiting", buffer_slice(&text));
        buffer_release(&text);
    }
}

static void print_body(struct slice body)
{
    bool is_long = body.bytes > SHOWN_BODY_BYTES;
    output_line("Body, %zu byte%s%s", body.bytes, output_plural((int64_t)body.bytes),
                is_long ? " (this is its start; --body prints all)" : "");
    output_block("  ", (struct slice){body.data, is_long ? SHOWN_BODY_BYTES : body.bytes});
}

static enum walk_step print_text(void *context, const struct stored_event *event, struct error *err)
{
    (void)context, (void)err;
    print_summary(event);
    struct buffer headers = {0};
    redact_add_stored_headers(&headers, event->record.headers);
    puts("\nHeaders");
    output_block("  ", buffer_slice(&headers));
    buffer_release(&headers);
    if (!event->damage) {
        putchar('\n');
        print_body(event->record.body);
    }

    struct slice log = event->attempt_log;
    for (struct logged_attempt attempt = {0}; attempts_next(&log, &attempt);) {
        putchar('\n');
        output_line("Attempt %" PRId64 " at %s, %s: %s%s%s", attempt.number, attempt.started_at,
                    units_duration_text(attempt.duration_ms).text, attempt.result,
                    *attempt.detail ? ", " : "", attempt.detail);
        output_block("  ", slice_of(attempt.output));
    }
    return WALK_ON;
}

static enum walk_step print_json(void *context, const struct stored_event *event, struct error *err)
{
    (void)context, (void)err;
    output_json(details_json(event, true));
    return WALK_ON;
}

static enum walk_step print_raw_body(void *context, const struct stored_event *event,
                                     struct error *err)
{
    (void)context, (void)err;
    if (!event->damage)
        output_body(event->record.body);
    return WALK_ON;
}

static enum walk_step print_event(void *context, const struct stored_event *event,
                                  struct error *err)
{
    const struct question *question = context;
    if (event->damage) {
        *err = events_explain_damage(event);
        omissions_add(question->omissions, err);
    }
    return question->print(NULL, event, err);
}

static enum exit_code show(struct cli_session *session, char **names, void *context)
{
    struct question *question = context;
    question->omissions = &session->omissions;
    return cli_session_visit(session, names[0], question->id,
                             EVENT_BODY | EVENT_ATTEMPT_LOG | EVENT_WAITING | EVENT_DAMAGED,
                             print_event, question);
}

static enum exit_code run(const struct invocation *invocation)
{
    bool body_alone = cli_option(invocation, "body"), as_json = cli_option(invocation, "json");
    if (body_alone && as_json)
        return cli_fail(EXIT_USAGE, "give either --body or --json; the JSON holds the body too");
    struct question question = {.id = cli_operand(invocation, 1), .print = print_text};
    if (body_alone || as_json)
        question.print = as_json ? print_json : print_raw_body;
    return cli_session_run(invocation, cli_operand(invocation, 0), show, &question);
}

const struct cli_command cli_events_show = {
    .name = "events show",
    .operands = "ENDPOINT ID",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "Show an event's headers and body, and each attempt's result and output",
    .options =
        (const struct cli_option[]){
            {"body", 0, NULL, "print the raw body alone"},
            {"json", 0, NULL, "print it all as one object"},
            {0},
        },
    .run = run,
};
