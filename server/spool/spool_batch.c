#include "spool/spool_batch.h"
#include "base/memory.h"
#include "os/damage.h"
#include "os/log.h"
#include "spool/spool_files.h"

static void skip(struct spool_batch *batch, int64_t end, bool is_torn)
{
    char *path = segment_path(batch->folder, &batch->segment);
    log_at(is_torn ? LOG_LEVEL_WARN : LOG_LEVEL_ERROR, is_torn ? "spool.torn" : "spool.damaged",
           LOG_TEXT("file", path), LOG_NUMBER("offset", batch->position),
           LOG_NUMBER("bytes", end - batch->position));
    free(path);
    if (!is_torn)
        damage_record(batch->state_dir, *batch->segment.label ? batch->segment.label : NULL,
                      "A file of the spool was damaged, and at least one event in it is lost. The "
                      "spool.damaged line in the log says where.");
    batch->damaged += !is_torn;
    batch->position = end;
}

/* Unreadable frames are skipped only ahead of the first record, so that each is reported once,
 * however often the records after it are read. */
static int read_records(struct spool_batch *batch, struct error *err)
{
    struct buffer records = {0}, frames = {0};
    struct frame frame = {0};
    size_t bytes = 0;
    int result = 0;
    while ((batch->count == 0 || (batch->count < batch->max_count && bytes < batch->max_bytes)) &&
           (result = segment_next(&batch->reader, &frame, err)) > 0) {
        struct record record;
        if ((frame.kind == FRAME_WHOLE || frame.kind == FRAME_ERASED) &&
            record_decode(buffer_slice(&frame.bytes), &record)) {
            buffer_add(&records, &record, sizeof record);
            buffer_add(&frames, &frame, sizeof frame);
            batch->count++;
            bytes += frame.bytes.bytes;
            frame = (struct frame){0};
        } else if (batch->count == 0) {
            skip(batch, frame.end, frame.kind == FRAME_TORN);
        } else {
            break;
        }
    }
    buffer_release(&frame.bytes);
    batch->records = (void *)records.data;
    batch->frames = (void *)frames.data;
    return result < 0 && batch->count == 0 ? -1 : 0;
}

int spool_batch_read(struct spool_batch *batch, struct error *err)
{
    batch->reader.fd = -1;
    if (spool_folder_lock(batch->folder, &batch->lock, err) < 0 ||
        segment_open(&batch->reader, batch->folder, &batch->segment, err) < 0)
        return -1;
    if (batch->reader.fd < 0) { /* someone has deleted it */
        skip(batch, batch->segment.bytes, false);
        return 0;
    }
    batch->reader.offset = batch->position;
    return read_records(batch, err);
}

void spool_batch_release(struct spool_batch *batch)
{
    if (batch->reader.fd >= 0 && batch->position != batch->reader.bookmark)
        segment_save_bookmark(&batch->reader, batch->position);
    segment_release(&batch->reader);
    spool_folder_unlock(batch->lock);
    for (size_t i = 0; i < batch->count; i++)
        buffer_release(&batch->frames[i].bytes);
    free(batch->frames);
    free(batch->records);
}
