#include "operations/endpoints/status.h"
#include "base/memory.h"
#include "base/units.h"
#include "cli/commands/alerts/current.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/common/table.h"
#include "operations/endpoints/names.h"
#include "os/state_dir.h"
#include <inttypes.h>
#include <sys/param.h>

enum {
    FULL_TABLE_ROWS = 40, /* A longer one is shortened to the rows that matter most. */
    SHORT_TABLE_ROWS = 15,
    MOST_WARNINGS = 5, /* of a kind */
    MOST_PROBLEMS = 5, /* of a kind */
};

struct view {
    bool as_json, shows_all;
    char **patterns;
    struct status status;
    const struct endpoint_status **rows;
    size_t row_count;
};

static int64_t waiting_count(const struct endpoint_status *endpoint)
{
    const int64_t *counts = endpoint->counts.counts;
    return counts[STATE_PENDING] + counts[STATE_RETRYING] + endpoint->spooled.events;
}

static int urgency_of(const struct endpoint_status *endpoint)
{
    const struct counts *counts = &endpoint->counts;
    if (counts_are_partial(counts) || endpoint->past_redis_share || endpoint->is_past_spool_share)
        return 4;
    if (counts->counts[STATE_DEAD] || counts->counts[STATE_RETRYING] || !endpoint->configured)
        return 3;
    return waiting_count(endpoint) ? 2 : counts->paused || endpoint->is_off;
}

static int most_urgent_first(const void *left, const void *right)
{
    const struct endpoint_status *a = *(const struct endpoint_status *const *)left,
                                 *b = *(const struct endpoint_status *const *)right;
    if (urgency_of(a) != urgency_of(b))
        return urgency_of(b) - urgency_of(a);
    if (a->redis_bytes != b->redis_bytes)
        return a->redis_bytes < b->redis_bytes ? 1 : -1;
    return a < b ? -1 : 1;
}

static void add_size(struct table *table, int64_t bytes, bool is_past_share)
{
    char *text = memory_format("%s%s", bytes ? units_size_text(bytes).text : "-",
                               is_past_share ? " (full)" : "");
    table_add_text(table, text);
    free(text);
}

static void add_row(struct table *table, const struct endpoint_status *endpoint, const char *hooks)
{
    const struct counts *counts = &endpoint->counts;
    table_add_text(table, endpoint->name);
    table_add_text(table, hooks);
    for (enum state state = 0; state < STATES; state++)
        table_add_number(table, counts->counts[state]);
    bool waits = counts->counts[STATE_PENDING] || counts->counts[STATE_RETRYING];
    table_add_text(table, waits ? units_duration_text(counts->oldest_wait_ms).text : "-");
    add_size(table, endpoint->redis_bytes, endpoint->past_redis_share);
    add_size(table, endpoint->spooled.bytes, endpoint->is_past_spool_share);
}

static void add_sum(struct table *table, const struct endpoint_status *const *rows, size_t count)
{
    struct endpoint_status sum = {.name = memory_format("(%zu others)", count)};
    for (size_t i = 0; i < count; i++) {
        for (enum state state = 0; state < STATES; state++)
            sum.counts.counts[state] += rows[i]->counts.counts[state];
        sum.counts.oldest_wait_ms = MAX(sum.counts.oldest_wait_ms, rows[i]->counts.oldest_wait_ms);
        sum.redis_bytes += rows[i]->redis_bytes;
        sum.spooled.bytes += rows[i]->spooled.bytes;
    }
    add_row(table, &sum, "");
    free(sum.name);
}

static const char *hooks_of(const struct config *config, const struct endpoint_status *endpoint)
{
    if (counts_are_partial(&endpoint->counts))
        return "error";
    if (endpoint->is_off && !endpoint->counts.paused)
        return "off";
    const struct endpoint *configured = config_endpoint(config, endpoint->name);
    if (!endpoint->is_served && !(configured && endpoint_has_hook(configured)))
        return "none";
    if (endpoint->counts.paused)
        return "paused";
    return endpoint->is_served ? "on" : "stopped";
}

