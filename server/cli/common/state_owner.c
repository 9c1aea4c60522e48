#include "cli/common/state_owner.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/state_dir.h"
#include <errno.h>
#include <libgen.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

/* Gives the outermost missing folder to the service's user, if it is known who that is. */
static int make_for_service(const char *folder, const char *config_file, struct error *err)
{
    struct stat owner = {0};
    stat(config_file, &owner);
    const struct passwd *user = owner.st_uid ? NULL : getpwnam("webhook-receiver");
    if (user)
        owner = (struct stat){.st_uid = user->pw_uid, .st_gid = user->pw_gid};
    if (!owner.st_uid)
        return 0;
    if (file_make_folder(folder, err) < 0)
        return -1;
    if (lchown(folder, owner.st_uid, owner.st_gid) < 0)
        return error_errno(err, "cannot give %s to the service's user", folder);
    return state_dir_become_owner(folder, err);
}

static int prepare_folder(const char *folder, const char *config_file, struct error *err)
{
    char *copy = memory_copy_text(folder);
    const char *parent = dirname(copy);
    struct stat found;
    int result = 0;
    if (stat(parent, &found) < 0)
        result = errno == ENOENT ? prepare_folder(parent, config_file, err) : 0;
    else
        result = found.st_uid ? state_dir_become_owner(parent, err)
                              : make_for_service(folder, config_file, err);
    free(copy);
    return result;
}

int state_owner_prepare(const struct config *config, struct error *err)
{
    bool is_missing = geteuid() == 0 && access(config->state_dir, F_OK) < 0;
    return is_missing ? prepare_folder(config->state_dir, config->file, err) : 0;
}
