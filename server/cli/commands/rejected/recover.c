#include "cli/commands/rejected/rejected_args.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "operations/rejected/recovery.h"
#include <inttypes.h>

static void print_recovery(const struct recovery *recovery)
{
    static const char *const meanings[RECOVERY_OUTCOMES] = {
        [RECOVERY_RECOVERED] = "recovered",
        [RECOVERY_DUPLICATE] = "duplicate: accepted before",
        [RECOVERY_IGNORED] = "ignored: authentic, but not in `events`",
        [RECOVERY_REFUSED] = "still refused: `rejected show` says why",
        [RECOVERY_STALE] = "stale: authentic, but --tolerance is needed to allow for a wrong clock",
        [RECOVERY_EXPIRED] = "expired: older than dedup_ttl, so they may have run already",
        [RECOVERY_UNSURE] = "unsure: they may be replays of events that are no longer held",
    };
    for (size_t i = 0; i < RECOVERY_OUTCOMES; i++)
        if (recovery->counts[i] || i == RECOVERY_RECOVERED)
            output_line("%" PRId64 " %s", recovery->counts[i], meanings[i]);
}

static enum exit_code recover(struct rejected_args *args, void *tolerance_ms)
{
    struct cli_session *session = &args->session;
    struct recovery recovery;
    if (cli_session_connect(session) != EXIT_OK)
        return EXIT_NO;
    if (recovery_run(session->client, &args->filter, *(int64_t *)tolerance_ms, &recovery,
                     &session->err) < 0)
        return cli_session_fail(session);
    if (args->filter.id && memcmp(&recovery, &(struct recovery){0}, sizeof recovery) == 0)
        return rejected_args_report_total(args, 0);
    if (args->as_json)
        output_json(recovery_json(&recovery));
    else
        print_recovery(&recovery);
    return EXIT_OK;
}

static enum exit_code run(const struct invocation *invocation)
{
    int64_t tolerance_ms = 0;
    if (!options_duration(invocation, "tolerance", &tolerance_ms))
        return EXIT_USAGE;
    if (cli_option(invocation, "tolerance") && !tolerance_ms)
        return cli_fail(EXIT_USAGE, "--tolerance must be above zero");
    return rejected_args_run(invocation, CONFIG_NEEDS_SECRETS | CONFIG_NEEDS_REDIS, 0, recover,
                             &tolerance_ms);
}

const struct cli_command cli_rejected_recover = {
    .name = "rejected recover",
    .operands = "[ENDPOINT] [ID]",
    .max_operands = 2,
    .summary = "Accept the rejected requests that today's secrets verify",
    .details = "Checks each one again as of its arrival. Nothing forged or already accepted gets\n"
               "through, so it is safe to repeat.",
    .options =
        (const struct cli_option[]){
            {"tolerance", 0, "DURATION", "allow for a clock that was this far off"},
            OPTION_ENDPOINT,
            OPTION_SINCE,
            OPTION_UNTIL,
            {"json", 0, NULL, "print the counts as JSON"},
            {0},
        },
    .run = run,
};
