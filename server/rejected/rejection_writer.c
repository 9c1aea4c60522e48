#include "rejected/rejection_writer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/log.h"

enum {
    PARTS = 16, /* only whole segments are deleted, so each spans 1/16 of the size or the age */
    RESERVE_BYTES = 256 << 20,
};

/* What rejections leave free for events. */
static int64_t reserve_of(struct disk_room room)
{
    return room.total_bytes / 4 < RESERVE_BYTES ? room.total_bytes / 4 : RESERVE_BYTES;
}

/* Deletes the oldest segments until the rest are within the limits, and at least excess_bytes have
 * gone. Returns how many bytes went. */
static int64_t trim(const char *folder, struct rejection_limits limits, int64_t excess_bytes)
{
    struct segment_list list;
    segment_list(folder, &list, &(struct error){0});
    int64_t total = 0, deleted = 0, now_ms = clock_wall_ms();
    for (size_t i = 0; i < list.count; i++)
        total += list.segments[i].bytes;
    for (size_t i = 0; i < list.count; i++) {
        const struct segment *segment = &list.segments[i];
        if (total - deleted > limits.bytes || deleted < excess_bytes ||
            now_ms - segment->modified_ms > limits.age_ms) {
            segment_delete(folder, segment);
            deleted += segment->bytes;
        }
    }
    free(list.segments);
    return deleted;
}

/* An outdated segment is closed, so that trim never deletes the one that is open. */
static bool is_outdated(const struct rejection_writer *writer, struct rejection_limits limits)
{
    return limits.bytes != writer->cap_bytes || segment_is_deleted(&writer->file) ||
           clock_wall_ms() - writer->opened_ms > limits.age_ms / PARTS;
}

int rejection_writer_add(struct rejection_writer *writer, struct disk_room *room,
                         struct rejection_limits limits, struct slice encoded, struct error *err)
{
    struct frame_parts parts = {.pieces = {encoded}};
    int64_t bytes = frame_bytes(&parts), segment_bytes = limits.bytes / PARTS;
    if (room->free_bytes - bytes < reserve_of(*room))
        return error_set(err, "the disk is nearly full");
    room->free_bytes -= bytes;

    if (is_outdated(writer, limits) || writer->file.segment.bytes + bytes > segment_bytes)
        segment_close(&writer->file, &(struct error){0});
    if (writer->file.fd < 0) {
        if (segment_bytes < SEGMENT_HEADER_BYTES + bytes)
            segment_bytes = SEGMENT_HEADER_BYTES + bytes;
        trim(writer->file.folder,
             (struct rejection_limits){limits.bytes - segment_bytes, limits.age_ms}, 0);
        writer->opened_ms = clock_wall_ms();
        writer->cap_bytes = limits.bytes;
    }
    int result = segment_append(&writer->file, &parts, err);
    if (result < 0)
        segment_close(&writer->file, &(struct error){0});
    return result;
}

void rejection_writer_sweep(struct rejection_writer *writer, const char *state_dir,
                            struct rejection_limits limits)
{
    struct disk_room room = segment_disk_room(state_dir);
    int64_t excess_bytes = reserve_of(room) / 2 - room.free_bytes;
    if (writer->file.fd >= 0 && (segment_sync(&writer->file, &(struct error){0}) < 0 ||
                                 excess_bytes > 0 || is_outdated(writer, limits)))
        segment_close(&writer->file, &(struct error){0});
    int64_t deleted = trim(writer->file.folder, limits, excess_bytes);
    if (deleted && excess_bytes > 0)
        log_warn("refusals.deleted", LOG_TEXT("folder", writer->file.folder),
                 LOG_NUMBER("bytes", deleted), LOG_TEXT("cause", "the disk is nearly full"));
}
