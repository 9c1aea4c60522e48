#include "redis/aof/aof_repair.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/file.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 64 << 10,
    SHOWN_MAX_BYTES = 64 << 20,
};

/* Where the disk cannot read a damaged range, zeros stand in. */
static int copy_range(int from, off_t start, off_t end, bool may_be_unreadable, int to)
{
    for (off_t at = start; at < end; at += BLOCK_BYTES) {
        char block[BLOCK_BYTES] = {0};
        size_t bytes = (size_t)MIN(end - at, BLOCK_BYTES);
        if ((pread(from, block, bytes, at) != (ssize_t)bytes && !may_be_unreadable) ||
            file_write_all(to, (struct slice){block, bytes}) < 0)
            return -1;
    }
    return 0;
}

/* Writes all of from but the faults to a new file, and syncs it. */
static int write_copy(int from, const struct aof_fault *faults, size_t count, const char *path,
                      struct error *err)
{
    int to = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int result = to < 0 ? -1 : 0;
    for (size_t i = 0; i <= count && result == 0; i++)
        result = copy_range(from, i ? faults[i - 1].end : 0,
                            i < count ? faults[i].start : lseek(from, 0, SEEK_END), !count, to);
    if (result < 0 || fsync(to) < 0) {
        result = error_errno(err, "cannot write %s", path);
        unlink(path);
    }
    file_close(to);
    return result;
}

static int keep_file(int fd, const char *copy, const char *name, const char *ending,
                     struct error *err)
{
    char *path = memory_format("%s/%s%s", copy, name, ending);
    int result = fd < 0 ? 0 : write_copy(fd, NULL, 0, path, err);
    free(path);
    return result;
}

static int keep_copy(const struct aof_inspection *inspection, const char *manifest,
                     const char *copy, struct error *err)
{
    int manifest_fd = open(manifest, O_RDONLY | O_CLOEXEC);
    int result = file_make_folder(copy, err);
    if (result == 0)
        result = keep_file(manifest_fd, copy, AOF_NAME, ".manifest", err);
    file_close(manifest_fd);
    for (size_t i = 0; i < inspection->files.count && result == 0; i++) {
        const struct aof_part *part = &inspection->parts[i];
        if (keep_file(part->fd, copy, part->file->name, "", err) < 0 ||
            keep_file(part->index_fd, copy, part->file->name, ".index", err) < 0)
            result = -1;
    }
    return result < 0 ? -1 : file_sync_folder(copy, err);
}

static void report(const struct aof_repair *repair, const struct aof_part *part,
                   const struct aof_fault *fault)
{
    size_t wanted = (size_t)MIN(fault->end - fault->start, SHOWN_MAX_BYTES);
    char *bytes = memory_zeroed(wanted + 1);
    ssize_t got = pread(part->fd, bytes, wanted, fault->start);
    repair->skipped(repair->context, part->file->name, fault,
                    (struct slice){bytes, (size_t)MAX(got, 0)});
    free(bytes);
}

static int repair_part(struct aof_inspection *inspection, const struct aof_part *part,
                       const char *folder, const struct aof_repair *repair, struct error *err)
{
    const struct aof_survey *survey = &part->survey;
    char *path = memory_format("%s/temp-repair", folder);
    int result = write_copy(part->fd, survey->faults, survey->fault_count, path, err);
    if (result == 0)
        result = aof_inspection_replace(inspection, part, path, err);
    for (size_t i = 0; i < survey->fault_count && result == 0; i++)
        report(repair, part, &survey->faults[i]);
    free(path);
    return result;
}

/* With no file left, Redis must find no manifest, and then starts empty. */
static int rewrite_manifest(const struct aof_files *files, const char *manifest, struct error *err)
{
    struct buffer text = {0};
    aof_files_add_manifest(&text, files);
    int result = text.bytes         ? file_replace(manifest, buffer_slice(&text), err)
                 : unlink(manifest) ? error_errno(err, "cannot remove %s", manifest)
                                    : 0;
    buffer_release(&text);
    return result;
}

static int repair_all(struct aof_inspection *inspection, const char *folder,
                      struct aof_repair *repair, struct error *err)
{
    repair->manifest_fault = inspection->files.manifest_fault;
    bool is_damaged = repair->manifest_fault.message[0];
    for (size_t i = 0; i < inspection->files.count; i++) {
        is_damaged |= inspection->parts[i].survey.fault_count > 0;
        repair->has_snapshot |= inspection->parts[i].is_snapshot;
    }
    if (!is_damaged)
        return 0;

    char *manifest = memory_format("%s/" AOF_MANIFEST, folder);
    repair->copy = memory_format("%s/damaged-%lld", folder, (long long)clock_wall_ms());
    int result = keep_copy(inspection, manifest, repair->copy, err);
    for (size_t i = 0; i < inspection->files.count && result == 0; i++)
        if (inspection->parts[i].survey.fault_count)
            result = repair_part(inspection, &inspection->parts[i], folder, repair, err);
    if (result == 0 && repair->manifest_fault.message[0])
        result = rewrite_manifest(&inspection->files, manifest, err);
    free(manifest);
    return result;
}

int aof_repair(const char *folder, struct aof_counter acknowledged, struct aof_repair *repair,
               struct error *err)
{
    struct aof_inspection inspection;
    int result = aof_inspection_open(&inspection, folder, err);
    if (result == 0) {
        aof_inspection_survey(&inspection, acknowledged);
        result = repair_all(&inspection, folder, repair, err);
    }
    aof_inspection_close(&inspection);
    return result;
}
