/* ruleset.h: turns a hook's sandbox into the kernel's rules. */
#ifndef DISPATCH_PROCESS_RULESET_H
#define DISPATCH_PROCESS_RULESET_H
#include "base/error.h"
#include "config/types/sandbox.h"

/* Returns a descriptor for landlock_enter, or -1 with errno set. Blocks; any thread. */
int ruleset_build(const struct sandbox *sandbox, const char *tmpdir, struct error *err);
#endif
