#include "redis/aof/aof_inspection.h"
#include "base/memory.h"
#include "os/file.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRANSACTION_END "*1\r\n$4\r\nEXEC\r\n"

/* The name of what belongs to a file in the folder of indexes. */
struct name {
    char text[NAME_MAX + sizeof ".repaired"];
};

static struct name name_for(const struct aof_file *file, const char *ending)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "%s.%s", file->name, ending);
    return name;
}

static int finish_replacing(int index_folder_fd, const struct aof_file *file, struct error *err)
{
    struct name repaired = name_for(file, "repaired");
    if (faccessat(index_folder_fd, repaired.text, F_OK, 0) < 0)
        return 0;
    unlinkat(index_folder_fd, name_for(file, "index").text, 0);
    if (fsync(index_folder_fd) < 0 ||
        renameat(index_folder_fd, repaired.text, AT_FDCWD, file->path) < 0)
        return error_errno(err, "cannot replace %s", file->path);
    char *path = memory_copy_text(file->path);
    int result = file_sync_folder(dirname(path), err);
    free(path);
    return result;
}

int aof_inspection_replace(struct aof_inspection *inspection, const struct aof_part *part,
                           const char *path, struct error *err)
{
    int folder_fd = inspection->index_folder_fd;
    if (renameat(AT_FDCWD, path, folder_fd, name_for(part->file, "repaired").text) < 0)
        return error_errno(err, "cannot replace %s", part->file->path);
    return finish_replacing(folder_fd, part->file, err);
}

/* A later file may get the name of one that is gone. */
static void remove_stray_indexes(const struct aof_inspection *inspection, const char *index_folder)
{
    DIR *folder = opendir(index_folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        bool is_stray = entry->d_name[0] != '.';
        for (size_t i = 0; i < inspection->files.count && is_stray; i++)
            is_stray = strcmp(entry->d_name, name_for(&inspection->files.list[i], "index").text);
        if (is_stray)
            unlinkat(inspection->index_folder_fd, entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
}

/* On a full disk there may be no index, which reads as an empty one. */
static int open_part(struct aof_part *part, int index_folder_fd, struct error *err)
{
    if (finish_replacing(index_folder_fd, part->file, err) < 0)
        return -1;
    if ((part->fd = open(part->file->path, O_RDWR | O_CLOEXEC)) < 0)
        return error_errno(err, "cannot open %s", part->file->path);
    part->is_snapshot = aof_is_snapshot(&(struct aof_reader){.fd = part->fd});
    if (index_folder_fd < 0)
        return 0;
    part->index_fd = openat(index_folder_fd, name_for(part->file, "index").text,
                            O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return part->index_fd < 0 && errno != ENOSPC
               ? error_errno(err, "cannot open the index of %s", part->file->path)
               : 0;
}

int aof_inspection_open(struct aof_inspection *inspection, const char *folder, struct error *err)
{
    char *index_folder = memory_format("%s/" AOF_INDEX_FOLDER, folder);
    mkdir(index_folder, 0700);
    *inspection = (struct aof_inspection){
        .index_folder_fd = open(index_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    int result = (inspection->index_folder_fd < 0 ? errno != ENOENT
                                                  : flock(inspection->index_folder_fd, LOCK_EX) < 0)
                     ? error_errno(err, "cannot use %s", index_folder)
                     : aof_files_find(folder, &inspection->files, err);

    inspection->parts = memory_resize(NULL, inspection->files.count + 1, sizeof(struct aof_part));
    for (size_t i = 0; i < inspection->files.count; i++) {
        inspection->parts[i] =
            (struct aof_part){.file = &inspection->files.list[i], .fd = -1, .index_fd = -1};
        if (result == 0)
            result = open_part(&inspection->parts[i], inspection->index_folder_fd, err);
    }
    if (result == 0 && !inspection->files.manifest_fault.message[0])
        remove_stray_indexes(inspection, index_folder);
    free(index_folder);
    return result;
}

void aof_inspection_close(struct aof_inspection *inspection)
{
    for (size_t i = 0; i < inspection->files.count; i++) {
        file_close(inspection->parts[i].fd);
        file_close(inspection->parts[i].index_fd);
        free(inspection->parts[i].survey.faults);
    }
    free(inspection->parts);
    aof_files_release(&inspection->files);
    file_close(inspection->index_folder_fd);
}

static void follow_counter(void *context, const struct aof_command *command)
{
    struct aof_counter *counter = context;
    if (!slice_is(command->key, counter->key))
        return;
    char *value = memory_copy_slice(command->value);
    counter->count =
        slice_is_any_case(command->verb, "INCR") ? counter->count + 1 : strtoll(value, NULL, 10);
    free(value);
}

/* What the key would hold once Redis had loaded the whole transactions; -1 if we cannot tell. */
static int64_t replay_counter(const struct aof_inspection *inspection, const char *key)
{
    struct aof_counter counter = {key, 0};
    for (size_t i = 0; i < inspection->files.count; i++) {
        const struct aof_part *part = &inspection->parts[i];
        if (part->is_snapshot || part->survey.fault_count)
            return -1;
        struct aof_reader reader = {.fd = part->fd, .visit = follow_counter, .context = &counter};
        struct aof_transaction last = {AOF_WHOLE, 0, 0};
        while (last.shape == AOF_WHOLE)
            last = aof_read(&reader, last.end, part->survey.end);
    }
    return counter.count;
}

static bool is_torn(const struct aof_inspection *inspection, const struct aof_part *part,
                    bool has_index, struct aof_counter acknowledged)
{
    const struct aof_survey *survey = &part->survey;
    if (part != &inspection->parts[inspection->files.count - 1])
        return false;
    /* Something has cut the file already, and nothing is left to keep. */
    if (survey->missing_bytes && !survey->ends_in_zeros)
        return true;
    int64_t count = acknowledged.count ? replay_counter(inspection, acknowledged.key) : -1;
    if (count >= 0)
        return count >= acknowledged.count;
    /* With no other witness, a tail that ends just as a transaction does is no accident. */
    return has_index
               ? !survey->missing_bytes
               : !aof_has_text_at(&(struct aof_reader){.fd = part->fd},
                                  survey->bytes - (off_t)strlen(TRANSACTION_END), TRANSACTION_END);
}

void aof_inspection_survey(struct aof_inspection *inspection, struct aof_counter acknowledged)
{
    for (size_t i = 0; i < inspection->files.count; i++) {
        struct aof_part *part = &inspection->parts[i];
        if (part->is_snapshot)
            continue;
        struct aof_index index = aof_index_load(part->index_fd);
        part->survey = aof_survey(&(struct aof_reader){.fd = part->fd}, &index);
        if (part->survey.end < part->survey.bytes &&
            !is_torn(inspection, part, index.count > 0, acknowledged))
            aof_survey_blame_tail(&part->survey, &index);
        free(index.entries);
    }
}
