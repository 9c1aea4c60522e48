#include "operations/events/erase.h"
#include "base/memory.h"
#include "cli/common/cli_session.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/common/table.h"
#include "operations/common/json.h"
#include "operations/endpoints/names.h"
#include "store/maintenance/aof_rewrite.h"
#include <inttypes.h>

static const char *const place_names[FINDING_PLACES] = {
    [FOUND_IN_EVENT] = "event",
    [FOUND_IN_OUTPUT] = "output",
    [FOUND_IN_SPOOL] = "spool",
    [FOUND_IN_REJECTION] = "refusal",
};

struct view {
    struct erasure erasure;
    struct table *table; /* NULL for JSON */
    int64_t counts[FINDING_PLACES], total;
    char **endpoints; /* those that -e chose */
};

static void print_finding(void *context, const struct finding *finding)
{
    struct view *view = context;
    view->counts[finding->place]++;
    view->total++;
    if (view->table) {
        table_add_text(view->table, finding->place == FOUND_IN_REJECTION
                                        ? "rejected"
                                        : place_names[finding->place]);
        table_add_time(view->table, finding->received_ms);
        table_add(view->table, finding->endpoint);
        table_add(view->table, finding->id);
        table_add_text(view->table, finding->state);
        table_add(view->table, finding->excerpt);
        return;
    }
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "where", place_names[finding->place]);
    text_add_member(json, "endpoint", finding->endpoint);
    text_add_member(json, "id", finding->id);
    cJSON_AddStringToObject(json, "state", finding->state);
    json_add_time(json, "received_at", finding->received_ms);
    text_add_member(json, "match", finding->excerpt);
    output_json(json);
}

static void summarise(const struct view *view, const struct config *config)
{
    void (*say)(const char *, ...) = view->table ? output_line : output_note;
    const int64_t *counts = view->counts;
    say("%s %" PRId64 " event%s, the hook output of %" PRId64 " more, %" PRId64
        " in the spool and %" PRId64 " rejected request%s.",
        view->erasure.only_lists ? "Found" : "Erased", counts[FOUND_IN_EVENT],
        output_plural(counts[FOUND_IN_EVENT]), counts[FOUND_IN_OUTPUT], counts[FOUND_IN_SPOOL],
        counts[FOUND_IN_REJECTION], output_plural(counts[FOUND_IN_REJECTION]));
    char *endpoints = names_text(view->endpoints);
    if (*endpoints)
        say("Only these endpoints were searched: %s.", endpoints);
    free(endpoints);
    struct slice search = slice_of(view->erasure.search);
    if (*search.data == ' ' || search.data[search.bytes - 1] == ' ')
        say("The text starts or ends with a space, which a match must have too.");
    if (view->erasure.only_lists) {
        say(view->total ? "Nothing was changed. To erase all of these, add --yes."
                        : "With --yes, copies of events that are gone already leave the disk too.");
        return;
    }
    say("Out of reach: logs, which hold ids and hook output; backups; whatever your hooks stored "
        "or sent on; and other machines.");
    if (!config_has_private_redis(config))
        say("Run this on each receiver's machine, for its spool and rejected requests. Redis's own "
            "dump "
            "files and its replicas' files keep their copies until they are written anew.");
}

/* Damage may hide the text. A listing is then incomplete, while erasure blanks those bytes. */
static int tell_of_damaged_spool(struct cli_session *session, const struct erasure *erasure)
{
    struct omissions blanked = {0};
    int result =
        spooled_find_damage(session->config, erasure->endpoints,
                            erasure->only_lists ? erasure->omissions : &blanked, &session->err);
    for (char **cause = blanked.causes; cause && *cause; cause++)
        output_note("warning: %s. It cannot be searched, so it is erased too.", *cause);
    omissions_release(&blanked);
    return result;
}

