#include "cli/commands/alerts/current.h"
#include "cli/common/output.h"
#include "os/state_dir.h"

static enum exit_code clear(struct cli_session *session)
{
    if (!state_dir_is_served(session->config->state_dir))
        cli_session_connect(session);
    struct problems left = current_problems(session, true);
    enum exit_code code = EXIT_OK;
    if (left.by_endpoint[PROBLEM_DAMAGED].count)
        code = cli_fail(EXIT_NO,
                        "damaged is still open: new damage was found, or %s/damage "
                        "cannot be removed",
                        session->config->state_dir);
    else if (!problems_are_complete(&left) && left.by_endpoint[PROBLEM_STOPPED].count)
        code = cli_fail(EXIT_NO, "not everything was cleared: %s", left.unknown.message);
    else
        output_line("damaged and refused are cleared");
    problems_release(&left);
    return code;
}

static enum exit_code run(const struct invocation *invocation)
{
    struct cli_session session;
    enum exit_code code = cli_session_open(&session, invocation);
    return cli_session_close(&session, code == EXIT_OK ? clear(&session) : code);
}

const struct cli_command cli_alerts_clear = {
    .name = "alerts clear",
    .summary = "Close the problems damaged and refused",
    .details = "The other problems close by themselves once their cause is gone.",
    .run = run,
};
