/* events replay and events delete, which choose their events in the same ways. */
#include "base/memory.h"
#include "cli/common/cli_session.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "operations/endpoints/names.h"
#include "operations/events/bulk.h"
#include "operations/events/copy.h"
#include "operations/events/details.h"
#include "store/query/counts.h"
#include <inttypes.h>

enum {
    MOST_LINES = 10
};

/* What became of one id, over all the endpoints. */
struct id_result {
    bool is_found, is_running;
    int64_t token; /* of an event that is no longer held */
};

struct selection {
    enum change change;
    const char *done; /* "replayed" */
    const char *to;   /* the endpoint that gets copies, or NULL */
    unsigned states;
    bool is_by_id;
    struct buffer input;
    struct buffer ids; /* of struct slice */

    struct id_result *results;
    struct copying copying;
    int64_t changed, endpoints_changed;
    char **paused, **removed; /* the endpoints whose events cannot run yet */
};

static size_t id_count(const struct selection *selection)
{
    return selection->ids.bytes / sizeof(struct slice);
}

static int change_ids(struct cli_session *session, struct selection *selection,
                      const char *endpoint, int64_t *changed)
{
    const struct slice *ids = (const void *)selection->ids.data;
    size_t count = id_count(selection);
    int64_t *tokens = memory_resize(NULL, count + 1, sizeof *tokens);
    int64_t *positions = memory_resize(NULL, count + 1, sizeof *positions);
    enum change_outcome *outcomes = memory_resize(NULL, count + 1, sizeof *outcomes);
    int result = details_find(session->client, endpoint, ids, count, tokens, &session->err);
    if (result == 0)
        result = selection->to ? copy_tokens(session->client, &selection->copying, endpoint, tokens,
                                             count, positions, &session->err)
                               : bulk_change_tokens(session->client, selection->change, endpoint,
                                                    tokens, count, outcomes, changed,
                                                    output_progress(), &session->err);
    for (size_t i = 0; result == 0 && i < count; i++) {
        struct id_result *id = &selection->results[i];
        id->is_found |= selection->to ? positions[i] != 0 : outcomes[i] != OUTCOME_MISSING;
        id->is_running |= !selection->to && outcomes[i] == OUTCOME_RUNNING;
        id->token = tokens[i] ? tokens[i] : id->token;
    }
    free(outcomes);
    free(positions);
    free(tokens);
    return result;
}

static enum exit_code explain_ids(const struct cli_session *session,
                                  const struct selection *selection, char *const *names)
{
    const struct slice *ids = (const void *)selection->ids.data;
    char *endpoints = names_text(names);
    enum exit_code code = EXIT_OK;
    for (size_t i = 0; i < id_count(selection); i++)
        if (!selection->results[i].is_found)
            code = cli_session_explain_missing(session, endpoints, ids[i],
                                               selection->results[i].token);
        else if (selection->results[i].is_running)
            code =
                cli_fail(EXIT_NO, "\"%.*s\" is running, and was not %s; wait for its hook to end",
                         (int)ids[i].bytes, ids[i].data, selection->done);
    free(endpoints);
    return code;
}

static void note_if_held(struct cli_session *session, struct selection *selection,
                         const char *endpoint)
{
    struct counts counts;
    if (!config_endpoint(session->config, endpoint))
        words_add(&selection->removed, memory_copy_text(endpoint));
    else if (counts_read(session->client, endpoint, &counts, &(struct error){0}) == 0 &&
             counts.paused)
        words_add(&selection->paused, memory_copy_text(endpoint));
}

static void tell_held(const struct cli_session *session, const struct selection *selection)
{
    char *removed = names_text(selection->removed), *paused = names_text(selection->paused);
    if (*removed)
        output_note("%s is not in %s, so no hook runs them", removed, session->config->file);
    if (words_count(selection->paused) == 1)
        output_note("%s is paused; they run after: webhook-receiver resume %s", paused, paused);
    else if (*paused)
        output_note("%s are paused; their events run after `resume`", paused);
    free(removed);
    free(paused);
}

static int change_endpoint(struct cli_session *session, struct selection *selection,
                           const char *endpoint, bool is_only)
{
    int64_t changed = 0;
    int result = selection->is_by_id ? change_ids(session, selection, endpoint, &changed)
                                     : bulk_change_states(session->client, selection->change,
                                                          endpoint, selection->states, &changed,
                                                          output_progress(), &session->err);
    selection->changed += changed;
    selection->endpoints_changed += changed > 0;
    if (is_only || (changed && selection->endpoints_changed <= MOST_LINES))
        output_line("%s %" PRId64 " event%s of %s", selection->done, changed,
                    output_plural(changed), endpoint);
    if (selection->change == CHANGE_REPLAY && (is_only || changed))
        note_if_held(session, selection, endpoint);
    return result;
}

