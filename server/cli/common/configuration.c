/* Loads a command's configuration, and finds the endpoint that it names. */
#include "base/memory.h"
#include "base/nearest.h"
#include "cli/common/cli.h"
#include "operations/endpoints/names.h"
#include "store/query/counts.h"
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
    if (strpbrk(name, "*?[,")) {
        cli_fail(EXIT_USAGE, "name one endpoint; this command takes no pattern such as \"%s\"",
                 name);
        return NULL;
    }
    char **names = counts_configured_names(config);
    cli_explain_no_endpoint(config, names, name);
    words_free(names);
    return NULL;
}

enum exit_code cli_explain_no_endpoint(const struct config *config, char *const *known,
                                       const char *typed)
{
    struct nearest nearest = {.typed = typed};
    for (char *const *name = known; *name; name++)
        nearest_consider(&nearest, *name);
    char *names = names_text(known);
    cli_fail(EXIT_USAGE, "%s has no endpoint %s\"%s\"; it has %s%s", config->file,
             strpbrk(typed, "*?[") ? "that matches " : "", typed, *names ? names : "none",
             nearest_hint(&nearest).text);
    free(names);
    return EXIT_USAGE;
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
