/* rejected_args.h: what rejected list, show and recover share: which refusals are asked about. */
#ifndef CLI_COMMON_REJECTED_ARGS_H
#define CLI_COMMON_REJECTED_ARGS_H
#include "cli/common/cli_session.h"
#include "operations/rejected/rejected.h"

struct inquiry {
    struct workplace place; /* not connected */
    struct rejected_filter filter;
    int64_t limit;
    bool as_json;
};

typedef enum exit_code inquiry_fn(struct inquiry *inquiry, void *context);

/* Reads [ENDPOINT] [ID], --since, --limit and --json, and calls answer. The configuration has what
 * needs says, and its secrets too if they can be read. */
enum exit_code inquiry_run(const struct invocation *invocation, unsigned needs,
                           int64_t default_limit, inquiry_fn *answer, void *context);

/* Remarks on there being no refusals, or more than the limit. An id that matched none fails. */
enum exit_code inquiry_report_total(const struct inquiry *inquiry, int64_t total);
#endif
