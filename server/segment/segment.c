/* Naming, listing and writing segments. */
#include "segment/segment.h"
#include "base/memory.h"
#include "base/random.h"
#include "os/file.h"
#include "segment/segment_format.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

_Static_assert(sizeof(struct segment_header) == SEGMENT_HEADER_BYTES, "no padding");
_Static_assert(sizeof(struct frame_head) == FRAME_HEAD_BYTES, "no padding");

#define NAME_FORMAT "%016" PRIx64 "-%016" PRIx64 "%s%s.seg"
#define NAME_PARTS(s) (s)->number, (s)->salt, (s)->label[0] ? "." : "", (s)->label

enum {
    MAX_PIECES = 4
};

char *segment_path(const char *folder, const struct segment *segment)
{
    return memory_format("%s/" NAME_FORMAT, folder, NAME_PARTS(segment));
}

void segment_delete(const char *folder, const struct segment *segment)
{
    char *path = segment_path(folder, segment);
    unlink(path);
    free(path);
}

static bool parse_name(const char *name, struct segment *segment)
{
    char *rest, canonical[NAME_MAX + 1];
    *segment = (struct segment){.number = strtoull(name, &rest, 16)};
    segment->salt = *rest ? strtoull(rest + 1, &rest, 16) : 0;
    const char *ending = strrchr(rest, '.');
    if (ending && ending > rest)
        snprintf(segment->label, sizeof segment->label, "%.*s", (int)(ending - rest - 1), rest + 1);
    snprintf(canonical, sizeof canonical, NAME_FORMAT, NAME_PARTS(segment));
    return strcmp(name, canonical) == 0;
}

