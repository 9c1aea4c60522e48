#include "operations/endpoints/purge.h"
#include "base/memory.h"
#include "cli/common/cli_session.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/common/table.h"
#include "operations/endpoints/names.h"
#include "store/maintenance/aof_rewrite.h"

/* A pattern passes over the endpoints that are configured, but naming one is a mistake. */
static enum exit_code keep_removed(const struct config *config, char **names, char *const *patterns)
{
    char **kept = names;
    for (char **name = names; *name; name++)
        if (config_endpoint(config, *name))
            free(*name);
        else
            *kept++ = *name;
    *kept = NULL;
    const char *unmatched = names_find_unmatched(names, patterns);
    if (!unmatched)
        return EXIT_OK;
    return cli_fail(EXIT_USAGE, "%s%s%s is still configured. Remove it, reload, and then purge it.",
                    strpbrk(unmatched, "*?[") ? "all that " : "", unmatched,
                    strpbrk(unmatched, "*?[") ? " matches" : "");
}

/* A shared Redis forgets a name at the first purge, while other machines may have files of it, or
 * of the endpoints that are named with it. Drops the patterns that match nothing here. */
static enum exit_code pass_over_purged(struct cli_session *session, char **patterns)
{
    char **names = names_known(session->config, session->client, &session->err), **kept = patterns;
    if (!names)
        return cli_session_fail(session);
    for (char **pattern = patterns; *pattern; pattern++) {
        if (names_find_unmatched(names, (char *[]){*pattern, NULL})) {
            output_note("Nothing of \"%s\" is in Redis or on this machine.", *pattern);
            free(*pattern);
        } else {
            *kept++ = *pattern;
        }
    }
    *kept = NULL;
    words_free(names);
    return EXIT_OK;
}

static enum exit_code list_leftovers(struct cli_session *session, char *const *names)
{
    struct table *table =
        table_of("ENDPOINT", ">EVENTS", ">OF THOSE NOT DONE", ">SPOOLED", ">REJECTED REQUESTS");
    struct leftovers leftovers;
    char *const *name = names;
    for (; *name && purge_count(session->client, *name, &leftovers, &session->err) == 0; name++) {
        table_add_text(table, *name);
        table_add_number(table, leftovers.events);
        table_add_number(table, leftovers.unfinished);
        table_add_number(table, leftovers.spooled);
        table_add_number(table, leftovers.rejections);
    }
    table_free(table);
    return *name ? cli_session_fail(session) : EXIT_OK;
}

static enum exit_code remove_leftovers(struct cli_session *session, char *const *names)
{
    if (purge_run(session->client, names, &session->err) < 0)
        return cli_session_fail(session);
    progress_begin(output_progress(), "rewriting Redis's append-only file", 0);
    if (aof_rewrite(session->client, &session->err) < 0)
        return cli_fail(EXIT_NO,
                        "copies stay in Redis's append-only file until it is rewritten, "
                        "as `erase --yes` does: %s",
                        session->err.message);
    output_line(
        "Purged, with the remembered ids. Logs, backups and what your hooks stored remain.");
    if (!config_has_private_redis(session->config))
        output_line("Run this on each receiver's machine, for its spool and rejected requests.");
    return EXIT_OK;
}

static enum exit_code purge(struct cli_session *session, char *const *patterns, bool is_confirmed)
{
    char **names = NULL;
    enum exit_code code = cli_session_choose(session, patterns, &names);
    if (code == EXIT_OK)
        code = keep_removed(session->config, names, patterns);
    if (code == EXIT_OK)
        code = list_leftovers(session, names);
    if (code == EXIT_OK && is_confirmed)
        code = remove_leftovers(session, names);
    else if (code == EXIT_OK)
        output_line("Nothing was changed. To remove all of this from the disk, add --yes.");
    words_free(names);
    return code;
}

static enum exit_code run(const struct invocation *invocation)
{
    struct cli_session session;
    char **patterns = options_endpoints(invocation, SIZE_MAX);
    enum exit_code code = cli_session_open(&session, invocation);
    if (code == EXIT_OK)
        code = cli_session_connect(&session);
    if (code == EXIT_OK && !config_has_private_redis(session.config))
        code = pass_over_purged(&session, patterns);
    if (code == EXIT_OK && *patterns)
        code = purge(&session, patterns, cli_option(invocation, "yes") != NULL);
    words_free(patterns);
    return cli_session_close(&session, code);
}

const struct cli_command cli_purge = {
    .name = "purge",
    .operands = "ENDPOINT...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Remove all that is left of an endpoint that is no longer configured",
    .details = "That is its events in any state, its ids, its spool and its rejected requests.\n"
               "Without --yes it only counts them. A pattern matches only removed endpoints.",
    .options = (const struct cli_option[]){{"yes", 'y', NULL, "remove it"}, {0}},
    .run = run,
};
