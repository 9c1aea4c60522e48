#include "store/query/ids.h"
#include "cli/common/cli_session.h"
#include "cli/common/output.h"
#include <inttypes.h>

static void report(const char *endpoint, const struct trimmed_ids *ids, bool changes)
{
    output_line(
        "%s: %s %" PRId64 " id%s, and %s %" PRId64 " of the other %" PRId64 " expire sooner",
        endpoint, changes ? "forgot" : "would forget", ids->forgotten,
        output_plural(ids->forgotten), changes ? "made" : "would make", ids->shortened, ids->kept);
}

static enum exit_code trim(struct cli_session *session, char **names, void *context)
{
    bool changes = *(bool *)context, is_single = !names[1];
    int64_t trimmed = 0;
    for (char **name = names; *name; name++) {
        const struct endpoint *endpoint = config_endpoint(session->config, *name);
        struct trimmed_ids ids;
        if (!endpoint && is_single)
            return cli_fail(EXIT_USAGE, "%s is no longer configured; `purge` removes its ids",
                            *name);
        if (!endpoint)
            continue;
        if (ids_trim(session->client, *name, endpoint->dedup_ttl_ms, changes, &ids, &session->err) <
            0)
            return cli_session_fail(session);
        if (ids.forgotten || ids.shortened) {
            trimmed++;
            report(*name, &ids, changes);
        }
    }
    if (!trimmed)
        output_line("No id is remembered for longer than its endpoint's dedup_ttl.");
    else if (!changes)
        output_line("Nothing was changed. To do this, add --yes. A delivery whose id is forgotten "
                    "runs again if it is repeated.");
    return EXIT_OK;
}

static enum exit_code run(const struct invocation *invocation)
{
    bool changes = cli_option(invocation, "yes");
    return cli_session_run_each(invocation, SIZE_MAX, trim, &changes);
}

const struct cli_command cli_ids_trim = {
    .name = "ids trim",
    .operands = "ENDPOINT...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Apply a shortened dedup_ttl to the ids that are held",
    .details = "An id is otherwise remembered for the dedup_ttl that was set when it came.\n"
               "Without --yes it only says what it would do.",
    .options = (const struct cli_option[]){{"yes", 'y', NULL, "do it"}, {0}},
    .run = run,
};
