#include "alerts/alert.h"
#include "base/clock.h"
#include "cli/common/cli.h"
#include "cli/common/output.h"
#include "dispatch/foreground.h"
#include "os/state_dir.h"

static enum exit_code send_test(const struct config *config)
{
    struct alert alert;
    struct buffer detail = {0};
    alert_for_test(&alert, clock_wall_ms());
    struct job job = alert_job(&alert, 1);
    log_configure(LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
    bool was_sent =
        foreground_run(config, &config->alerts.target, &job, output_now, &detail) == ATTEMPT_DONE;
    if (was_sent)
        output_line("The test alert was sent: %s", detail.data);
    else
        cli_fail(EXIT_NO, "the test alert was not sent: %s", detail.data);
    buffer_release(&detail);
    alert_release(&alert);
    return was_sent ? EXIT_OK : EXIT_NO;
}

static enum exit_code run(const struct invocation *invocation)
{
    const struct config *config = cli_config(invocation, CONFIG_NEEDS_ALERTS);
    if (!config)
        return EXIT_USAGE;
    struct error err;
    enum exit_code code;
    if (!endpoint_has_hook(&config->alerts.target))
        code = cli_fail(EXIT_USAGE, "%s has no hook or forward under [alerts]", config->file);
    else if (state_dir_become_owner(config->state_dir, &err) < 0)
        code = cli_fail(EXIT_NO, "%s", err.message);
    else
        code = send_test(config);
    config_release(config);
    return code;
}

const struct cli_command cli_alerts_test = {
    .name = "alerts test",
    .summary = "Send a test alert, and report how it went",
    .details = "It uses [alerts] as the file has it now, and needs no running receiver.",
    .run = run,
};
