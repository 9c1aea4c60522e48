#include "base/clock.h"
#include "cli/commands/events/filters.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"
#include "cli/common/table.h"
#include "operations/common/attempts.h"
#include "operations/endpoints/spooled.h"
#include "operations/events/follow.h"
#include <stdio.h>

enum {
    TABLE_LIMIT = 50,
    FOLLOW_LIMIT = 10,
    FOLLOW_EVERY_MS = 200,
    FOLLOW_REST_FACTOR = 4, /* a costly poll earns Redis a longer rest */
};

struct view {
    struct listing listing;
    bool follows, has_own_limit;
    struct table *table; /* NULL for JSON */
    int64_t printed;
};

static void add_row(struct table *table, const struct stored_event *event)
{
    struct buffer last_error = {0};
    attempts_add_last_error(&last_error, event);
    table_add_time(table, event->record.received_ms);
    table_add(table, event->record.endpoint);
    table_add(table, event->record.id);
    table_add(table, event->record.type.bytes ? event->record.type : slice_of("-"));
    table_add_text(table, state_names[event->state]);
    table_add_number(table, event->attempts);
    table_add(table, buffer_slice(&last_error));
    buffer_release(&last_error);
}

static enum walk_step print_event(void *context, const struct stored_event *event,
                                  struct error *err)
{
    (void)err;
    struct view *view = context;
    view->printed++;
    if (view->table)
        add_row(view->table, event);
    else
        output_json(listing_event_json(event));
    return ferror(stdout) ? WALK_STOP : WALK_ON;
}

static enum exit_code list_once(struct cli_session *session, struct view *view)
{
    int64_t next;
    view->listing.progress = view->listing.search || view->listing.type ? output_progress() : NULL;
    if (listing_run(session->client, &view->listing, print_event, view, &next, &session->err) < 0)
        return cli_session_fail(session);
    table_flush(view->table);
    if (view->table && !view->printed)
        output_note("No events found.");
    if (next && !view->has_own_limit)
        output_note("These are the newest %d. --limit N shows more, and --limit 0 all.",
                    TABLE_LIMIT);
    if (spooled_any(session->config, session->patterns))
        output_note("More events wait in the spool, and are listed once Redis has taken them.");
    return EXIT_OK;
}

static enum exit_code list_and_follow(struct cli_session *session, struct view *view)
{
    struct follow follow = {.listing = &view->listing};
    bool was_failing = false;
    while (!cli_session_is_interrupted() && !output_reader_has_left() && !ferror(stdout)) {
        int64_t started_ms = clock_steady_ms();
        bool is_failing =
            follow_poll(&follow, session->client, print_event, view, &session->err) < 0;
        int64_t rest_ms = is_failing ? 0 : (clock_steady_ms() - started_ms) * FOLLOW_REST_FACTOR;
        table_flush(view->table);
        if (is_failing && !was_failing && !cli_session_is_interrupted())
            output_note("%s; still trying", session->err.message);
        was_failing = is_failing;
        cli_session_tell_omissions(session);
        fflush(stdout);
        clock_sleep_ms(FOLLOW_EVERY_MS + (view->listing.states ? rest_ms : 0));
    }
    follow_release(&follow);
    return EXIT_OK;
}

static enum exit_code list(struct cli_session *session, char **names, void *context)
{
    (void)names;
    struct view *view = context;
    view->listing.endpoints = session->patterns;
    view->listing.omissions = &session->omissions;
    return view->follows ? list_and_follow(session, view) : list_once(session, view);
}

static enum exit_code run(const struct invocation *invocation)
{
    bool as_json = cli_option(invocation, "json");
    struct view view = {
        .follows = cli_option(invocation, "follow"),
        .has_own_limit = cli_option(invocation, "limit"),
        .listing = {.parts = EVENT_ATTEMPT_LOG | EVENT_DAMAGED},
    };
    view.listing.limit = view.follows ? FOLLOW_LIMIT : as_json ? 0 : TABLE_LIMIT;
    if (!filters_read(invocation, &view.listing) || !options_limit(invocation, &view.listing.limit))
        return EXIT_USAGE;
    if (view.follows && view.listing.period.until_ms)
        return cli_fail(EXIT_USAGE, "give either --follow or --until");
    if (!as_json)
        view.table =
            table_of("RECEIVED", "ENDPOINT", "ID", "TYPE", "STATE", ">ATTEMPTS", "LAST ERROR");
    enum exit_code code = cli_session_run_each(invocation, 0, list, &view);
    table_free(view.table);
    return code;
}

const struct cli_command cli_events_list = {
    .name = "events list",
    .summary = "List events, newest first",
    .details = "The states are pending, running, retrying, done, dead, ignored and skipped.\n"
               "A search covers bodies, ids, types, headers, queries and hook output. It ignores\n"
               "letter case, and reads JSON escapes and percent-encoding.",
    .options =
        (const struct cli_option[]){
            FILTER_OPTIONS,
            {"limit", 'n', "N", "at most N, or 0 for all (default: 50, and all with --json)"},
            {"follow", 'f', NULL, "print the last 10 (none with -n 0), and then each new one"},
            {"json", 0, NULL, "print one object per event"},
            {0},
        },
    .run = run,
};
