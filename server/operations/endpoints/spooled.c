#include "operations/endpoints/spooled.h"
#include "base/memory.h"
#include "base/share.h"
#include "base/words.h"
#include "segment/segment.h"
#include "spool/spool_files.h"
#include <sys/param.h>

enum {
    SAMPLE_EVENTS = 16 /* Each endpoint has this many counted, for its estimate. */
};

static struct spooled_part *open_part(struct spooled *spooled, struct slice endpoint)
{
    struct spooled_part *part = index_find(&spooled->parts, endpoint);
    if (!part) {
        part = memory_zeroed(sizeof *part);
        part->endpoint = memory_copy_slice(endpoint);
        index_put(&spooled->parts, part->endpoint, part);
    }
    return part;
}

static void count_frame(struct spooled *spooled, struct spooled_part *part,
                        const struct frame *frame)
{
    int64_t bytes = frame->end - frame->offset;
    bool is_event = frame->kind == FRAME_WHOLE;
    if (is_event && !part->events)
        part->first_bytes = bytes;
    part->events += is_event;
    part->bytes += frame->kind == FRAME_TORN ? 0 : bytes;
    spooled->total.events += is_event;
}

static int count_labelled(struct spooled *spooled, struct segment_reader *reader, const char *label,
                          enum spooled_effort effort, struct error *err)
{
    struct spooled_part *part = open_part(spooled, slice_of(label));
    struct frame frame = {0};
    int result = 0;
    while ((spooled->total.events < effort || part->events < SAMPLE_EVENTS) &&
           (result = segment_skip(reader, &frame, err)) > 0)
        count_frame(spooled, part, &frame);
    part->uncounted_bytes += MAX(reader->end - reader->offset, 0);
    return result < 0 ? -1 : 0;
}

/* Until a receiver has migrated it, only its records say whose they are. */
static int count_format_1(struct spooled *spooled, struct segment_reader *reader, struct error *err)
{
    struct frame frame = {0};
    struct record record;
    int result;
    while ((result = segment_next(reader, &frame, err)) > 0)
        if (frame.kind == FRAME_WHOLE && record_decode(buffer_slice(&frame.bytes), &record))
            count_frame(spooled, open_part(spooled, record.endpoint), &frame);
    buffer_release(&frame.bytes);
    return result;
}

static void add_estimates(struct spooled *spooled)
{
    struct spooled_part *part, total = {0};
    for (size_t at = 0; (part = index_next(&spooled->parts, &at));) {
        if (part->uncounted_bytes && part->events)
            part->events += MAX(part->uncounted_bytes / (part->bytes / part->events), 1);
        part->bytes += part->uncounted_bytes;
        total.events += part->events;
        total.bytes += part->bytes;
        total.uncounted_bytes += part->uncounted_bytes;
    }
    spooled->total = total;
}

int spooled_read(const struct config *config, enum spooled_effort effort, struct spooled *spooled,
                 struct error *err)
{
    *spooled = (struct spooled){0};
    char *folder = spool_folder(config->state_dir);
    struct segment_list list;
    int result = segment_list(folder, &list, err);
    for (size_t i = 0; result == 0 && i < list.count; i++) {
        const struct segment *segment = &list.segments[i];
        struct segment_reader reader;
        if ((result = segment_open(&reader, folder, segment, err)) < 0)
            break;
        reader.offset = reader.bookmark;
        result = segment->label[0] ? count_labelled(spooled, &reader, segment->label, effort, err)
                                   : count_format_1(spooled, &reader, err);
        segment_release(&reader);
    }
    add_estimates(spooled);
    /* A small disk is shared like a small spool_size, as in spool.c. */
    int64_t free_bytes = MIN(segment_disk_room(folder).free_bytes, config->spool_bytes);
    spooled->limit_bytes = MIN(config->spool_bytes, spooled->total.bytes + free_bytes);
    free(list.segments);
    free(folder);
    return result;
}

void spooled_release(struct spooled *spooled)
{
    struct spooled_part *part;
    for (size_t at = 0; (part = index_next(&spooled->parts, &at)); free(part))
        free(part->endpoint);
    index_release(&spooled->parts);
}

struct spooled_part spooled_part_of(const struct spooled *spooled, const char *endpoint)
{
    const struct spooled_part *part = index_get(&spooled->parts, endpoint);
    return part ? *part : (struct spooled_part){0};
}

bool spooled_is_past_share(const struct spooled *spooled, const struct spooled_part *part)
{
    struct room room = {spooled->limit_bytes, spooled->limit_bytes - spooled->total.bytes};
    return part->events && !share_allows(room, part->bytes, 0, part->bytes / part->events);
}

bool spooled_any(const struct config *config, char *const *patterns)
{
    struct spooled spooled;
    spooled_read(config, SPOOLED_GLANCE, &spooled, &(struct error){0});
    const struct spooled_part *part;
    bool found = false;
    for (size_t at = 0; (part = index_next(&spooled.parts, &at));)
        found |= part->events && words_choose(patterns, part->endpoint);
    spooled_release(&spooled);
    return found;
}

static int find_damage_in(const char *folder, const struct segment *segment,
                          struct omissions *omissions, struct error *err)
{
    struct segment_reader reader;
    if (segment_open(&reader, folder, segment, err) < 0)
        return -1;
    reader.offset = reader.bookmark;
    char *path = segment_path(folder, segment);
    struct frame frame = {0};
    int result;
    while ((result = segment_next(&reader, &frame, err)) > 0) {
        if (frame.kind != FRAME_DAMAGED)
            continue;
        error_set(err, "a spooled event is damaged, at byte %lld of %s", (long long)frame.offset,
                  path);
        omissions_add(omissions, err);
    }
    buffer_release(&frame.bytes);
    free(path);
    segment_release(&reader);
    return result;
}

int spooled_find_damage(const struct config *config, char *const *patterns,
                        struct omissions *omissions, struct error *err)
{
    char *folder = spool_folder(config->state_dir);
    struct segment_list list;
    int result = segment_list(folder, &list, err);
    for (size_t i = 0; result == 0 && i < list.count; i++)
        if (words_choose(patterns, list.segments[i].label))
            result = find_damage_in(folder, &list.segments[i], omissions, err);
    free(list.segments);
    free(folder);
    return result;
}
