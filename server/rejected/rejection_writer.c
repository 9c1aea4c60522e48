/* Only whole segments are deleted, so each holder has its own, labelled CLIENT-CLASS. */
#include "rejected/rejection_writer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/log.h"
#include "rejected/rejection_files.h"
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    SIZE_PARTS = 64, /* a segment spans at most this part of the size, and the next of the age */
    AGE_PARTS = 16,
    /* Further clients count as one, so many addresses gain a forger no more room and few files. */
    MOST_HOLDERS = 32,
    MOST_HOLDERS_IF_KNOWN = 64,
    RESERVE_BYTES = 256 << 20,
    REPORT_MS = 10000,
};

/* Where one holder's rejections are being added. */
struct tail {
    struct holder holder;
    struct segment_writer file;
    bool is_suspended; /* its segment may be added to */
    int64_t opened_ms, added_ms;
};

struct rejection_writer {
    char *endpoint, *folder;
    const char *state_dir;
    struct tail *tails;
    size_t tail_count;
    int64_t bytes; /* of the folder, or -1 before it is first listed */
    int64_t lost_bytes, next_report_ms;
};

/* What rejections leave free for events. */
static int64_t reserve_of(struct disk_room room)
{
    return MIN(room.total_bytes / 4, RESERVE_BYTES);
}

