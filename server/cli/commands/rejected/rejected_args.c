#include "cli/commands/rejected/rejected_args.h"
#include "base/words.h"
#include "cli/common/output.h"
#include "os/state_dir.h"
#include <inttypes.h>

enum {
    ID_DIGITS = 12
};

static bool looks_like_id(const char *text)
{
    return strlen(text) == ID_DIGITS && strspn(text, "0123456789abcdefABCDEF") == ID_DIGITS;
}

/* Returns the patterns, for words_free. */
static char **read_operands(const struct invocation *invocation, struct rejected_args *args)
{
    const char *first = cli_operand(invocation, 0), *second = cli_operand(invocation, 1);
    bool is_id =
        first && !second && looks_like_id(first) && !config_endpoint(args->session.config, first);
    args->filter.id = is_id ? first : second;
    return options_endpoints(invocation, is_id ? 0 : 1);
}

/* An operator whose shell lacks the secrets must still be able to see what was rejected. */
static const struct config *load(const struct invocation *invocation, unsigned needs)
{
    const struct config *config = cli_config(invocation, needs);
    if (!config || (needs & CONFIG_NEEDS_SECRETS))
        return config;
    struct buffer faults = {0};
    const struct config *with_secrets = config_load(config->file, CONFIG_NEEDS_SECRETS, &faults);
    if (with_secrets)
        config_release(config);
    else
        output_note("Without the secrets, nothing is judged again: %.*s",
                    (int)strcspn(faults.data, "\n"), faults.data);
    buffer_release(&faults);
    return with_secrets ? with_secrets : config;
}

enum exit_code rejected_args_run(const struct invocation *invocation, unsigned needs,
                                 int64_t default_limit, rejected_args_fn *answer, void *context)
{
    struct rejected_args args = {.limit = default_limit, .as_json = cli_option(invocation, "json")};
    struct cli_session *session = &args.session;
    if (!options_period(invocation, &args.filter.period) ||
        !options_limit(invocation, &args.limit) || !(session->config = load(invocation, needs)))
        return EXIT_USAGE;

    char **patterns = read_operands(invocation, &args), **names = NULL;
    args.filter.endpoints = patterns;
    enum exit_code code = state_dir_become_owner(session->config->state_dir, &session->err) < 0
                              ? cli_session_fail(session)
                              : cli_session_choose(session, patterns, &names);
    if (code == EXIT_OK)
        code = answer(&args, context);
    words_free(names);
    words_free(patterns);
    return cli_session_close(session, code);
}

enum exit_code rejected_args_report_total(const struct rejected_args *args, int64_t total)
{
    if (total == 0 && args->filter.id)
        return cli_fail(EXIT_NO, "no rejected request %s is kept on this machine", args->filter.id);
    if (total == 0)
        output_note("No rejected requests are kept on this machine.");
    if (args->limit && total > args->limit)
        output_note("These are the newest %" PRId64 " of %" PRId64 "; --limit 0 gives all.",
                    args->limit, total);
    return EXIT_OK;
}
