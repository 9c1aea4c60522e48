#include "config/types/problem_kind.h"

const char *const problem_names[PROBLEM_KINDS] = {
    [PROBLEM_STORE] = "store",     [PROBLEM_DAMAGED] = "damaged", [PROBLEM_FULL] = "full",
    [PROBLEM_STUCK] = "stuck",     [PROBLEM_DEAD] = "dead",       [PROBLEM_REFUSED] = "refused",
    [PROBLEM_SILENT] = "silent",   [PROBLEM_PAUSED] = "paused",   [PROBLEM_ALERTS] = "alerts",
    [PROBLEM_STOPPED] = "stopped",
};

enum problem_kind problem_kind_named(struct slice name)
{
    enum problem_kind kind = 0;
    while (kind < PROBLEM_KINDS && !slice_is_any_case(name, problem_names[kind]))
        kind++;
    return kind;
}
