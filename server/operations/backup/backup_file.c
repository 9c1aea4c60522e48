#include "operations/backup/backup_file.h"
#include <endian.h>
#include <inttypes.h>
#include <xxhash.h>

#define TITLE "webhook-receiver backup "
#define FIRST_LINE TITLE "2\n"

/* A frame is this head, the content, and a checksum of both. Each checksum is seeded with the one
 * before it, so that a frame which is missing, repeated or out of place is noticed too. */
struct __attribute__((packed)) frame_head {
    uint8_t kind;
    uint32_t content_bytes;
};

int backup_file_add(struct backup_writer *writer, const struct item *item, struct error *err)
{
    struct buffer *frame = &writer->frame;
    if (!frame->data)
        fputs(FIRST_LINE, writer->file);
    struct frame_head head = {.kind = (uint8_t)item->kind};
    buffer_clear(frame);
    buffer_add(frame, &head, sizeof head);
    item_encode(frame, item);
    head.content_bytes = htole32((uint32_t)(frame->bytes - sizeof head));
    memcpy(frame->data, &head, sizeof head);

    writer->checksum = XXH3_64bits_withSeed(frame->data, frame->bytes, writer->checksum);
    buffer_add(frame, &(uint64_t){htole64(writer->checksum)}, sizeof writer->checksum);
    if (fwrite(frame->data, 1, frame->bytes, writer->file) < frame->bytes ||
        (item->kind == ITEM_END && fflush(writer->file) != 0))
        return error_errno(err, "cannot write the backup");
    return 0;
}

struct reader {
    FILE *file;
    int64_t file_bytes, offset;
    uint64_t checksum;
    struct buffer frame;
};

static int read_more(struct reader *reader, size_t bytes, struct error *err)
{
    if ((int64_t)bytes > reader->file_bytes - reader->offset)
        return error_set(err, "it is cut short, or damaged at byte %" PRId64, reader->offset);
    if (fread(buffer_reserve(&reader->frame, bytes), 1, bytes, reader->file) < bytes)
        return error_errno(err, "cannot read it");
    buffer_commit(&reader->frame, bytes);
    reader->offset += (int64_t)bytes;
    return 0;
}

static int read_first_line(struct reader *reader, struct error *err)
{
    if (fseeko(reader->file, 0, SEEK_END) < 0 || (reader->file_bytes = ftello(reader->file)) < 0 ||
        fseeko(reader->file, 0, SEEK_SET) < 0)
        return error_errno(err, "cannot read it");
    if (reader->file_bytes == 0)
        return error_set(err, "it is empty");
    if (read_more(reader, strlen(FIRST_LINE), err) < 0)
        return ferror(reader->file) ? -1 : error_set(err, "it is not a webhook-receiver backup");

    struct slice line = buffer_slice(&reader->frame);
    /* Format 1 differs only in its records and ids, which say so themselves. */
    if (slice_is(line, FIRST_LINE) || slice_is(line, TITLE "1\n"))
        return 0;
    if (slice_take_prefix(&line, "\x1f\x8b"))
        return error_set(err, "it is compressed; pipe it through gzip -d into restore -");
    if (!slice_take_prefix(&line, TITLE))
        return error_set(err, "it is not a webhook-receiver backup");
    if (slice_is(line, "1\r") || slice_is(line, "2\r"))
        return error_set(err, "its line ends were changed, as by a terminal or a text-mode copy");
    return error_set(err, "it is in a format that this version does not know");
}

static int read_item(struct reader *reader, struct item *item, struct error *err)
{
    int64_t start = reader->offset;
    struct frame_head head;
    uint64_t stated;
    buffer_clear(&reader->frame);
    if (read_more(reader, sizeof head, err) < 0)
        return -1;
    memcpy(&head, reader->frame.data, sizeof head);
    size_t content_bytes = le32toh(head.content_bytes), checked_bytes = sizeof head + content_bytes;
    if (read_more(reader, content_bytes + sizeof stated, err) < 0)
        return -1;

    memcpy(&stated, reader->frame.data + checked_bytes, sizeof stated);
    reader->checksum = XXH3_64bits_withSeed(reader->frame.data, checked_bytes, reader->checksum);
    struct slice content = {reader->frame.data + sizeof head, content_bytes};
    if (reader->checksum != le64toh(stated) || head.kind >= ITEM_KINDS ||
        !item_decode(head.kind, content, item))
        return error_set(err, "it is damaged after byte %" PRId64, start);
    if (item->kind == ITEM_END && reader->offset < reader->file_bytes)
        return error_set(err, "it is damaged: something follows its end");
    return 0;
}

int backup_file_each(FILE *file,
                     int (*visit)(void *context, const struct item *item, struct error *err),
                     void *context, struct error *err)
{
    struct reader reader = {.file = file};
    int result = read_first_line(&reader, err);
    for (struct item item = {0}; result == 0 && item.kind != ITEM_END;)
        result = read_item(&reader, &item, err) < 0 ? -1 : visit(context, &item, err);
    buffer_release(&reader.frame);
    return result < 0 ? -1 : 0;
}
