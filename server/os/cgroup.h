/* cgroup.h: the memory that a container or a service manager allows this process. */
#ifndef OS_CGROUP_H
#define OS_CGROUP_H
#include <stdint.h>

/* The lowest limit of our control group and of those above it, or INT64_MAX for none. */
int64_t cgroup_memory_limit(void);

/* The same, given the text of /proc/self/cgroup and where the hierarchies are mounted. */
int64_t cgroup_memory_limit_in(const char *membership, const char *mounted_at);
#endif
