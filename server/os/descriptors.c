#include "os/descriptors.h"
#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    OWN = 48,       /* for Redis, the spool, the listeners, and processes that are being started */
    LEAST_SHARE = 8 /* enough to start a worker */
};

static _Atomic rlim_t taken;

/* Senders' connections may take two thirds of the limit. */
static rlim_t share(void)
{
    static rlim_t known;
    struct rlimit limit;
    if (!known && getrlimit(RLIMIT_NOFILE, &limit) == 0)
        known = MAX(limit.rlim_cur / 3, OWN + LEAST_SHARE) - OWN;
    return known;
}

int descriptors_take(unsigned count, bool is_first_run, struct error *err)
{
    if (taken + count > (is_first_run ? share() : share() / 4 * 3))
        return error_set(err, "hooks have used up their share of the limit on open files");
    taken += count;
    return 0;
}

void descriptors_give_back(unsigned count)
{
    taken -= count;
}

int descriptors_open_pipe(int ends[2], bool is_first_run, struct error *err)
{
    if (descriptors_take(2, is_first_run, err) < 0)
        return -1;
    if (pipe2(ends, O_CLOEXEC) == 0)
        return 0;
    descriptors_give_back(2);
    return error_errno(err, "cannot make a pipe for the hook");
}

void descriptors_close(int counted_fd)
{
    if (counted_fd < 0)
        return;
    close(counted_fd);
    descriptors_give_back(1);
}
