/* The files that `include` adds to the main one. */
#include "base/memory.h"
#include "base/words.h"
#include "config/readers/readers.h"
#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/stat.h>

static void *open_folder(const char *path)
{
    return opendir(path);
}

static struct dirent *read_folder(void *folder)
{
    return readdir(folder);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

/* A file that we may not look for counts as a match, so that reading it reports the cause.
 * Otherwise a wrong mode on a client's folder would silently remove its endpoints. */
static int stat_unless_hidden(const char *path, struct stat *file)
{
    *file = (struct stat){0};
    return lstat(path, file) == 0 || errno == EACCES ? 0 : -1;
}

static int is_failure(const char *path, int cause)
{
    (void)path;
    return cause != ENOENT && cause != ENOTDIR;
}

/* The folder's own name is no pattern. The caller frees the result. */
static char *pattern_within(const char *folder, const char *pattern)
{
    struct buffer escaped = {0};
    for (const char *c = folder; *c; c++)
        buffer_format(&escaped, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    char *whole = path_within(escaped.data, pattern);
    buffer_release(&escaped);
    return whole;
}

bool include_is_new(struct loading *loading, const char *path)
{
    struct stat file;
    if (stat(path, &file) < 0)
        return true;
    char *identity = memory_format("%ju %ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    bool is_new = !index_put(&loading->files_read, identity, identity);
    words_add(&loading->file_identities, identity);
    return is_new;
}

static void include_file(struct loading *loading, const char *path)
{
    struct error err;
    if (!include_is_new(loading, path))
        return;
    words_add(&loading->config->included, memory_copy_text(path));
    if (document_read(&loading->document, path, path, &loading->faults, &err) < 0)
        faults_add(&loading->faults, loading->place, "[server] include: %s", err.message);
}

int read_include(struct loading *loading, const char *value, struct error *err)
{
    if (*value == '~' || *value == '$')
        return error_set(err, "%c is not expanded here; write the path out", *value);
    char *pattern = pattern_within(loading->config->folder, value);
    glob_t found = {.gl_opendir = open_folder,
                    .gl_readdir = read_folder,
                    .gl_closedir = close_folder,
                    .gl_lstat = stat_unless_hidden,
                    .gl_stat = stat};
    int outcome = glob(pattern, GLOB_ALTDIRFUNC, is_failure, &found), result = 0;
    if (outcome == GLOB_NOMATCH)
        faults_add(&loading->warnings, loading->place, "warning: include: %s matches no file",
                   value);
    else if (outcome != 0)
        result = error_errno(err, "cannot list the folders of %s", value);
    for (size_t i = 0; outcome == 0 && i < found.gl_pathc; i++)
        include_file(loading, found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
    return result;
}