/* The spool is in use when Redis is away, so this machine's files are dealt with even then. */
static enum exit_code erase_matches(struct cli_session *session, struct view *view)
{
    enum exit_code code = cli_session_connect(session);
    if (cli_session_is_interrupted())
        return code;
    char *const *patterns = view->erasure.endpoints;
    enum exit_code choice =
        patterns ? cli_session_choose(session, patterns, &view->endpoints) : EXIT_OK;
    if (choice != EXIT_OK)
        return choice;
    bool has_failed =
        tell_of_damaged_spool(session, &view->erasure) < 0 ||
        erase_from_files(session->config, &view->erasure, &session->err) < 0 ||
        (code == EXIT_OK && erase_from_redis(session->client, &view->erasure, &session->err) < 0);
    table_flush(view->table);
    if (has_failed)
        return cli_session_fail(session);
    if (code != EXIT_OK)
        return cli_fail(
            code,
            "only the spool and the rejected requests were %s; run this again once Redis is back",
            view->erasure.only_lists ? "searched" : "erased from");
    return EXIT_OK;
}

static void note_holder(void *context, const struct finding *finding)
{
    char ***holders = context, *name = memory_copy_slice(finding->endpoint);
    if (finding->place != FOUND_IN_REJECTION && (!*holders || !words_choose(*holders, name)))
        words_add(holders, name);
    else
        free(name);
}

/* A client's source and destinations each hold a copy, and it is easy to name only some of them. */
static void warn_of_copies(struct cli_session *session, const struct erasure *erasure)
{
    char **related = names_related(session->config, erasure->endpoints), **holders = NULL;
    struct erasure search = {.search = erasure->search,
                             .endpoints = related,
                             .only_lists = true,
                             .found = note_holder,
                             .context = &holders,
                             .omissions = &session->omissions};
    if (*related && (erase_from_files(session->config, &search, &session->err) < 0 ||
                     erase_from_redis(session->client, &search, &session->err) < 0))
        omissions_add(&session->omissions, &session->err);
    char *text = names_text(holders);
    if (holders)
        output_note("warning: the same deliveries also go to %s, where the text stays. To erase it "
                    "there too, add each with -e.",
                    text);
    free(text);
    words_free(holders);
    words_free(related);
}

static enum exit_code erase(struct cli_session *session, struct view *view)
{
    enum exit_code code = erase_matches(session, view);
    if (code != EXIT_OK)
        return code;

    int result = 0;
    /* The file is rewritten even with no match, since it may hold events that have expired. */
    if (!view->erasure.only_lists) {
        progress_begin(view->erasure.progress, "rewriting Redis's append-only file", 0);
        result = aof_rewrite(session->client, &session->err);
    }
    summarise(view, session->config);
    if (result < 0)
        return cli_fail(EXIT_NO,
                        "copies stay in Redis's append-only file until it is rewritten: %s",
                        session->err.message);
    warn_of_copies(session, &view->erasure);
    return EXIT_OK;
}

static enum exit_code run(const struct invocation *invocation)
{
    const char *search = cli_option(invocation, "search");
    if (!search || !slice_trim(slice_of(search)).bytes)
        return cli_fail(EXIT_USAGE,
                        "erase needs --search with some text, such as an e-mail address");
    if (cli_repeated_option(invocation, "search", 1))
        return cli_fail(EXIT_USAGE, "erase takes one --search; run it once for each text");
    struct cli_session session;
    char **patterns = options_endpoints(invocation, 0);
    struct view view = {
        .erasure = {.search = search,
                    .endpoints = patterns,
                    .only_lists = !cli_option(invocation, "yes"),
                    .found = print_finding,
                    .context = &view,
                    .omissions = &session.omissions,
                    .progress = output_progress()},
    };
    if (!cli_option(invocation, "json"))
        view.table = table_of("WHERE", "RECEIVED", "ENDPOINT", "ID", "STATE", "MATCH");
    enum exit_code code = cli_session_open(&session, invocation);
    if (code == EXIT_OK)
        code = erase(&session, &view);
    table_free(view.table);
    words_free(view.endpoints);
    words_free(patterns);
    return cli_session_close(&session, code);
}

const struct cli_command cli_erase = {
    .name = "erase",
    .summary = "Remove one person's data from events, hook output and rejected requests",
    .details =
        "Without --yes it only lists what it found. An event that holds the text is removed\n"
        "in any state, and its duplicates stay blocked. The search is that of events list.",
    .options =
        (const struct cli_option[]){
            {"search", 0, "TEXT", "what to look for, such as an e-mail address"},
            OPTION_ENDPOINT,
            {"yes", 'y', NULL, "erase it"},
            {"json", 0, NULL, "print one object per match"},
            {0},
        },
    .run = run,
};
