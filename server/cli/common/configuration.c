/* Loads a command's configuration, and finds the endpoint that it names. */
#include "cli/common/cli.h"
#include <stdio.h>

const struct config *cli_config(const struct invocation *invocation, unsigned needs)
{
    struct buffer faults = {0};
    const struct config *config = config_load(cli_option(invocation, "config"), needs, &faults);
    fputs(buffer_slice(&faults).data, stderr);
    buffer_release(&faults);
    return config;
}

const struct endpoint *cli_endpoint(const struct config *config, const char *name)
{
    const struct endpoint *endpoint = config_endpoint(config, name);
    if (endpoint)
        return endpoint;
    struct buffer names = {0};
    for (size_t i = 0; i < config->endpoint_count; i++)
        buffer_format(&names, "%s%s", i ? ", " : "", config->endpoints[i].name);
    cli_fail(EXIT_USAGE, "%s has no endpoint \"%s\"; it has %s", config->file, name, names.data);
    buffer_release(&names);
    return NULL;
}

enum exit_code cli_with_secrets(const struct invocation *invocation, cli_endpoint_fn *work)
{
    const struct config *config = cli_config(invocation, CONFIG_NEEDS_SECRETS);
    const struct endpoint *endpoint =
        config ? cli_endpoint(config, cli_operand(invocation, 0)) : NULL;
    enum exit_code code = EXIT_USAGE;
    if (endpoint && endpoint_is_on(endpoint))
        code = work(invocation, config, endpoint);
    else if (endpoint)
        cli_fail(code, "endpoint %s is off: it has no secret yet", endpoint->name);
    config_release(config);
    return code;
}
