#include "redis/aof/aof_files.h"
#include "base/memory.h"
#include "os/file.h"
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MANIFEST_MAX_BYTES = 1 << 20
};

/* The manifest's letter for a file: 'b' for a base, 'i' for an increment, or else 0. */
static char kind_of(const char *name)
{
    if (fnmatch(AOF_NAME ".*.incr.aof", name, 0) == 0)
        return 'i';
    bool is_base = strcmp(name, AOF_NAME) == 0 || fnmatch(AOF_NAME ".*.base.???", name, 0) == 0;
    return is_base ? 'b' : 0;
}

/* Redis 7 takes over Redis 6's file as its first base, under the old name. */
static long sequence_of(const char *name)
{
    return strcmp(name, AOF_NAME) == 0 ? 1 : strtol(name + sizeof AOF_NAME, NULL, 10);
}

static char *path_of(const char *folder, const char *name)
{
    char *path = memory_format("%s/" AOF_FOLDER "/%s", folder, name);
    if (strcmp(name, AOF_NAME) != 0 || access(path, F_OK) == 0)
        return path;
    free(path);
    return memory_format("%s/" AOF_NAME, folder);
}

/* -1 for a file that is missing. */
static off_t size_of(const char *folder, const char *name)
{
    struct stat found;
    char *path = path_of(folder, name);
    off_t bytes = stat(path, &found) == 0 ? found.st_size : -1;
    free(path);
    return bytes;
}

static void add_file(struct aof_files *files, const char *folder, const char *name)
{
    files->list = memory_resize(files->list, files->count + 1, sizeof *files->list);
    files->list[files->count++] = (struct aof_file){memory_copy_text(name), path_of(folder, name)};
}

void aof_files_release(struct aof_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->list[i].name);
        free(files->list[i].path);
    }
    free(files->list);
    files->list = NULL;
    files->count = 0;
}

static void add_line_start(struct buffer *out, const char *name)
{
    buffer_format(out, "file %s seq %ld type ", name, sequence_of(name));
}

void aof_files_add_manifest(struct buffer *out, const struct aof_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        add_line_start(out, files->list[i].name);
        buffer_format(out, "%c\n", kind_of(files->list[i].name));
    }
}

/* A line is "file NAME seq N type LETTER", to which later versions add more. The letter h marks a
 * file that a rewrite has made needless. */
static void read_line(struct aof_files *files, const char *folder, const char *line)
{
    char name[NAME_MAX + 1] = "";
    struct buffer start = {0};
    if (sscanf(line, "file %255s", name) == 1 && kind_of(name))
        add_line_start(&start, name);
    bool is_sound = start.bytes && strncmp(line, start.data, start.bytes) == 0;
    const char *type = is_sound ? line + start.bytes : "";
    if (!is_sound || (*type != 'h' && *type != kind_of(name)) || (type[1] && type[1] != ' '))
        error_set(&files->manifest_fault, "a line of " AOF_MANIFEST " cannot be read");
    else if (*type != 'h' && size_of(folder, name) < 0)
        error_set(&files->manifest_fault, AOF_FOLDER "/%s is missing", name);
    else if (*type != 'h')
        add_file(files, folder, name);
    buffer_release(&start);
}

static int read_manifest(struct aof_files *files, const char *folder, struct error *err)
{
    struct buffer text = {0};
    char *path = memory_format("%s/" AOF_MANIFEST, folder);
    files->has_manifest = access(path, F_OK) == 0 || errno != ENOENT;
    int result = files->has_manifest ? file_read(path, &text, MANIFEST_MAX_BYTES, err) : 0;
    for (struct slice rest = buffer_slice(&text); rest.bytes;) {
        char *line = memory_copy_slice(slice_take_until(&rest, '\n'));
        read_line(files, folder, line);
        free(line);
    }
    if (files->has_manifest && (!text.bytes || text.data[text.bytes - 1] != '\n'))
        error_set(&files->manifest_fault, AOF_MANIFEST " is cut short");
    buffer_release(&text);
    free(path);
    return result;
}

/* A crash during a rewrite can leave a file unlisted, but only beside a listed one that stands in
 * for it: any base, or a later increment. Redis would ignore or overwrite any other. */
static bool is_accounted_for(const struct aof_files *files, const char *folder, const char *name)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *listed = files->list[i].name;
        if (kind_of(listed) == kind_of(name) &&
            (kind_of(name) == 'b' || sequence_of(listed) >= sequence_of(name)))
            return true;
    }
    bool is_empty_snapshot = strcmp(name, AOF_NAME ".1.base.rdb") == 0; /* of the first start */
    return is_empty_snapshot || size_of(folder, name) <= 0;
}

static int is_redis_file(const struct dirent *entry)
{
    return kind_of(entry->d_name);
}

static void list_folder_instead(struct aof_files *files, const char *folder,
                                struct dirent *const *entries, int count)
{
    aof_files_release(files);
    files->has_manifest = true;
    for (int i = count - 1; i >= 0 && !files->count; i--)
        if (kind_of(entries[i]->d_name) == 'b')
            add_file(files, folder, entries[i]->d_name);
    for (int i = 0; i < count; i++)
        if (kind_of(entries[i]->d_name) == 'i')
            add_file(files, folder, entries[i]->d_name);
}

int aof_files_find(const char *folder, struct aof_files *files, struct error *err)
{
    *files = (struct aof_files){0};
    if (read_manifest(files, folder, err) < 0)
        return -1;
    char *path = memory_format("%s/" AOF_FOLDER, folder);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_redis_file, versionsort);
    int result = count < 0 && errno != ENOENT ? error_errno(err, "cannot read %s", path) : 0;
    for (int i = 0; i < count && !files->manifest_fault.message[0]; i++)
        if (!is_accounted_for(files, folder, entries[i]->d_name))
            error_set(&files->manifest_fault, AOF_MANIFEST " does not name %s", entries[i]->d_name);

    if (files->manifest_fault.message[0])
        list_folder_instead(files, folder, entries, count);
    else if (!files->has_manifest && size_of(folder, AOF_NAME) >= 0)
        add_file(files, folder, AOF_NAME);
    while (count > 0)
        free(entries[--count]);
    free(entries);
    free(path);
    return result;
}
