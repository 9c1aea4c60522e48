/* Preloaded into a program, this makes each of its fsyncs 3 ms slower, as on a cloud volume. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef DELAY_MS
#define DELAY_MS 3
#endif

static int slowly(long call, int fd)
{
    nanosleep(&(struct timespec){.tv_nsec = DELAY_MS * 1000000L}, NULL);
    return (int)syscall(call, fd);
}

int fsync(int fd)
{
    return slowly(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return slowly(SYS_fdatasync, fildes);
}
