/* Reading and erasing segments. */
#include "base/memory.h"
#include "segment/segment.h"
#include "segment/segment_format.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SEARCH_BYTES = 4096,
    BLANK_BYTES = 64 << 10,
};

/* Returns how many bytes there were before the reader's end, or -1. */
static int64_t read_at(const struct segment_reader *reader, int64_t offset, void *out,
                       int64_t bytes)
{
    if (bytes > reader->end - offset)
        bytes = reader->end - offset;
    int64_t done = 0;
    while (done < bytes) {
        ssize_t got = pread(reader->fd, (char *)out + done, (size_t)(bytes - done), offset + done);
        if (got == 0)
            break;
        if (got > 0)
            done += got;
        else if (errno != EINTR)
            return -1;
    }
    return done;
}

static int read_header(struct segment_reader *reader, const char *path, struct error *err)
{
    struct segment_header header = {0};
    int64_t got = read_at(reader, 0, &header, sizeof header);
    if (got < 0)
        return error_errno(err, "cannot read %s", path);
    if (got < SEGMENT_HEADER_BYTES)
        return 0;
    bool is_sound = header.sum == header_sum(&header, reader->salt);
    if (is_sound && le32toh(header.version) != SEGMENT_VERSION)
        return error_set(err, "%s has format %u, and this version of the program reads format %d",
                         path, le32toh(header.version), SEGMENT_VERSION);

    int64_t offset = (int64_t)le64toh(header.bookmark.offset);
    bool has_bookmark = offset >= SEGMENT_HEADER_BYTES &&
                        header.bookmark.sum == bookmark_at(offset, reader->salt).sum;
    if (has_bookmark)
        reader->bookmark = offset;
    reader->header_is_damaged = !is_sound || !has_bookmark;
    return 0;
}

int segment_open(struct segment_reader *reader, const char *folder, const struct segment *segment,
                 struct error *err)
{
    char *path = segment_path(folder, segment);
    *reader = (struct segment_reader){.fd = open(path, O_RDWR | O_CLOEXEC),
                                      .salt = segment->salt,
                                      .offset = SEGMENT_HEADER_BYTES,
                                      .bookmark = SEGMENT_HEADER_BYTES};
    if (reader->fd < 0 && errno == EROFS)
        reader->fd = open(path, O_RDONLY | O_CLOEXEC);
    int result = 0;
    if (reader->fd >= 0) {
        reader->end = segment->bytes;
        result = read_header(reader, path, err);
    } else if (errno != ENOENT) {
        result = error_errno(err, "cannot open %s", path);
    }
    if (result < 0)
        segment_release(reader);
    free(path);
    return result;
}

void segment_release(struct segment_reader *reader)
{
    if (reader->fd >= 0)
        close(reader->fd);
    reader->fd = -1;
}

void segment_save_bookmark(const struct segment_reader *reader, int64_t offset)
{
    struct bookmark bookmark = bookmark_at(offset, reader->salt);
    segment_write_at(reader->fd, offsetof(struct segment_header, bookmark),
                     &(struct slice){(char *)&bookmark, sizeof bookmark}, 1);
}

/* Returns the offset of the first mark from there on, the reader's end if there is none, or -1. */
static int64_t find_mark(const struct segment_reader *reader, int64_t offset)
{
    uint64_t mark = htole64(reader->salt);
    char window[SEARCH_BYTES];
    for (;; offset += (int64_t)(sizeof window - sizeof mark + 1)) {
        int64_t got = read_at(reader, offset, window, sizeof window);
        if (got < 0)
            return -1;
        const char *found = memmem(window, (size_t)got, &mark, sizeof mark);
        if (found)
            return offset + (found - window);
        if (got < SEARCH_BYTES)
            return reader->end;
    }
}

