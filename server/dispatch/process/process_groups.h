/* process_groups.h: the file state_dir/hooks, which names the process groups of running hooks, so
 * that a restart can end those that outlived us before their events run again. */
#ifndef DISPATCH_PROCESS_PROCESS_GROUPS_H
#define DISPATCH_PROCESS_PROCESS_GROUPS_H
#include "base/error.h"
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct groups;

/* An entry of the mapped file. It needs no fsync: a power cut ends the hooks too. */
struct group {
    volatile pid_t id; /* the child writes it, so no hook ever runs unrecorded */
    uint32_t in_use;
    int64_t started_s; /* since boot */
};

/* Ends the groups that the file names, and waits until they are gone. With a NULL state_dir
 * the entries are only in memory. */
struct groups *groups_open(const char *state_dir, struct error *err);
void groups_close(struct groups *groups);
/* In a copy of state_dir: whether a hook that the original ran at the time of the copy lives on. */
bool groups_original_runs_hooks(struct groups *groups);

struct group *groups_reserve(struct groups *groups, struct error *err); /* zero it to release it */
void group_stamp(struct group *group); /* just before its process starts; any thread */
#endif
