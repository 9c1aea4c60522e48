#include "cli/common/cli.h"
#include "service/service.h"

static enum role role_named(const char *name)
{
    static const char *const names[] = {
        [ROLE_INTAKE] = "intake", [ROLE_HOOKS] = "hooks", [ROLE_ALL] = "all"};
    enum role role = ROLE_ALL;
    while (name && role && strcasecmp(name, names[role]) != 0)
        role--;
    return role;
}

static enum exit_code run(const struct invocation *invocation)
{
    const char *role_name = cli_option(invocation, "role");
    enum role role = role_named(role_name);
    if (!role)
        return cli_fail(EXIT_USAGE, "--role is all, intake or hooks, not \"%s\"", role_name);
    const struct config *config = cli_config(invocation, service_needs(role));
    if (!config)
        return EXIT_USAGE;

    struct error err;
    bool misconfigured = false;
    enum exit_code code = EXIT_OK;
    if (service_run(config, role, &misconfigured, &err) < 0)
        code = cli_fail(misconfigured ? EXIT_USAGE : EXIT_NO, "%s", err.message);
    config_release(config);
    return code;
}

const struct cli_command cli_serve = {
    .name = "serve",
    .summary = "Receive deliveries and run hooks",
    .details = "Runs in the foreground, and logs to standard error. SIGHUP reloads. SIGTERM and\n"
               "Ctrl-C finish what is under way.",
    .options =
        (const struct cli_option[]){
            {"role", 0, "all|intake|hooks", "both jobs (the default), or only one"},
            {0},
        },
    .run = run,
};