static int by_label_and_number(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    int order = strcmp(a->label, b->label);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

struct run {
    struct segment *first, *end;
    int64_t bytes;
};

/* The heaviest run of segments whose labels agree up to one of those characters, or to the end. */
static struct run heaviest(struct run all, const char *stops)
{
    struct run best = {all.first, all.first, 0};
    for (struct run run = best; run.end < all.end;) {
        run = (struct run){run.end, run.end, 0};
        size_t compared = strcspn(run.first->label, stops) + 1;
        while (run.end < all.end && strncmp(run.first->label, run.end->label, compared) == 0)
            run.bytes += run.end++->bytes;
        if (run.bytes > best.bytes)
            best = run;
    }
    return best;
}

/* Of the client that holds most, the size class that holds most, and of that the oldest. */
static struct segment *next_to_give_way(const struct segment_list *list)
{
    struct run all = {list->segments, list->segments + list->count, 0};
    struct segment *segment = heaviest(heaviest(all, "-"), "").first;
    while (segment->bytes == 0)
        segment++;
    return segment;
}

/* Deletes what is too old, and lists the rest. */
static struct segment_list take_stock(struct rejection_writer *writer, int64_t age_ms)
{
    struct segment_list list;
    segment_list(writer->folder, &list, &(struct error){0});
    int64_t now_ms = clock_wall_ms();
    writer->bytes = 0;
    for (size_t i = 0; i < list.count; i++) {
        struct segment *segment = &list.segments[i];
        if (now_ms - segment->modified_ms > age_ms) {
            segment_delete(writer->folder, segment);
            segment->bytes = 0;
        }
        writer->bytes += segment->bytes;
    }
    return list;
}

/* Deletes from the list until the folder has at most that size. It stops short
 * if the turn comes to a segment that is only planned, which has the last number there is. */
static void shrink(struct rejection_writer *writer, struct segment_list *list, int64_t most_bytes)
{
    if (writer->bytes > most_bytes && list->count)
        qsort(list->segments, list->count, sizeof(struct segment), by_label_and_number);
    while (writer->bytes > MAX(most_bytes, 0)) {
        struct segment *segment = next_to_give_way(list);
        if (segment->number == UINT64_MAX)
            return;
        segment_delete(writer->folder, segment);
        writer->bytes -= segment->bytes;
        writer->lost_bytes += segment->bytes;
        segment->bytes = 0;
    }
}

/* Returns false if the newcomer is itself what must give way. */
static bool make_room(struct rejection_writer *writer, struct rejection_limits limits,
                      const struct tail *tail, int64_t bytes)
{
    if (writer->bytes >= 0 && bytes <= limits.bytes - writer->bytes)
        return true;
    struct segment_list list = take_stock(writer, limits.age_ms);
    int64_t most_bytes = limits.bytes - bytes;
    if (writer->bytes > most_bytes) {
        list.segments = memory_resize(list.segments, list.count + 1, sizeof(struct segment));
        struct segment *planned = &list.segments[list.count++];
        *planned = tail->file.segment;
        planned->number = UINT64_MAX;
        planned->bytes = bytes;
        /* Some room to spare, so that the folder is not listed for every rejection. */
        shrink(writer, &list, most_bytes - limits.bytes / SIZE_PARTS);
    }
    free(list.segments);
    return writer->bytes <= most_bytes;
}

static struct tail *tail_for(struct rejection_writer *writer, struct holder holder)
{
    for (size_t i = 0; i < writer->tail_count; i++)
        if (writer->tails[i].holder.client == holder.client &&
            writer->tails[i].holder.size_class == holder.size_class)
            return &writer->tails[i];
    if (holder.client &&
        writer->tail_count >= (holder.is_known ? MOST_HOLDERS_IF_KNOWN : MOST_HOLDERS))
        return tail_for(writer, (struct holder){.size_class = holder.size_class});

    char label[SEGMENT_LABEL_BYTES];
    snprintf(label, sizeof label, "%" PRIx64 "-%u", holder.client, holder.size_class);
    writer->tails = memory_resize(writer->tails, writer->tail_count + 1, sizeof(struct tail));
    struct tail *tail = &writer->tails[writer->tail_count++];
    *tail = (struct tail){.holder = holder,
                          .file = segment_writer_for(writer->folder, slice_of(label))};
    return tail;
}

static bool resume(struct tail *tail)
{
    tail->is_suspended = tail->is_suspended && segment_resume(&tail->file);
    return tail->is_suspended;
}

static void suspend_or_close(struct tail *tail, bool is_sound)
{
    if (is_sound)
        segment_suspend(&tail->file);
    else
        segment_close(&tail->file, &(struct error){0});
    tail->is_suspended = is_sound;
}

int rejection_writer_add(struct rejection_writer *writer, struct disk_room *room,
                         struct rejection_limits limits, const struct holder *holder,
                         struct slice encoded, struct error *err)
{
    struct frame_parts parts = {.pieces = {encoded}};
    int64_t bytes = frame_bytes(&parts), now_ms = clock_wall_ms();
    if (room->free_bytes - bytes < reserve_of(*room))
        return error_set(err, "the disk is nearly full");
    struct tail *tail = tail_for(writer, *holder);
    tail->added_ms = now_ms;
    if (!make_room(writer, limits, tail, SEGMENT_HEADER_BYTES + bytes)) {
        writer->lost_bytes += bytes;
        return 0;
    }

    if (resume(tail) && (tail->file.segment.bytes + bytes > limits.bytes / SIZE_PARTS ||
                         now_ms - tail->opened_ms > limits.age_ms / AGE_PARTS))
        segment_close(&tail->file, &(struct error){0});
    if (tail->file.fd < 0) {
        tail->opened_ms = now_ms;
        bytes += SEGMENT_HEADER_BYTES;
    }
    room->free_bytes -= bytes;
    writer->bytes += bytes;
    int result = segment_append(&tail->file, &parts, err);
    suspend_or_close(tail, result == 0);
    return result;
}

/* A holder that has long been silent leaves its place to another. */
static void sync_tails(struct rejection_writer *writer, int64_t most_silent_ms)
{
    int64_t now_ms = clock_wall_ms();
    for (size_t i = writer->tail_count; i-- > 0;) {
        struct tail *tail = &writer->tails[i];
        if (tail->file.synced_bytes != tail->file.segment.bytes && resume(tail))
            suspend_or_close(tail, segment_sync(&tail->file, &(struct error){0}) == 0);
        if (now_ms - tail->added_ms > most_silent_ms)
            *tail = writer->tails[--writer->tail_count];
    }
}

static void report_lost(struct rejection_writer *writer, const char *cause)
{
    if (!writer->lost_bytes)
        return;
    log_warn("refusals.deleted", LOG_TEXT("endpoint", writer->endpoint),
             LOG_TEXT("folder", writer->folder), LOG_NUMBER("bytes", writer->lost_bytes),
             LOG_TEXT("cause", cause));
    writer->lost_bytes = 0;
    writer->next_report_ms = clock_steady_ms() + REPORT_MS;
}

static const char cap_is_reached[] = "rejected_size is reached";

void rejection_writer_sweep(struct rejection_writer *writer, struct rejection_limits limits)
{
    sync_tails(writer, limits.age_ms / AGE_PARTS);
    struct segment_list list = take_stock(writer, limits.age_ms);
    struct disk_room room = segment_disk_room(writer->state_dir);
    int64_t excess_bytes = reserve_of(room) / 2 - room.free_bytes;
    shrink(writer, &list, limits.bytes);
    if (excess_bytes > 0 || clock_steady_ms() >= writer->next_report_ms)
        report_lost(writer, cap_is_reached);
    if (excess_bytes > 0) {
        shrink(writer, &list, writer->bytes - excess_bytes);
        report_lost(writer, "the disk is nearly full");
    }
    free(list.segments);
}

struct rejection_writer *rejection_writer_new(const char *state_dir, const char *endpoint)
{
    struct rejection_writer *writer = memory_zeroed(sizeof *writer);
    *writer = (struct rejection_writer){.endpoint = memory_copy_text(endpoint),
                                        .folder = rejection_folder(state_dir, endpoint),
                                        .state_dir = state_dir,
                                        .bytes = -1};
    return writer;
}

void rejection_writer_free(struct rejection_writer *writer)
{
    sync_tails(writer, INT64_MAX);
    report_lost(writer, cap_is_reached);
    free(writer->tails);
    free(writer->folder);
    free(writer->endpoint);
    free(writer);
}
