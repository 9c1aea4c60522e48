/* Preloaded into a program, this makes each of its fsyncs 3 ms slower, as on a cloud volume. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int slowly(long call, int fd)
{
    nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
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
