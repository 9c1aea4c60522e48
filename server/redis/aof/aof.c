#include "redis/aof/aof.h"
#include "os/log.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    CACHED_END_BYTES = 4 << 20
};

static int find_damage(const struct aof_inspection *inspection, struct error *err)
{
    if (inspection->files.manifest_fault.message[0])
        return error_set(err, "%s", inspection->files.manifest_fault.message);
    for (size_t i = 0; i < inspection->files.count; i++) {
        const struct aof_part *part = &inspection->parts[i];
        if (part->survey.fault_count)
            return error_set(err, "%s is damaged from byte %lld on", part->file->path,
                             (long long)part->survey.faults[0].start);
    }
    return 0;
}

/* Redis is never left to cut a file itself: it takes any length past the end for a torn write. */
static enum aof_verdict trim(const struct aof_part *part, struct error *err)
{
    const struct aof_survey *survey = &part->survey;
    bool is_torn = survey->end < survey->bytes;
    if ((is_torn && (ftruncate(part->fd, survey->end) < 0 || fsync(part->fd) < 0)) ||
        ((survey->missing_bytes || survey->has_wrong_index) &&
         (ftruncate(part->index_fd, 0) < 0 || fsync(part->index_fd) < 0))) {
        error_errno(err, "cannot shorten %s or its index", part->file->path);
        return AOF_UNREADABLE;
    }
    if (survey->missing_bytes) {
        error_set(err, "the last %lld bytes of %s are gone", (long long)survey->missing_bytes,
                  part->file->path);
        return AOF_SHORTENED;
    }
    if (is_torn)
        log_warn("redis.torn", LOG_NUMBER("bytes", survey->bytes - survey->end));
    return AOF_SOUND;
}

enum aof_verdict aof_prepare(const char *folder, struct aof_counter acknowledged, struct error *err)
{
    struct aof_inspection inspection;
    enum aof_verdict verdict = AOF_UNREADABLE;
    if (aof_inspection_open(&inspection, folder, err) == 0) {
        aof_inspection_survey(&inspection, acknowledged);
        verdict = find_damage(&inspection, err) < 0 ? AOF_DAMAGED : AOF_SOUND;
    }
    for (size_t i = 0; i < inspection.files.count && verdict <= AOF_SHORTENED; i++) {
        enum aof_verdict trimmed = trim(&inspection.parts[i], err);
        verdict = trimmed > verdict ? trimmed : verdict;
    }
    aof_inspection_close(&inspection);
    return verdict;
}

static void follow_part(const struct aof_part *part, bool has_manifest)
{
    struct aof_reader reader = {.fd = part->fd};
    /* Redis 6 gives a rewritten file the old one's name. */
    if (!has_manifest && !aof_index_fits(part->index_fd, &reader) &&
        ftruncate(part->index_fd, 0) < 0)
        return;
    off_t indexed = aof_index_extend(part->index_fd, &reader);
    /* Only a restart reads the file again, yet the kernel would keep a second copy of every event,
     * which counts against a container's limit. */
    if (indexed > CACHED_END_BYTES)
        posix_fadvise(part->fd, 0, indexed - indexed % CACHED_END_BYTES, POSIX_FADV_DONTNEED);
}

bool aof_follow(const char *folder)
{
    struct aof_inspection inspection;
    bool has_snapshot = false;
    bool is_open = aof_inspection_open(&inspection, folder, &(struct error){0}) == 0;
    for (size_t i = 0; is_open && i < inspection.files.count; i++) {
        const struct aof_part *part = &inspection.parts[i];
        has_snapshot |= part->is_snapshot;
        if (!part->is_snapshot && part->index_fd >= 0)
            follow_part(part, inspection.files.has_manifest);
    }
    aof_inspection_close(&inspection);
    return has_snapshot;
}

uint64_t aof_stamp(const char *folder)
{
    struct aof_files files;
    aof_files_find(folder, &files, &(struct error){0});
    uint64_t stamp =
        XXH3_64bits(files.manifest_fault.message, strlen(files.manifest_fault.message));
    for (size_t i = 0; i < files.count; i++) {
        struct stat file = {0};
        stat(files.list[i].path, &file);
        stamp = XXH3_64bits_withSeed(&file.st_ctim, sizeof file.st_ctim, stamp + file.st_ino);
    }
    aof_files_release(&files);
    return stamp;
}
