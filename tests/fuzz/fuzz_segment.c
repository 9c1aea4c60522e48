/* The input is a script: frames to write, then damage to do. Whatever the damage, a reader must
 * return every untouched frame, in order, and nothing that was not written. The same bytes also go
 * in as a frame's content, for the decoders of records and rejections. */
#include "base/memory.h"
#include "rejected/rejection_files.h"
#include "segment/segment.h"
#include "segment/segment_format.h"
#include "spool/spool_files.h"
#include <assert.h>
#include <unistd.h>

enum {
    MAX_FRAMES = 8
};

struct written {
    struct slice content;
    int64_t offset, end;
    bool is_touched;
};

static char state_dir[] = "/dev/shm/fuzz-segment-XXXXXX";
static char *folders[2];

static void remove_folders(void)
{
    rmdir(folders[0]);
    rmdir(folders[1]);
    *strrchr(folders[1], '/') = '\0';
    rmdir(folders[1]);
    rmdir(state_dir);
}

static struct slice take(struct slice *input, size_t bytes)
{
    struct slice taken = {input->data, bytes < input->bytes ? bytes : input->bytes};
    *input = (struct slice){input->data + taken.bytes, input->bytes - taken.bytes};
    return taken;
}

static size_t take_byte(struct slice *input)
{
    return input->bytes ? (unsigned char)*take(input, 1).data : 0;
}

static void damage(struct segment_writer *writer, struct slice *input, struct written *frames,
                   size_t count)
{
    uint64_t mark = htole64(writer->segment.salt);
    size_t kind = take_byte(input), place = take_byte(input) << 8;
    int64_t offset = (int64_t)(place + take_byte(input)) % (writer->segment.bytes + 1), end;
    if (kind == 0) {
        assert(ftruncate(writer->fd, offset) == 0);
        writer->segment.bytes = offset;
        end = INT64_MAX;
    } else {
        struct slice bytes = kind == 1 ? (struct slice){(char *)&mark, 8} : take(input, kind);
        assert(segment_write_at(writer->fd, offset, &bytes, 1) == 0);
        end = offset + (int64_t)bytes.bytes;
    }
    for (size_t i = 0; i < count; i++)
        frames[i].is_touched |= offset < frames[i].end && end > frames[i].offset;
}

static void check(const char *folder, const struct written *frames, size_t count)
{
    struct error err;
    struct segment_list list;
    struct segment_reader reader;
    struct frame frame = {0};
    assert(segment_list(folder, &list, &err) == 0 && list.count == 1);
    assert(segment_open(&reader, folder, list.segments, &err) == 0);
    size_t next = 0;
    while (segment_next(&reader, &frame, &err) > 0) {
        assert(frame.end > frame.offset && frame.end <= reader.end);
        if (frame.kind != FRAME_WHOLE)
            continue;
        for (; next < count && frames[next].offset < frame.offset; next++)
            assert(frames[next].is_touched);
        assert(next < count && slice_equal(frames[next++].content, buffer_slice(&frame.bytes)));
    }
    for (; next < count; next++)
        assert(frames[next].is_touched);
    buffer_release(&frame.bytes);
    segment_release(&reader);
    free(list.segments);
}

static int read_record(void *context, const struct record *record)
{
    record_add_head(context, record);
    return 0;
}

static int read_rejection(void *context, const struct rejection *rejection)
{
    rejection_encode(context, rejection);
    buffer_add_slice(context, rejection->request.body);
    return 0;
}

static bool is_odd(void *context, struct slice content)
{
    (void)context;
    return content.bytes % 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!folders[0]) {
        assert(mkdtemp(state_dir));
        folders[0] = memory_format("%s/spool", state_dir);
        folders[1] = rejection_folder(state_dir, "main");
        atexit(remove_folders);
    }
    struct slice input = {(const char *)data, size};
    const char *folder = folders[take_byte(&input) % 2];
    struct error err;
    struct segment_writer writer = {.folder = (char *)folder, .fd = -1};
    struct written frames[MAX_FRAMES];
    size_t count = take_byte(&input) % MAX_FRAMES + 1;
    for (size_t i = 0; i < count; i++) {
        int64_t offset = i ? frames[i - 1].end : SEGMENT_HEADER_BYTES;
        frames[i] = (struct written){take(&input, take_byte(&input)), offset, 0, 0};
        struct frame_parts parts = {.stub = {"stub", i % 5}, .pieces = {frames[i].content}};
        assert(segment_append(&writer, &parts, &err) == 0);
        frames[i].end = writer.segment.bytes;
    }
    while (input.bytes)
        damage(&writer, &input, frames, count);
    close(writer.fd);
    check(folder, frames, count);

    struct buffer scratch = {0};
    assert(spool_files_each(state_dir, read_record, &scratch, &err) == 0);
    assert(rejection_files_each(state_dir, NULL, read_rejection, &scratch, &err) == 0);
    buffer_release(&scratch);

    assert(segment_erase(folder, is_odd, NULL, &err) == 0);
    for (size_t i = 0; i < count; i++)
        frames[i].is_touched |= is_odd(NULL, frames[i].content);
    check(folder, frames, count);
    segment_delete(folder, &writer.segment);
    return 0;
}
