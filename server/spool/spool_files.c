#include "spool/spool_files.h"
#include "base/memory.h"
#include "segment/segment.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

char *spool_folder(const char *state_dir)
{
    return memory_format("%s/spool", state_dir);
}

int spool_folder_lock(const char *folder, int *fd, struct error *err)
{
    *fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0)
        return errno == ENOENT ? 0 : error_errno(err, "cannot open %s", folder);
    return TEMP_FAILURE_RETRY(flock(*fd, LOCK_EX)) < 0 ? error_errno(err, "cannot lock %s", folder)
                                                       : 0;
}

void spool_folder_unlock(int fd)
{
    if (fd < 0)
        return;
    flock(fd, LOCK_UN); /* a hook that is just starting has a copy of the descriptor */
    close(fd);
}

struct caller {
    int (*visit)(void *context, const struct record *record);
    bool (*matches)(void *context, const struct record *record);
    void *context;
};

static int visit_frame(void *context, struct slice bytes)
{
    const struct caller *caller = context;
    struct record record;
    return record_decode(bytes, &record) ? caller->visit(caller->context, &record) : 0;
}

int spool_files_each(const char *state_dir,
                     int (*visit)(void *context, const struct record *record), void *context,
                     struct error *err)
{
    char *folder = spool_folder(state_dir);
    struct caller caller = {.visit = visit, .context = context};
    int result = segment_each(folder, visit_frame, &caller, err);
    free(folder);
    return result;
}

static bool frame_matches(void *context, struct slice content)
{
    const struct caller *caller = context;
    struct record record;
    return !record_decode(content, &record) || caller->matches(caller->context, &record);
}

int spool_files_erase(const char *state_dir,
                      bool (*matches)(void *context, const struct record *record), void *context,
                      struct error *err)
{
    char *folder = spool_folder(state_dir);
    struct caller caller = {.matches = matches, .context = context};
    int lock;
    int result = spool_folder_lock(folder, &lock, err);
    if (result == 0)
        result = segment_erase(folder, frame_matches, &caller, err);
    spool_folder_unlock(lock);
    free(folder);
    return result;
}
