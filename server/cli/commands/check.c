#include "cli/common/cli.h"
#include "cli/common/output.h"
#include <stdio.h>

static void report(const struct endpoint *endpoint)
{
    const struct verifier *verifier = &endpoint->verifier;
    printf("  %s: %s on %s, ", endpoint->name, sender_name(verifier->sender), endpoint->path);
    if (endpoint_is_on(endpoint))
        printf("%zu secret%s\n", verifier->secret_count,
               output_plural((int64_t)verifier->secret_count));
    else
        puts("off until it has a secret");
    for (size_t i = 0; i < verifier->secret_count; i++) {
        const char *usual = secret_doubt(verifier->sender, verifier->secrets[i]);
        if (usual)
            printf("    warning: secret %zu is not in the usual form: %s\n", i + 1, usual);
    }
    if (sender_doubt(verifier->sender))
        printf("    warning: sender %s: %s\n", sender_name(verifier->sender),
               sender_doubt(verifier->sender));
    if (sender_needs_verify_token(verifier->sender) && !verifier->verify_token)
        puts("    warning: with no verify_token, the sender's test of the address is refused");
}

static enum exit_code run(const struct invocation *invocation)
{
    const struct config *config = cli_config(invocation, CONFIG_NEEDS_ALL);
    if (!config)
        return EXIT_USAGE;
    printf("%s is ok\n", config->file);
    for (size_t i = 0; i < config->endpoint_count; i++)
        report(&config->endpoints[i]);
    config_release(config);
    return EXIT_OK;
}

const struct cli_command cli_check = {
    .name = "check",
    .summary = "Check the configuration, its secrets and its hooks",
    .details = "Reports every fault as FILE:LINE and exits 2. It changes nothing, runs no hook,\n"
               "and does not connect to Redis.",
    .run = run,
};
