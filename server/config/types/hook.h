/* hook.h: how an event is delivered: to a program, or to an address. */
#ifndef CONFIG_TYPES_HOOK_H
#define CONFIG_TYPES_HOOK_H
#include "config/types/forward.h"
#include "config/types/sandbox.h"
#include "handlers/source_set.h"

enum hook_mode {
    HOOK_MODE_EXEC,
    HOOK_MODE_WORKER,
    HOOK_MODE_FORWARD, /* chosen by `forward`, and not by `hook_mode` */
};

/* One `pass` line. */
struct pass_rule {
    char *name;
    struct sources sources;
};

struct hook {
    char *command; /* as written; NULL for a forward */
    char *program; /* the file to run: /bin/sh for a command with shell syntax */
    char **argv;
    char **environment; /* NAME=value: a few of ours, and what env and env_file add */
    enum hook_mode mode;
    int64_t timeout_ms;
    struct sandbox sandbox;
    struct forward forward;
    struct pass_rule *passes;
    size_t pass_count;
    struct source_set *passed_sources; /* NULL without a pass */
};

const char *hook_variable(const struct hook *hook, const char *name); /* its value, or NULL */
void hook_release(struct hook *hook);
#endif
