/* options.h: reads values that several commands take. Each function prints why it fails. */
#ifndef CLI_COMMON_OPTIONS_H
#define CLI_COMMON_OPTIONS_H
#include "cli/common/cli.h"

/* Each leaves the value alone if the option is not given. */
bool options_duration(const struct invocation *invocation, const char *name, int64_t *ms);
bool options_since(const struct invocation *invocation, int64_t *wall_ms); /* given as an age */
bool options_limit(const struct invocation *invocation, int64_t *limit);
bool options_states(const struct invocation *invocation, unsigned *states); /* of every --state */

/* Reads a file, or standard input for "-". */
bool options_read_file(const char *path, struct buffer *out);
#endif
