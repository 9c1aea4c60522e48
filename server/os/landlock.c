#include "os/landlock.h"
#include <errno.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel that we run on may be newer than the headers that we are built with. */
enum {
    VERSION_OF_TRUNCATE = 3, /* Linux 6.2 */
    VERSION_OF_SCOPES = 6,   /* Linux 6.12 */
    VERSION_OF_SOCKETS = 9,  /* Linux 7.1 */

    TRUNCATE = 1 << 14,
    CONNECT = 1 << 16,
    SCOPE_ABSTRACT_SOCKETS = 1 << 0,
    SCOPE_SIGNALS = 1 << 1,

    READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_EXECUTE,
    WRITE_FILE = LANDLOCK_ACCESS_FS_WRITE_FILE | TRUNCATE,
    MAKE_DEVICE = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK,
    OF_FILES = (READ & ~LANDLOCK_ACCESS_FS_READ_DIR) | WRITE_FILE | CONNECT,
    UP_TO_TRUNCATE = 2 * TRUNCATE - 1,
};

struct ruleset_attributes {
    uint64_t files, network, scopes;
};

static long ask_version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

static long version(void)
{
    static _Atomic long known;
    if (!known)
        known = ask_version();
    return known;
}

static uint64_t handled(void)
{
    return UP_TO_TRUNCATE | (version() >= VERSION_OF_SOCKETS ? CONNECT : 0);
}

int landlock_check(struct error *err)
{
    long found = ask_version();
    if (found >= VERSION_OF_TRUNCATE)
        return 0;
    if (found > 0)
        return error_set(err, "this kernel's Landlock cannot keep a hook from emptying files; "
                              "it needs Linux 6.2 or later");
    if (errno == EOPNOTSUPP)
        return error_set(err, "Landlock is turned off; add it to the kernel's lsm= option");
    return error_set(err, "the kernel has no Landlock, or a filter on system calls forbids it");
}

int landlock_new(void)
{
    struct ruleset_attributes attributes = {
        .files = handled(),
        .scopes = version() >= VERSION_OF_SCOPES ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS : 0};
    return (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
}

int landlock_allow(int ruleset, int fd, bool is_folder, enum landlock_access access)
{
    static const uint64_t rights[] = {
        [LANDLOCK_LIST] = LANDLOCK_ACCESS_FS_READ_DIR,
        [LANDLOCK_READ] = READ,
        [LANDLOCK_CONNECT] = READ | CONNECT,
        [LANDLOCK_DEVICE] = LANDLOCK_ACCESS_FS_READ_FILE | WRITE_FILE,
        [LANDLOCK_WRITE] = (UP_TO_TRUNCATE & ~MAKE_DEVICE) | CONNECT,
    };
    struct landlock_path_beneath_attr rule = {.allowed_access = rights[access] & handled() &
                                                                (is_folder ? UINT64_MAX : OF_FILES),
                                              .parent_fd = fd};
    return (int)syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

/* Root could otherwise load a module, or read another process's environment. It keeps only its
 * disregard for a file's mode, which does not reach past the ruleset. */
static int drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) < 0)
        return -1;
    if (!held[0].permitted && !held[1].permitted)
        return 0;
    uint32_t kept = held[0].permitted & CAP_TO_MASK(CAP_DAC_OVERRIDE);
    struct __user_cap_data_struct left[_LINUX_CAPABILITY_U32S_3] = {{kept, kept, 0}};
    return (int)syscall(SYS_capset, &header, left);
}

int landlock_enter(int ruleset)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || drop_capabilities() < 0)
        return -1;
    return (int)syscall(SYS_landlock_restrict_self, ruleset, 0);
}
