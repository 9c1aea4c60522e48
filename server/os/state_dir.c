#include "os/state_dir.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "os/file.h"
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    IDENTITY_CHARACTERS = 16,
    SECRET_CHARACTERS = 32,
    SMALL_FILE_BYTES = 4096,
    /* A receiver that was just killed may need a moment to let go. */
    LOCK_TRIES = 25,
    LOCK_WAIT_MS = 20,
};

int state_dir_open(const char *state_dir, const char *name, int flags)
{
    char *path = memory_format("%s/%s", state_dir, name);
    int fd = open(path, flags | O_CLOEXEC, 0600);
    free(path);
    return fd;
}

static int lock_whole(int fd)
{
    for (int tries = 1; fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0; tries++) {
        if (errno != EAGAIN || tries == LOCK_TRIES)
            return -1;
        clock_sleep_ms(LOCK_WAIT_MS);
    }
    return 0;
}

int state_dir_take(const char *state_dir, struct error *err)
{
    if (file_make_folder(state_dir, err) < 0)
        return -1;
    /* A mounted volume may not be ours to change; the folders inside it are private too. */
    chmod(state_dir, 0700);

    int fd = state_dir_open(state_dir, "serve.lock", O_RDWR | O_CREAT);
    if (fd < 0)
        return error_errno(err, "cannot write in state_dir %s", state_dir);
    if (lock_whole(fd) == 0)
        return fd;
    if (errno == EAGAIN)
        error_set(err, "another receiver is already running on state_dir %s", state_dir);
    else
        error_errno(err, "cannot lock state_dir %s", state_dir);
    close(fd);
    return -1;
}

bool state_dir_is_held(const char *state_dir, int lock_fd)
{
    char *path = memory_format("%s/serve.lock", state_dir);
    bool is_held = file_is_at(lock_fd, path);
    free(path);
    return is_held;
}

bool state_dir_is_served(const char *state_dir)
{
    int fd = state_dir_open(state_dir, "serve.lock", O_RDONLY);
    if (fd < 0)
        return false;
    struct flock lock = {.l_type = F_RDLCK};
    bool served = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return served;
}

static char *stored_name(const char *state_dir)
{
    char identity[IDENTITY_CHARACTERS + 1] = "";
    int fd = state_dir_open(state_dir, "identity", O_RDWR | O_CREAT);
    if (read(fd, identity, IDENTITY_CHARACTERS) < 0 ||
        strspn(identity, "0123456789abcdef") != IDENTITY_CHARACTERS) {
        /* On a full disk it is not kept; the next run then waits for our leases like a stranger. */
        snprintf(identity, sizeof identity, "%016" PRIx64, random_bits());
        if (pwrite(fd, identity, IDENTITY_CHARACTERS, 0) > 0)
            fsync(fd);
    }
    if (fd >= 0)
        close(fd);
    return memory_copy_text(identity);
}

/* A copy of the files has other inodes, a snapshot another device, and a cloned machine another
 * boot. */
char *state_dir_identity(const char *state_dir)
{
    struct stat folder = {0};
    stat(state_dir, &folder);
    struct buffer place = {0};
    file_read("/proc/sys/kernel/random/boot_id", &place, SMALL_FILE_BYTES, &(struct error){0});
    buffer_format(&place, "%ju %ju", (uintmax_t)folder.st_dev, (uintmax_t)folder.st_ino);
    char *name = stored_name(state_dir);
    char *identity =
        memory_format("%s.%08" PRIx32, name, (uint32_t)XXH3_64bits(place.data, place.bytes));
    free(name);
    buffer_release(&place);
    return identity;
}

char *state_dir_read_secret(const char *folder, const char *name, const char *label)
{
    struct buffer content = {0};
    int fd = state_dir_open(folder, name, O_RDONLY);
    file_read_all(fd, &content, SMALL_FILE_BYTES);
    file_close(fd);
    struct slice rest = buffer_slice(&content);
    bool is_sound = slice_take_prefix(&rest, label) &&
                    strspn(rest.data, "0123456789abcdef") == SECRET_CHARACTERS &&
                    slice_is(slice_after(rest, SECRET_CHARACTERS), "\n");
    char *secret = is_sound ? memory_copy_slice(slice_trim(rest)) : NULL;
    buffer_release(&content);
    return secret;
}

int state_dir_make_secret(const char *folder, const char *name, const char *label,
                          struct error *err)
{
    char *kept = state_dir_read_secret(folder, name, label);
    char *path = memory_format("%s/%s", folder, name);
    char *content =
        memory_format("%s%016" PRIx64 "%016" PRIx64 "\n", label, random_bits(), random_bits());
    int result = kept ? 0 : file_replace(path, slice_of(content), err);
    free(content);
    free(path);
    free(kept);
    return result;
}

int state_dir_become_owner(const char *state_dir, struct error *err)
{
    struct stat folder;
    if (geteuid() != 0 || stat(state_dir, &folder) < 0 || folder.st_uid == 0)
        return 0;
    if (setgroups(0, NULL) < 0 || setgid(folder.st_gid) < 0 || setuid(folder.st_uid) < 0)
        return error_errno(err, "cannot become the owner of state_dir %s", state_dir);
    return 0;
}

struct sockaddr_un state_dir_socket(int folder_fd, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder_fd, name);
    return address;
}