/* For a frame whose head is sound. */
static int read_payload(const struct segment_reader *reader, const struct frame_head *head,
                        struct frame *frame)
{
    int64_t stub = frame->offset + FRAME_HEAD_BYTES, content = stub + le32toh(head->stub_bytes);
    int64_t end = content + le32toh(head->content_bytes);
    if (end > reader->end)
        return 0;
    bool is_erased = head->erased == htole64(~reader->salt);
    int64_t start = is_erased ? stub : content, bytes = (is_erased ? content : end) - start;
    char *data = buffer_reserve(&frame->bytes, (size_t)bytes);
    int64_t got = read_at(reader, start, data, bytes);
    if (got < bytes)
        return got < 0 ? -1 : 0;
    buffer_commit(&frame->bytes, (size_t)bytes);

    bool is_sound = is_erased ? head->stub_sum == short_sum(data, (size_t)bytes, reader->salt)
                              : le64toh(head->content_sum) ==
                                    XXH3_64bits_withSeed(data, (size_t)bytes, reader->salt);
    frame->kind = !is_sound ? FRAME_DAMAGED : is_erased ? FRAME_ERASED : FRAME_WHOLE;
    frame->erasable = content;
    frame->end = end;
    return 0;
}

static int skip_payload(const struct segment_reader *reader, const struct frame_head *head,
                        struct frame *frame)
{
    int64_t end =
        frame->offset + FRAME_HEAD_BYTES + le32toh(head->stub_bytes) + le32toh(head->content_bytes);
    if (end <= reader->end) {
        frame->kind = head->erased == htole64(~reader->salt) ? FRAME_ERASED : FRAME_WHOLE;
        frame->end = end;
    }
    return 0;
}

static int read_frame(const struct segment_reader *reader, struct frame *frame, bool skips)
{
    struct frame_head head;
    int64_t got = read_at(reader, frame->offset, &head, sizeof head);
    if (got < FRAME_HEAD_BYTES)
        return got < 0 ? -1 : 0;
    if (head.mark == htole64(reader->salt) &&
        head.head_sum == head_sum(&head, reader->salt, frame->offset))
        return (skips ? skip_payload : read_payload)(reader, &head, frame);
    frame->kind = FRAME_DAMAGED;
    frame->end = find_mark(reader, frame->offset + 1);
    return frame->end < 0 ? -1 : 0;
}

static int advance(struct segment_reader *reader, struct frame *frame, bool skips,
                   struct error *err)
{
    if (reader->offset >= reader->end)
        return 0;
    buffer_clear(&frame->bytes);
    /* Torn, unless enough of it turns out to be there. */
    *frame = (struct frame){FRAME_TORN, reader->offset, reader->end, reader->offset, frame->bytes};
    if (read_frame(reader, frame, skips) < 0)
        return error_errno(err, "cannot read at offset %lld", (long long)frame->offset);
    reader->offset = frame->end;
    return 1;
}

int segment_next(struct segment_reader *reader, struct frame *frame, struct error *err)
{
    return advance(reader, frame, false, err);
}

int segment_skip(struct segment_reader *reader, struct frame *frame, struct error *err)
{
    return advance(reader, frame, true, err);
}

static int blank(const struct segment_reader *reader, int64_t offset, int64_t end)
{
    static char zeros[BLANK_BYTES];
    for (; offset < end; offset += BLANK_BYTES) {
        size_t bytes = end - offset < BLANK_BYTES ? (size_t)(end - offset) : BLANK_BYTES;
        if (segment_write_at(reader->fd, offset, &(struct slice){zeros, bytes}, 1) < 0)
            return -1;
    }
    return 0;
}

struct erasure {
    bool (*matches)(void *context, struct slice content);
    void *context;
    bool has_writer;
};

struct span {
    int64_t offset, end;
};

