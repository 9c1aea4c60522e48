#include "spool/spool_import.h"
#include "base/clock.h"
#include "base/memory.h"
#include "spool/spool_batch.h"
#include "spool/spool_files.h"
#include "spool/spool_writer.h"
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#define NOTICE "%s/imported"

enum {
    MOST_OPEN_FILES = 64
};

struct spool_import {
    char *folder;
    uint64_t last_number;
    struct segment_writer files[MOST_OPEN_FILES];
    size_t file_count;
};

/* Numbers start from the clock, so that they are new even to a receiver whose earlier imports have
 * drained. They also follow the imports that are still there, whatever the clock says. */
struct spool_import *spool_import_new(const char *state_dir)
{
    struct spool_import *import = memory_zeroed(sizeof *import);
    import->folder = spool_folder(state_dir);
    import->last_number = (uint64_t)clock_wall_ms() * 1000;
    struct segment_list list;
    segment_list(import->folder, &list, &(struct error){0});
    for (size_t i = 0; i < list.count && list.segments[i].number < SPOOL_IMPORT_NUMBERS; i++)
        import->last_number = MAX(import->last_number, list.segments[i].number);
    free(list.segments);
    return import;
}

static int close_files(struct spool_import *import, struct error *err)
{
    int result = 0;
    while (import->file_count)
        result |= segment_close(&import->files[--import->file_count], err);
    return result;
}

int spool_import_add(struct spool_import *import, const struct record *record, struct error *err)
{
    size_t at = 0;
    while (at < import->file_count && !slice_is(record->endpoint, import->files[at].segment.label))
        at++;
    if (at == MOST_OPEN_FILES && close_files(import, err) < 0)
        return -1;
    if (at >= import->file_count) {
        at = import->file_count++;
        import->files[at] = segment_writer_for(import->folder, record->endpoint);
    }

    struct segment_writer *file = &import->files[at];
    if (file->fd < 0)
        file->segment.number = import->last_number++;
    struct spool_append *append = spool_append_new(record);
    int result = segment_append(file, &append->parts, err);
    spool_append_free(append);
    return result == 0 && file->segment.bytes >= SPOOL_SEGMENT_BYTES ? segment_close(file, err)
                                                                     : result;
}

int spool_import_finish(struct spool_import *import, struct error *err)
{
    int result = close_files(import, err);
    char *notice = memory_format(NOTICE, import->folder);
    int fd = open(notice, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    free(notice);
    free(import->folder);
    free(import);
    return result;
}

bool spool_import_take_notice(const char *folder)
{
    char *notice = memory_format(NOTICE, folder);
    bool was_there = unlink(notice) == 0;
    free(notice);
    return was_there;
}

static int bookmark_of(struct spool_batch *batch, struct error *err)
{
    struct segment_reader reader;
    if (segment_open(&reader, batch->folder, &batch->segment, err) < 0)
        return -1;
    batch->position = reader.bookmark;
    segment_release(&reader);
    return 0;
}

/* The old segment's bookmark moves on only once the copies are durable. */
static int move_batch(struct spool_import *import, struct spool_batch *batch, struct error *err)
{
    int result = spool_batch_read(batch, err);
    for (size_t i = 0; result == 0 && i < batch->count; i++)
        result = spool_import_add(import, &batch->records[i], err);
    for (size_t i = 0; result == 0 && i < import->file_count; i++)
        result = segment_sync(&import->files[i], err);
    if (result == 0)
        batch->position = batch->count ? batch->frames[batch->count - 1].end : batch->segment.bytes;
    spool_batch_release(batch);
    return result;
}

static int move_segment(struct spool_import *import, const char *state_dir,
                        const struct segment *segment, struct error *err)
{
    struct spool_batch next = {.state_dir = state_dir,
                               .folder = import->folder,
                               .segment = *segment,
                               .max_count = SIZE_MAX,
                               .max_bytes = SPOOL_SEGMENT_BYTES};
    if (bookmark_of(&next, err) < 0)
        return -1;
    while (next.position < segment->bytes) {
        struct spool_batch batch = next;
        if (move_batch(import, &batch, err) < 0)
            return -1;
        next.position = batch.position;
    }
    segment_delete(import->folder, segment);
    return 0;
}

int spool_import_format_1(const char *state_dir, struct error *err)
{
    struct spool_import *import = spool_import_new(state_dir);
    struct segment_list list;
    int result = segment_list(import->folder, &list, err);
    for (size_t i = 0; result == 0 && i < list.count; i++)
        if (!list.segments[i].label[0] &&
            (result = move_segment(import, state_dir, &list.segments[i], err)) < 0)
            error_set(err, "cannot migrate the spool, and nothing is lost: %s", err->message);
    free(list.segments);
    return spool_import_finish(import, result < 0 ? &(struct error){0} : err) | result;
}
