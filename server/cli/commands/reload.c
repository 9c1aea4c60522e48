#include "cli/common/cli.h"
#include "service/control.h"
#include <stdio.h>

static enum exit_code run(const struct invocation *invocation)
{
    const struct config *config = cli_config(invocation, 0);
    if (!config)
        return EXIT_USAGE;

    struct error err;
    struct buffer report = {0};
    bool reloaded = false;
    enum exit_code code = EXIT_OK;
    if (control_reload(config->state_dir, &reloaded, &report, &err) < 0) {
        code = cli_fail(EXIT_NO, "%s", err.message);
    } else if (reloaded) {
        printf("reloaded\n%s", report.data);
    } else {
        fputs(report.data, stderr);
        code = cli_fail(EXIT_USAGE, "not reloaded; the receiver goes on as it was");
    }
    buffer_release(&report);
    config_release(config);
    return code;
}

const struct cli_command cli_reload = {
    .name = "reload",
    .summary = "Make the running receiver read its file and secrets again",
    .details = "All or nothing, and no request fails. Waits, and prints the result.",
    .run = run,
};
