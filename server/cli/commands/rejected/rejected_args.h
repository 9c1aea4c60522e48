/* rejected_args.h: the arguments by which rejected list, show and recover choose rejections. */
#ifndef CLI_COMMANDS_REJECTED_REJECTED_ARGS_H
#define CLI_COMMANDS_REJECTED_REJECTED_ARGS_H
#include "cli/common/cli_session.h"
#include "cli/common/options.h"
#include "operations/rejected/rejected.h"

struct rejected_args {
    struct cli_session session; /* not connected */
    struct rejected_filter filter;
    int64_t limit;
    bool as_json;
};

typedef enum exit_code rejected_args_fn(struct rejected_args *args, void *context);

/* Reads [ENDPOINT] [ID], -e, --since, --until, --limit and --json, and calls answer. It loads the
 * parts of the configuration that are named in needs, and the secrets too if they can be read. */
enum exit_code rejected_args_run(const struct invocation *invocation, unsigned needs,
                                 int64_t default_limit, rejected_args_fn *answer, void *context);

/* Tells the user if there are no rejections, or more than the limit. An unknown id fails. */
enum exit_code rejected_args_report_total(const struct rejected_args *args, int64_t total);
#endif