static void print_table(const struct config *config, struct view *view)
{
    struct table *table =
        table_of("ENDPOINT", "HOOKS", ">PENDING", ">RUNNING", ">RETRYING", ">DONE", ">DEAD",
                 ">IGNORED", ">SKIPPED", ">OLDEST WAIT", ">REDIS", ">SPOOL");
    bool is_short = !view->shows_all && view->row_count > FULL_TABLE_ROWS;
    size_t shown = is_short ? SHORT_TABLE_ROWS : view->row_count;
    if (is_short)
        qsort((void *)view->rows, view->row_count, sizeof(const struct endpoint_status *),
              most_urgent_first);
    for (size_t i = 0; i < shown; i++)
        add_row(table, view->rows[i], hooks_of(config, view->rows[i]));
    if (is_short)
        add_sum(table, view->rows + shown, view->row_count - shown);
    table_free(table);
    if (is_short)
        output_line("Those in trouble and the largest come first. --all shows every endpoint.");
    output_line("%s", "");
}

static void print_memory(const struct config *config, const struct redis_memory *memory)
{
    struct buffer text = {0};
    buffer_format(&text, "%s, using %s", config_has_private_redis(config) ? "private" : "shared",
                  units_size_text(memory->used_bytes).text);
    if (memory->limit_bytes)
        buffer_format(&text, " of %s", units_size_text(memory->limit_bytes).text);
    output_field("Redis", buffer_slice(&text));
    buffer_release(&text);
}

static void print_machine(const struct config *config, const struct spooled_part *spooled)
{
    struct buffer text = {0};
    if (spooled->events)
        buffer_format(&text, "%s%" PRId64 " event%s (%s) waiting for Redis",
                      spooled->uncounted_bytes ? "about " : "", spooled->events,
                      output_plural(spooled->events), units_size_text(spooled->bytes).text);
    output_field("Spool", text.bytes ? buffer_slice(&text) : slice_of("empty"));

    buffer_clear(&text);
    buffer_format(&text, "%s on %s", state_dir_is_served(config->state_dir) ? "up" : "stopped",
                  config->state_dir);
    output_field("Receiver", buffer_slice(&text));
    buffer_release(&text);
}

static void warn_of(char **names, const char *what, const char *detail)
{
    char *text = names_text(names);
    if (*text)
        output_note("warning: %s%s%s", text, what, detail);
    free(text);
    words_free(names);
}

static void warn_of_endpoints(const struct config *config, const struct view *view)
{
    char **removed = NULL, **refusing = NULL;
    int past_share = 0;
    for (size_t i = 0; i < view->row_count; i++) {
        const struct endpoint_status *endpoint = view->rows[i];
        if (!endpoint->configured && !endpoint->is_served)
            words_add(&removed, memory_copy_text(endpoint->name));
        if (endpoint->is_past_spool_share)
            words_add(&refusing, memory_copy_text(endpoint->name));
        if (endpoint->past_redis_share && past_share++ < MOST_WARNINGS)
            output_note(
                "warning: %s is past its share of Redis, so its new events wait in the spool. %s",
                endpoint->name, endpoint->past_redis_share);
    }
    char *where = memory_format(" not in %s, so no hook runs them; `purge` removes what is left",
                                config->file);
    warn_of(removed, words_count(removed) > 1 ? " have events but are" : " has events but is",
            where);
    warn_of(refusing, words_count(refusing) > 1 ? " are past their" : " is past its",
            " share of the spool, so senders get 503. Make room in Redis, or raise spool_size.");
    free(where);
}

static void warn_of_memory(const struct config *config, const struct status *status)
{
    if (status_memory_is_short(&status->memory))
        output_note("warning: Redis is using %s of its %s of memory; when it is full, new events "
                    "wait in the spool. Raise %s.",
                    units_size_text(status->memory.used_bytes).text,
                    units_size_text(status->memory.limit_bytes).text,
                    config_has_private_redis(config) ? "the memory setting and reload"
                                                     : "its maxmemory");
}

static enum exit_code read_rows(struct cli_session *session, const struct spooled *spooled,
                                struct view *view)
{
    char **names = NULL;
    enum exit_code code = cli_session_connect(session);
    if (code == EXIT_OK && view->patterns)
        code = cli_session_choose(session, view->patterns, &names);
    words_free(names);
    if (code != EXIT_OK)
        return code;
    struct status *status = &view->status;
    if (status_read_with(session->client, spooled, status, &session->err) < 0)
        return cli_session_fail(session);
    view->rows =
        memory_resize(NULL, status->endpoint_count + 1, sizeof(const struct endpoint_status *));
    for (size_t i = 0; i < status->endpoint_count; i++)
        if (words_choose(view->patterns, status->endpoints[i].name))
            view->rows[view->row_count++] = &status->endpoints[i];
    session->omissions = status->omissions;
    status->omissions = (struct omissions){0};
    return EXIT_OK;
}

