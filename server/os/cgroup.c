#include "os/cgroup.h"
#include "base/memory.h"
#include "os/file.h"
#include <sys/param.h>

enum {
    FILE_MAX_BYTES = 64 << 10
};

/* Version 2 writes "max" for no limit, and version 1 a number near INT64_MAX. */
static int64_t limit_in_file(const char *path)
{
    struct buffer text = {0};
    file_read(path, &text, FILE_MAX_BYTES, &(struct error){0});
    int64_t limit = strtoll(buffer_slice(&text).data, NULL, 10);
    buffer_release(&text);
    return limit > 0 ? limit : INT64_MAX;
}

/* A container may see the host's name for its group, while the group itself is mounted as the
 * root. Going up to the root covers that too. */
static int64_t lowest_limit(const char *mounted_at, const char *hierarchy, struct slice group,
                            const char *file)
{
    int64_t lowest = INT64_MAX;
    for (size_t bytes = 0; bytes <= group.bytes; bytes++) {
        if (bytes < group.bytes && group.data[bytes] != '/')
            continue;
        char *path =
            memory_format("%s%s%.*s/%s", mounted_at, hierarchy, (int)bytes, group.data, file);
        int64_t limit = limit_in_file(path);
        lowest = MIN(lowest, limit);
        free(path);
    }
    return lowest;
}

/* A line is "NUMBER:CONTROLLERS:GROUP", and version 2 names no controllers. */
int64_t cgroup_memory_limit_in(const char *membership, const char *mounted_at)
{
    int64_t lowest = INT64_MAX;
    for (struct slice lines = slice_of(membership); lines.bytes;) {
        struct slice group = slice_take_until(&lines, '\n');
        slice_take_until(&group, ':');
        struct slice controllers = slice_take_until(&group, ':');
        int64_t limit = !controllers.bytes ? lowest_limit(mounted_at, "", group, "memory.max")
                        : memmem(controllers.data, controllers.bytes, "memory", strlen("memory"))
                            ? lowest_limit(mounted_at, "/memory", group, "memory.limit_in_bytes")
                            : INT64_MAX;
        lowest = MIN(lowest, limit);
    }
    return lowest;
}

int64_t cgroup_memory_limit(void)
{
    struct buffer membership = {0};
    file_read("/proc/self/cgroup", &membership, FILE_MAX_BYTES, &(struct error){0});
    int64_t limit = cgroup_memory_limit_in(buffer_slice(&membership).data, "/sys/fs/cgroup");
    buffer_release(&membership);
    return limit;
}
