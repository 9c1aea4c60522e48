/* vfork, because posix_spawn can neither announce the child before its program runs nor tie its
 * life to ours, and fork would copy our page tables for every event. */
#include "os/spawn.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/landlock.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STANDARD_FDS = 3,
    EXIT_NOT_RUN = 127,
    TERMINAL_FLAGS = O_RDONLY | O_NONBLOCK | O_CLOEXEC,
};

/* We raise our own limit, but programs that use select break past 1,024 descriptors. */
static struct rlimit given_file_limit;

__attribute__((constructor)) static void remember_file_limit(void)
{
    getrlimit(RLIMIT_NOFILE, &given_file_limit);
}

/* Not through sigaction, which refuses libc's own two signals. Zeros are SIG_DFL in any layout. */
static const unsigned long by_default[8];
static uint64_t changed_signals; /* a bit each; they are all set up before the first child */

static bool has_terminal;

static void survey_process(void)
{
    int terminal = open("/dev/tty", TERMINAL_FLAGS);
    has_terminal = terminal >= 0 || errno == EMFILE || errno == ENFILE;
    file_close(terminal);

    for (int number = 1; number < NSIG; number++) {
        unsigned long action[COUNT_OF(by_default)] = {0};
        syscall(SYS_rt_sigaction, number, NULL, action, NSIG / 8);
        if (memcmp(action, by_default, sizeof action) != 0)
            changed_signals |= UINT64_C(1) << (number - 1);
    }
}

/* From here to become_program runs the child, in our memory: system calls only. */

static int take_descriptors(const struct spawn *what)
{
    int fds[STANDARD_FDS] = {what->input, what->output, what->errors};
    for (int i = 0; i < STANDARD_FDS; i++) {
        if (fds[i] < 0)
            fds[i] = open("/dev/null", O_RDWR);
        if (fds[i] < STANDARD_FDS) /* or one dup2 could replace the source of the next */
            fds[i] = fcntl(fds[i], F_DUPFD, STANDARD_FDS);
    }
    for (int i = 0; i < STANDARD_FDS; i++)
        if (dup2(fds[i], i) < 0)
            return -1;
    closefrom(STANDARD_FDS);
    setrlimit(RLIMIT_NOFILE, &given_file_limit);
    return 0;
}

/* A program that asked for a password there would be stopped until its timeout. setsid would also
 * do, but our session is how a restart knows the hooks that we left behind. */
static int leave_terminal(void)
{
    if (!has_terminal)
        return 0;
    int terminal = open("/dev/tty", TERMINAL_FLAGS);
    if (terminal < 0)
        return errno == EMFILE || errno == ENFILE ? -1 : 0;
    ioctl(terminal, TIOCNOTTY);
    return close(terminal);
}

static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        if (changed_signals >> (number - 1) & 1)
            syscall(SYS_rt_sigaction, number, by_default, NULL, NSIG / 8);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static int settle_lifetime(const struct spawn *what, pid_t parent)
{
    if ((what->outlives_us ? setsid() : setpgid(0, 0)) < 0)
        return -1;
    if (what->outlives_us)
        return 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return getppid() == parent ? 0 : -1; /* the parent may have died already */
}

__attribute__((noinline)) static void tell_of_birth(const struct spawn *what,
                                                    volatile bool *has_told)
{
    if (!what->born || *has_told)
        return;
    *has_told = true;
    what->born(what->context);
}

/* Returns only on failure, with errno set. Not inlined: the child must leave our frame alone. */
__attribute__((noinline)) static void become_program(const struct spawn *what, pid_t parent)
{
    if (what->announce)
        *what->announce = getpid();
    if (settle_lifetime(what, parent) < 0 || leave_terminal() < 0 ||
        (what->ruleset && landlock_enter(*what->ruleset) < 0) || take_descriptors(what) < 0 ||
        (what->folder && chdir(what->folder) < 0))
        return;
    reset_signals();
    execve(what->program, what->argv, what->environment);
}

pid_t spawn(const struct spawn *what, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, survey_process);

    /* A handler of ours that ran in the child would report the signal as our own. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    volatile int failure = 0;
    volatile bool has_told = false;
    pid_t parent = getpid();
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t child = vfork();
    if (child == 0) {
        tell_of_birth(what, &has_told);
        become_program(what, parent);
        failure = errno;
        _exit(EXIT_NOT_RUN);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (child < 0)
        failure = errno;
    else if (failure)
        waitpid(child, NULL, 0);
    tell_of_birth(what, &has_told); /* if there was no child, or it was killed at once */
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        return child;

    error_set(err, "cannot start %s: %s", what->program, strerror(failure));
    errno = failure;
    return -1;
}

char *spawn_find(const char *name, const char *search_path)
{
    for (const char *folder = search_path; folder && *folder;) {
        size_t length = strcspn(folder, ":");
        char *path = memory_format("%.*s/%s", (int)length, folder, name);
        struct stat found;
        if (length && stat(path, &found) == 0 && S_ISREG(found.st_mode) && access(path, X_OK) == 0)
            return path;
        free(path);
        folder += length + (folder[length] == ':');
    }
    return NULL;
}
