/* events replay and events delete, which choose their events in the same ways. */
#include "base/memory.h"
#include "cli/common/cli_session.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "operations/events/bulk.h"
#include "operations/events/details.h"
#include "store/query/counts.h"
#include <inttypes.h>

struct selection {
    enum change change;
    const char *done;     /* "replayed" */
    const char *endpoint; /* NULL for all */
    unsigned states;
    bool is_by_id;
    struct buffer input;
    struct buffer ids; /* of struct slice */
};

static void report(const struct selection *selection, const char *endpoint, int64_t count)
{
    output_line("%s %" PRId64 " event%s of %s", selection->done, count, output_plural(count),
                endpoint);
}

static enum exit_code change_states(struct cli_session *session, const struct selection *selection,
                                    const char *endpoint)
{
    int64_t changed = 0;
    int result = bulk_change_states(session->client, selection->change, endpoint, selection->states,
                                    &changed, output_progress(), &session->err);
    report(selection, endpoint, changed);
    return result < 0 ? cli_session_fail(session) : EXIT_OK;
}

static enum exit_code change_ids(struct cli_session *session, const struct selection *selection,
                                 const char *endpoint)
{
    const struct slice *ids = (const void *)selection->ids.data;
    size_t count = selection->ids.bytes / sizeof *ids;
    int64_t *tokens = memory_resize(NULL, count + 1, sizeof *tokens), changed = 0;
    enum change_outcome *outcomes = memory_resize(NULL, count + 1, sizeof *outcomes);
    bool has_failed =
        details_find(session->client, endpoint, ids, count, tokens, &session->err) < 0 ||
        bulk_change_tokens(session->client, selection->change, endpoint, tokens, count, outcomes,
                           &changed, output_progress(), &session->err) < 0;
    report(selection, endpoint, changed);

    enum exit_code code = has_failed ? cli_session_fail(session) : EXIT_OK;
    for (size_t i = 0; i < count && !has_failed; i++)
        if (outcomes[i] == OUTCOME_MISSING)
            code = cli_session_explain_missing(session, endpoint, ids[i], tokens[i]);
        else if (outcomes[i] == OUTCOME_RUNNING)
            code =
                cli_fail(EXIT_NO, "\"%.*s\" is running, and was not %s; wait for its hook to end",
                         (int)ids[i].bytes, ids[i].data, selection->done);
    free(outcomes);
    free(tokens);
    return code;
}

static enum exit_code change_selected(struct cli_session *session, char **names, void *context)
{
    const struct selection *selection = context;
    enum exit_code code = EXIT_OK;
    for (char **name = names; code == EXIT_OK && *name; name++) {
        bool is_configured = config_endpoint(session->config, *name);
        if (!selection->endpoint && !is_configured)
            continue;
        code = (selection->is_by_id ? change_ids : change_states)(session, selection, *name);

        struct counts counts;
        if (selection->change == CHANGE_REPLAY && !is_configured)
            output_note("%s is not in %s, so no hook runs them", *name, session->config->file);
        else if (selection->change == CHANGE_REPLAY &&
                 counts_read(session->client, *name, &counts, &session->err) == 0 && counts.paused)
            output_note("%s is paused; they run after: webhook-receiver resume %s", *name, *name);
    }
    return code;
}

/* One id a line, however an editor saved them. */
static enum exit_code read_ids(struct selection *selection)
{
    if (selection->input.data)
        return cli_fail(EXIT_USAGE, "- can be given only once");
    if (!options_read_file("-", &selection->input))
        return EXIT_USAGE;
    struct slice lines = buffer_slice(&selection->input);
    if (memchr(lines.data, '\0', lines.bytes))
        return cli_fail(EXIT_USAGE, "standard input holds NUL bytes; save the ids as UTF-8");
    slice_take_prefix(&lines, BYTE_ORDER_MARK);
    while (lines.bytes) {
        struct slice id = slice_trim(slice_take_until(&lines, '\n'));
        if (id.bytes)
            buffer_add(&selection->ids, &id, sizeof id);
    }
    return EXIT_OK;
}

static enum exit_code read_selection(const struct invocation *invocation,
                                     struct selection *selection)
{
    bool all = cli_option(invocation, "all");
    selection->endpoint = cli_operand(invocation, 0);
    selection->is_by_id = cli_operand(invocation, 1);
    if (!options_states(invocation, &selection->states))
        return EXIT_USAGE;
    if (all == (selection->endpoint != NULL))
        return cli_fail(EXIT_USAGE, "give either an ENDPOINT or --all");
    if (selection->is_by_id == (selection->states != 0))
        return cli_fail(EXIT_USAGE, all ? "--all needs --state" : "give either IDs or --state");
    if (selection->states & 1U << STATE_RUNNING)
        return cli_fail(EXIT_USAGE, "running events cannot be %s; pause the endpoint, and wait",
                        selection->done);

    enum exit_code code = EXIT_OK;
    const char *operand;
    for (size_t i = 1; code == EXIT_OK && (operand = cli_operand(invocation, i)); i++) {
        struct slice id = slice_of(operand);
        if (slice_is(id, "-"))
            code = read_ids(selection);
        else
            buffer_add(&selection->ids, &id, sizeof id);
    }
    return code;
}

static enum exit_code run(const struct invocation *invocation, struct selection *selection)
{
    enum exit_code code = read_selection(invocation, selection);
    if (code == EXIT_OK)
        code = cli_session_run(invocation, selection->endpoint, change_selected, selection);
    buffer_release(&selection->ids);
    buffer_release(&selection->input);
    return code;
}

static enum exit_code run_replay(const struct invocation *invocation)
{
    return run(invocation, &(struct selection){.change = CHANGE_REPLAY, .done = "replayed"});
}

static enum exit_code run_delete(const struct invocation *invocation)
{
    return run(invocation, &(struct selection){.change = CHANGE_DELETE, .done = "deleted"});
}

const struct cli_command cli_events_replay = {
    .name = "events replay",
    .operands = "[ENDPOINT] [ID...]",
    .max_operands = SIZE_MAX,
    .summary = "Run events again, from attempt 1",
    .details = "Choose them by id or with --state. An ID of - reads ids from standard input, one\n"
               "a line. They run in their original order, and keep their earlier attempts' output.",
    .options =
        (const struct cli_option[]){
            {"state", 's', "STATE", "all events in this state; may be repeated"},
            {"all", 0, NULL, "with --state: of every endpoint"},
            {0},
        },
    .run = run_replay,
};

const struct cli_command cli_events_delete = {
    .name = "events delete",
    .operands = "ENDPOINT [ID...]",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Delete events; their duplicates stay blocked",
    .details = "Choose them by id or with --state. An ID of - reads ids from standard input, one\n"
               "a line. To remove a person's data from the disk as well, use erase.",
    .options =
        (const struct cli_option[]){
            {"state", 's', "STATE", "all events in this state; may be repeated"},
            {0},
        },
    .run = run_delete,
};