/* Flags the frames that match, and adds to spans all that is to be blanked. */
static int flag_matches(struct segment_reader *reader, const struct erasure *erasure,
                        struct buffer *spans, struct error *err)
{
    uint64_t flag = htole64(~reader->salt);
    struct frame frame = {0};
    int result;
    while ((result = segment_next(reader, &frame, err)) > 0) {
        if (frame.kind == FRAME_TORN && erasure->has_writer)
            continue;
        if (frame.kind == FRAME_WHOLE) {
            if (!erasure->matches(erasure->context, buffer_slice(&frame.bytes)))
                continue;
            int64_t at = frame.offset + (int64_t)offsetof(struct frame_head, erased);
            if (segment_write_at(reader->fd, at, &(struct slice){(char *)&flag, 8}, 1) < 0) {
                result = error_errno(err, "cannot write");
                break;
            }
        }
        /* A torn frame keeps its head, so that it is still known for one. */
        int64_t start = frame.erasable + (frame.kind == FRAME_TORN ? FRAME_HEAD_BYTES : 0);
        buffer_add(spans, &(struct span){start, frame.end}, sizeof(struct span));
    }
    buffer_release(&frame.bytes);
    return result;
}

/* The flags reach the disk first: without its flag, a half-blanked frame would lose its stub. */
static int blank_spans(const struct segment_reader *reader, const struct buffer *spans)
{
    if (fdatasync(reader->fd) < 0)
        return -1;
    const struct span *span = (const void *)spans->data;
    for (size_t i = 0; i < spans->bytes / sizeof *span; i++)
        if (blank(reader, span[i].offset, span[i].end) < 0)
            return -1;
    return fdatasync(reader->fd);
}

static int erase_in(const char *folder, const struct segment *segment, struct erasure *erasure,
                    struct error *err)
{
    struct segment_reader reader;
    if (segment_open(&reader, folder, segment, err) < 0)
        return -1;
    /* Once nobody writes it, its size is final, and may be more than was listed. */
    struct stat file;
    erasure->has_writer = flock(reader.fd, LOCK_SH | LOCK_NB) < 0;
    if (fstat(reader.fd, &file) < 0)
        return 0;
    reader.end = file.st_size;

    struct buffer spans = {0};
    int result = flag_matches(&reader, erasure, &spans, err);
    if (result == 0 && spans.bytes && blank_spans(&reader, &spans) < 0)
        result = error_errno(err, "cannot write");
    /* Rejections expire by this time, which erasure must not put off. */
    if (spans.bytes && !erasure->has_writer)
        futimens(reader.fd, (struct timespec[]){file.st_atim, file.st_mtim});
    buffer_release(&spans);
    segment_release(&reader);
    return result < 0 ? error_set(err, "erasing in %s: %s", folder, err->message) : 0;
}

int segment_erase(const char *folder, bool (*matches)(void *context, struct slice content),
                  void *context, struct error *err)
{
    struct erasure erasure = {.matches = matches, .context = context};
    struct segment_list list;
    int result = segment_list(folder, &list, err);
    for (size_t i = 0; result == 0 && i < list.count; i++)
        result = erase_in(folder, &list.segments[i], &erasure, err);
    free(list.segments);
    return result;
}

int segment_each(const char *folder, int (*visit)(void *context, struct slice bytes), void *context,
                 struct error *err)
{
    struct segment_list list;
    struct frame frame = {0};
    bool goes_on = true;
    int result = segment_list(folder, &list, err);
    for (size_t i = 0; goes_on && result == 0 && i < list.count; i++) {
        struct segment_reader reader;
        if ((result = segment_open(&reader, folder, &list.segments[i], err)) < 0)
            break;
        reader.offset = reader.bookmark;
        while (goes_on && (result = segment_next(&reader, &frame, err)) > 0)
            if (frame.kind == FRAME_WHOLE || frame.kind == FRAME_ERASED)
                goes_on = visit(context, buffer_slice(&frame.bytes)) == 0;
        segment_release(&reader);
    }
    buffer_release(&frame.bytes);
    free(list.segments);
    return goes_on ? result : -1;
}