static int change_in_place(struct cli_session *session, struct selection *selection,
                           char *const *names)
{
    bool is_only = words_count(names) == 1;
    int result = 0;
    for (char *const *name = names; result == 0 && *name; name++) {
        /* No hook would run what a pattern finds at an endpoint that was removed. */
        if (!is_only && selection->change == CHANGE_REPLAY &&
            !config_endpoint(session->config, *name))
            continue;
        if (change_endpoint(session, selection, *name, is_only) < 0)
            result = omissions_add_endpoint(is_only ? NULL : &session->omissions, session->client,
                                            *name, &session->err);
    }
    if (!is_only && (!selection->changed || selection->endpoints_changed > MOST_LINES))
        output_line("%s %" PRId64 " event%s in all, of %" PRId64 " endpoints", selection->done,
                    selection->changed, output_plural(selection->changed),
                    selection->endpoints_changed);
    return result;
}

static void tell_copies(const struct copying *copying)
{
    const struct placed *placed = &copying->placed;
    const char *to = copying->to->name;
    output_line("queued %" PRId64 " event%s at %s", placed->added, output_plural(placed->added),
                to);
    if (placed->spooled)
        output_line("put %" PRId64 " more in the spool, until %s has room in Redis",
                    placed->spooled, to);
    if (placed->duplicates)
        output_line("skipped %" PRId64 " that it has had", placed->duplicates);
    if (copying->not_taken)
        output_line("skipped %" PRId64 " that its `events`, `when` or `input` do not take",
                    copying->not_taken);
}

static int copy_selected(struct cli_session *session, struct selection *selection,
                         char *const *names)
{
    selection->copying.omissions = &session->omissions;
    selection->copying.progress = output_progress();
    int result = selection->is_by_id ? 0
                                     : copy_states(session->client, &selection->copying, names,
                                                   selection->states, &session->err);
    for (char *const *name = names; selection->is_by_id && result == 0 && *name; name++)
        result = change_ids(session, selection, *name, NULL);
    tell_copies(&selection->copying);
    note_if_held(session, selection, selection->copying.to->name);
    return result;
}

static enum exit_code find_destination(const struct config *config, struct selection *selection,
                                       char *const *names)
{
    const struct endpoint *to = selection->copying.to = cli_endpoint(config, selection->to);
    if (!to)
        return EXIT_USAGE;
    if (!endpoint_has_hook(to))
        return cli_fail(EXIT_USAGE, "%s has no hook; name an endpoint that takes from it",
                        to->name);
    if (words_count(names) == 1 && strcmp(names[0], to->name) == 0)
        return cli_fail(EXIT_USAGE,
                        "--to names the same endpoint; leave it out to run its events again");
    return EXIT_OK;
}

static enum exit_code change_selected(struct cli_session *session, char **names, void *context)
{
    struct selection *selection = context;
    if (selection->to && find_destination(session->config, selection, names) != EXIT_OK)
        return EXIT_USAGE;
    selection->results = memory_zeroed((id_count(selection) + 1) * sizeof *selection->results);
    int result = (selection->to ? copy_selected : change_in_place)(session, selection, names);
    tell_held(session, selection);
    return result < 0 ? cli_session_fail(session) : explain_ids(session, selection, names);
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
    selection->to = cli_option(invocation, "to");
    selection->is_by_id = cli_operand(invocation, 1);
    if (!options_states(invocation, &selection->states))
        return EXIT_USAGE;
    if (all == (cli_operand(invocation, 0) != NULL))
        return cli_fail(EXIT_USAGE, "give either an ENDPOINT or --all");
    if (selection->is_by_id == (selection->states != 0))
        return cli_fail(EXIT_USAGE, all ? "--all needs --state" : "give either IDs or --state");
    if (selection->states & 1U << STATE_RUNNING && !selection->to)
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
        code = cli_session_run_each(invocation, 1, change_selected, selection);
    words_free(selection->paused);
    words_free(selection->removed);
    free(selection->results);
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
            {"to", 0, "ENDPOINT",
             "queue copies there instead, if it takes them and has not had them"},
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