static int by_number(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

int segment_list(const char *folder, struct segment_list *list, struct error *err)
{
    *list = (struct segment_list){0};
    DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOENT ? 0 : error_errno(err, "cannot read %s", folder);
    struct buffer found = {0};
    for (struct dirent *entry; (entry = readdir(entries));) {
        struct segment segment;
        struct stat file;
        if (!parse_name(entry->d_name, &segment) ||
            fstatat(dirfd(entries), entry->d_name, &file, 0) < 0)
            continue;
        segment.bytes = file.st_size;
        segment.modified_ms = file.st_mtim.tv_sec * 1000 + file.st_mtim.tv_nsec / 1000000;
        buffer_add(&found, &segment, sizeof segment);
    }
    closedir(entries);
    *list = (struct segment_list){(void *)found.data, found.bytes / sizeof(struct segment)};
    if (list->count)
        qsort(list->segments, list->count, sizeof(struct segment), by_number);
    return 0;
}

struct disk_room segment_disk_room(const char *path)
{
    struct statvfs disk;
    /* A file system that gives no figures is judged by its writes alone. */
    if (statvfs(path, &disk) < 0 || disk.f_blocks == 0)
        return (struct disk_room){INT64_MAX, INT64_MAX};
    bool takes_files = !(disk.f_flag & ST_RDONLY) && (disk.f_files == 0 || disk.f_favail > 0);
    return (struct disk_room){takes_files ? (int64_t)(disk.f_bavail * disk.f_frsize) : 0,
                              (int64_t)(disk.f_blocks * disk.f_frsize)};
}

int segment_write_at(int fd, int64_t offset, const struct slice *pieces, size_t count)
{
    for (size_t done = 0;;) {
        struct iovec rest[MAX_PIECES];
        int rest_count = 0;
        for (size_t i = 0, start = 0; i < count; start += pieces[i++].bytes) {
            size_t skip = done > start ? done - start : 0;
            if (skip < pieces[i].bytes)
                rest[rest_count++] =
                    (struct iovec){(void *)(pieces[i].data + skip), pieces[i].bytes - skip};
        }
        if (rest_count == 0)
            return 0;
        ssize_t written = pwritev(fd, rest, rest_count, offset + (int64_t)done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return -1;
    }
}

struct segment_writer segment_writer_for(char *folder, struct slice label)
{
    struct segment_writer writer = {.folder = folder, .fd = -1};
    snprintf(writer.segment.label, sizeof writer.segment.label, "%.*s", (int)label.bytes,
             label.data);
    return writer;
}

/* A writer's first segment follows those that the folder already has. */
static int start_segment(struct segment_writer *writer, struct error *err)
{
    const char *folder = writer->folder;
    struct segment_list list = {0};
    if (file_make_folder(folder, err) < 0 ||
        (!writer->segment.number && segment_list(folder, &list, err) < 0))
        return -1;
    uint64_t last = list.count ? list.segments[list.count - 1].number : writer->segment.number;
    free(list.segments);
    writer->segment.number = last + 1;
    writer->segment.salt = random_bits();
    writer->segment.bytes = 0;
    writer->synced_bytes = 0;

    struct segment_header header = {.version = htole32(SEGMENT_VERSION)};
    memcpy(header.magic, SEGMENT_MAGIC, sizeof header.magic);
    header.sum = header_sum(&header, writer->segment.salt);
    header.bookmark = bookmark_at(sizeof header, writer->segment.salt);

    char *path = segment_path(folder, &writer->segment);
    writer->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    free(path);
    /* The lock tells erasure that a torn end may be a write under way. */
    if (writer->fd < 0 || flock(writer->fd, LOCK_EX) < 0 ||
        segment_write_at(writer->fd, 0, &(struct slice){(char *)&header, sizeof header}, 1) < 0)
        return error_errno(err, "cannot create a file in %s", folder);
    writer->segment.bytes = sizeof header;
    return 0;
}

int64_t frame_bytes(const struct frame_parts *parts)
{
    return (int64_t)(FRAME_HEAD_BYTES + parts->stub.bytes + parts->pieces[0].bytes +
                     parts->pieces[1].bytes);
}

static uint64_t content_sum(const struct frame_parts *parts, uint64_t salt)
{
    XXH3_state_t *state = memory_checked(XXH3_createState());
    XXH3_64bits_reset_withSeed(state, salt);
    for (size_t i = 0; i < COUNT_OF(parts->pieces); i++)
        XXH3_64bits_update(state, parts->pieces[i].data, parts->pieces[i].bytes);
    uint64_t sum = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return htole64(sum);
}

/* If even this fails, readers meet a torn frame, or one that is whole and merely unacknowledged. */
static void truncate_to(struct segment_writer *writer, int64_t bytes)
{
    int ignored = ftruncate(writer->fd, bytes);
    (void)ignored;
    writer->segment.bytes = bytes;
}

int segment_append(struct segment_writer *writer, const struct frame_parts *parts,
                   struct error *err)
{
    struct segment *segment = &writer->segment;
    if (frame_bytes(parts) > UINT32_MAX)
        return error_set(err, "a record cannot be larger than 4G");
    if (writer->fd < 0 && start_segment(writer, err) < 0)
        return -1;
    struct frame_head head = {
        .mark = htole64(segment->salt),
        .stub_bytes = htole32((uint32_t)parts->stub.bytes),
        .content_bytes = htole32((uint32_t)(parts->pieces[0].bytes + parts->pieces[1].bytes)),
        .content_sum = content_sum(parts, segment->salt),
        .stub_sum = short_sum(parts->stub.data, parts->stub.bytes, segment->salt),
    };
    head.head_sum = head_sum(&head, segment->salt, segment->bytes);
    struct slice pieces[MAX_PIECES] = {
        {(char *)&head, sizeof head}, parts->stub, parts->pieces[0], parts->pieces[1]};
    if (segment_write_at(writer->fd, segment->bytes, pieces, COUNT_OF(pieces)) < 0) {
        error_errno(err, "cannot write");
        truncate_to(writer, segment->bytes);
        return -1;
    }
    segment->bytes += frame_bytes(parts);
    return 0;
}

bool segment_is_deleted(const struct segment_writer *writer)
{
    char *path = segment_path(writer->folder, &writer->segment);
    bool is_deleted = writer->fd >= 0 && !file_is_at(writer->fd, path);
    free(path);
    return is_deleted;
}

void segment_suspend(struct segment_writer *writer)
{
    if (writer->fd >= 0)
        close(writer->fd);
    writer->fd = -1;
}

bool segment_resume(struct segment_writer *writer)
{
    char *path = segment_path(writer->folder, &writer->segment);
    writer->fd = open(path, O_WRONLY | O_CLOEXEC);
    free(path);
    if (writer->fd >= 0 &&
        (flock(writer->fd, LOCK_EX) < 0 || lseek(writer->fd, 0, SEEK_END) != writer->segment.bytes))
        segment_suspend(writer);
    return writer->fd >= 0;
}

int segment_sync(struct segment_writer *writer, struct error *err)
{
    if (writer->fd < 0 || writer->synced_bytes == writer->segment.bytes)
        return 0;
    int result = fdatasync(writer->fd) < 0 ? error_errno(err, "cannot sync") : 0;
    if (result == 0 && segment_is_deleted(writer))
        result = error_set(err, "the file has been deleted");
    if (result == 0 && writer->synced_bytes == 0)
        result = file_sync_folder(writer->folder, err);
    if (result < 0)
        truncate_to(writer, writer->synced_bytes);
    writer->synced_bytes = writer->segment.bytes;
    return result;
}

int segment_close(struct segment_writer *writer, struct error *err)
{
    if (writer->fd < 0)
        return 0;
    int result = writer->segment.bytes > SEGMENT_HEADER_BYTES ? segment_sync(writer, err) : 0;
    if (writer->segment.bytes <= SEGMENT_HEADER_BYTES)
        segment_delete(writer->folder, &writer->segment);
    close(writer->fd);
    writer->fd = -1;
    return result;
}
