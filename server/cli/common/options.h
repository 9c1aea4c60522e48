/* options.h: reads values that several commands take. Each function prints why it fails. */
#ifndef CLI_COMMON_OPTIONS_H
#define CLI_COMMON_OPTIONS_H
#include "cli/common/cli.h"
#include "operations/common/period.h"

#define OPTION_ENDPOINT                                                                            \
    {                                                                                              \
        "endpoint", 'e', "ENDPOINT",                                                               \
            "only this one, or a pattern such as 'acme-*'; may be repeated"                        \
    }
#define OPTION_SINCE                                                                               \
    {                                                                                              \
        "since", 0, "TIME", "only those received since then: 2h, 2026-11-01 or an RFC 3339 time"   \
    }
#define OPTION_UNTIL                                                                               \
    {                                                                                              \
        "until", 0, "TIME", "only those received before then"                                      \
    }

/* The patterns in every -e and in the first so many operands, for words_free. NULL stands for all.
 */
char **options_endpoints(const struct invocation *invocation, size_t operands);
bool options_period(const struct invocation *invocation, struct period *period);

/* Each leaves the value alone if the option is not given. */
bool options_duration(const struct invocation *invocation, const char *name, int64_t *ms);
bool options_limit(const struct invocation *invocation, int64_t *limit);
bool options_states(const struct invocation *invocation, unsigned *states); /* of every --state */

/* Reads a file, or standard input for "-". */
bool options_read_file(const char *path, struct buffer *out);
#endif