/* A problem that is no endpoint's concerns whichever were chosen. Returns how many there are. */
static size_t print_problems(const struct problems *problems, const struct view *view)
{
    const struct problem **list = problems_in_order(problems);
    size_t total = 0, counts[PROBLEM_KINDS] = {0};
    for (const struct problem **each = list; *each; each++) {
        const struct problem *problem = *each;
        if (*problem->endpoint && !words_choose(view->patterns, problem->endpoint))
            continue;
        total++;
        if (view->as_json)
            output_json(problem_json(problem));
        else if (view->shows_all || ++counts[problem->kind] <= MOST_PROBLEMS)
            output_line("%s: %s", problem_names[problem->kind], problem->text);
    }
    for (enum problem_kind kind = 0; kind < PROBLEM_KINDS; kind++)
        if (counts[kind] > MOST_PROBLEMS)
            output_line("%s: %zu more, which --all shows.", problem_names[kind],
                        counts[kind] - MOST_PROBLEMS);
    free(list);
    return total;
}

static enum exit_code check(struct cli_session *session, struct view *view)
{
    if (!state_dir_is_served(session->config->state_dir))
        cli_session_connect(session);
    /* A mistyped name must not pass the check. */
    char **names = NULL;
    enum exit_code code =
        words_count(view->patterns) ? cli_session_choose(session, view->patterns, &names) : EXIT_OK;
    words_free(names);
    if (code != EXIT_OK)
        return code;

    struct problems problems = current_problems(session, false);
    view->shows_all = true;
    if (print_problems(&problems, view))
        code = EXIT_NO;
    if (!problems_are_complete(&problems))
        code = cli_fail(EXIT_NO, "the store could not be checked: %s", problems.unknown.message);
    if (code == EXIT_OK && !view->as_json)
        output_line("no problems");
    problems_release(&problems);
    return code;
}

static void add_problems(struct cli_session *session, const struct view *view)
{
    struct problems problems = current_problems(session, false);
    if (problems.count) {
        output_line("%s", "");
        print_problems(&problems, view);
    }
    problems_release(&problems);
}

/* What this machine knows by itself matters most when Redis is away, so it is printed even then. */
static enum exit_code report(struct cli_session *session, struct view *view)
{
    struct spooled spooled;
    struct error unread;
    bool has_spool = spooled_read(session->config, SPOOLED_COUNT, &spooled, &unread) == 0;
    enum exit_code code = read_rows(session, &spooled, view);
    if (!has_spool)
        omissions_add(&session->omissions, &unread);

    for (size_t i = 0; view->as_json && i < view->row_count; i++)
        output_json(status_endpoint_json(view->rows[i]));
    if (code == EXIT_OK && !view->as_json) {
        print_table(session->config, view);
        print_memory(session->config, &view->status.memory);
    }
    if (code != EXIT_USAGE && !view->as_json) {
        print_machine(session->config, &spooled.total);
        add_problems(session, view);
    }
    warn_of_endpoints(session->config, view);
    warn_of_memory(session->config, &view->status);
    spooled_release(&spooled);
    return code;
}

static enum exit_code run(const struct invocation *invocation)
{
    struct cli_session session;
    struct view view = {.as_json = cli_option(invocation, "json"),
                        .shows_all = cli_option(invocation, "all"),
                        .patterns = options_endpoints(invocation, SIZE_MAX)};
    enum exit_code code = cli_session_open(&session, invocation);
    if (code == EXIT_OK)
        code = cli_option(invocation, "check") ? check(&session, &view) : report(&session, &view);
    status_release(&view.status);
    free((void *)view.rows);
    words_free(view.patterns);
    return cli_session_close(&session, code);
}

const struct cli_command cli_status = {
    .name = "status",
    .operands = "[ENDPOINT...]",
    .max_operands = SIZE_MAX,
    .summary = "Count each endpoint's events by state",
    .details =
        "Also tells of the oldest wait, pauses, and who holds what of Redis and of this\n"
        "machine's spool, and lists the open problems. Exits 1 when Redis cannot be reached.",
    .options =
        (const struct cli_option[]){
            OPTION_ENDPOINT,
            {"all", 0, NULL, "a row for every endpoint, however many there are"},
            {"check", 0, NULL, "print only the open problems, and exit 1 if there is one"},
            {"json", 0, NULL, "print one object per endpoint, or with --check per problem"},
            {0},
        },
    .run = run,
};
