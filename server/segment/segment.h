/* segment.h: append-only files of checksummed frames, which hold the spool and the rejections.
 * docs/internals/formats.md gives the format. Every call blocks. */
#ifndef SEGMENT_SEGMENT_H
#define SEGMENT_SEGMENT_H
#include "base/buffer.h"
#include "base/error.h"

enum {
    SEGMENT_HEADER_BYTES = 32,
    FRAME_HEAD_BYTES = 40,
    SEGMENT_LABEL_BYTES = 64,
};

/* The number, the salt and the label make the file's name, where damage to its content cannot
 * reach them. */
struct segment {
    uint64_t number, salt;
    char label[SEGMENT_LABEL_BYTES + 1]; /* may be empty */
    int64_t bytes, modified_ms;
};

struct segment_list {
    struct segment *segments; /* oldest first; the caller frees them */
    size_t count;
};

/* A folder that does not exist has none. */
int segment_list(const char *folder, struct segment_list *list, struct error *err);
char *segment_path(const char *folder, const struct segment *segment); /* the caller frees it */
void segment_delete(const char *folder, const struct segment *segment);

/* Writing. A writer fills one segment of its folder after another, and never adds to one that
 * has been closed. */

struct segment_writer {
    char *folder;
    int fd;                 /* -1 while no segment is open, which is how a writer starts */
    struct segment segment; /* the one that is open, or else the last */
    int64_t synced_bytes;
};

/* Borrows folder. */
struct segment_writer segment_writer_for(char *folder, struct slice label);

/* What a frame holds. Its content is the pieces joined. Erasure leaves only the stub. */
struct frame_parts {
    struct slice stub, pieces[2];
};

int64_t frame_bytes(const struct frame_parts *parts);

/* Starts the next segment if none is open, and creates the folder if need be. After a failure of
 * this or of segment_sync, close the segment: a failed fsync may have dropped pages for good. */
int segment_append(struct segment_writer *writer, const struct frame_parts *parts,
                   struct error *err);
/* Makes the frames and the file's name durable. If that fails, it removes the unsynced frames. */
int segment_sync(struct segment_writer *writer, struct error *err);
/* Syncs and closes the open segment, if there is one. A segment without frames is deleted. */
int segment_close(struct segment_writer *writer, struct error *err);
/* Gives up the descriptor, with no sync, until segment_resume. That returns false if the segment
 * is no longer as it was left, which then counts as closed. */
void segment_suspend(struct segment_writer *writer);
bool segment_resume(struct segment_writer *writer);
bool segment_is_deleted(const struct segment_writer *writer); /* by somebody else */
/* Writes the pieces whole, and sets errno if it cannot. */
int segment_write_at(int fd, int64_t offset, const struct slice *pieces, size_t count);

/* Reading, which takes time linear in the file whatever it holds. */

struct segment_reader {
    int fd; /* -1 when closed, or when the file has gone: it then reads as empty */
    uint64_t salt;
    int64_t offset, end; /* the caller may move both, to the edge of a frame */
    int64_t bookmark;    /* as last saved, or else the first frame's offset */
    bool header_is_damaged;
};

enum frame_kind {
    FRAME_WHOLE,
    FRAME_ERASED,
    FRAME_DAMAGED, /* it reaches to the next frame that can be found */
    FRAME_TORN,    /* the file ends inside it */
};

struct frame {
    enum frame_kind kind;
    int64_t offset, end;
    int64_t erasable;    /* the offset from which it may hold content */
    struct buffer bytes; /* the content, or an erased frame's stub; the caller releases it */
};

/* Fails for a format that this program does not know. */
int segment_open(struct segment_reader *reader, const char *folder, const struct segment *segment,
                 struct error *err);
void segment_release(struct segment_reader *reader);
/* Returns 1 with the next frame, 0 at the end, or -1. frame starts zeroed, and may be reused. */
int segment_next(struct segment_reader *reader, struct frame *frame, struct error *err);
/* As segment_next, but reads only the frame's head, and so takes its content to be whole. */
int segment_skip(struct segment_reader *reader, struct frame *frame, struct error *err);
/* Saves how far the segment has been read. It is not synced, and a failure is ignored. */
void segment_save_bookmark(const struct segment_reader *reader, int64_t offset);

/* Visits the whole and the erased frames past each bookmark in the folder, oldest first. When visit
 * returns -1 so does this, leaving err alone. */
int segment_each(const char *folder, int (*visit)(void *context, struct slice bytes), void *context,
                 struct error *err);

/* Erases each whole frame in the folder that matches, and blanks what can no longer be read, since
 * nobody can tell whom that concerns. A crash leaves each frame whole or erased, and the next call
 * finishes the blanking. Safe beside a writer. */
int segment_erase(const char *folder, bool (*matches)(void *context, struct slice content),
                  void *context, struct error *err);

/* How many bytes we may still write to that path's file system, and how many it holds in all. */
struct disk_room {
    int64_t free_bytes, total_bytes;
};

struct disk_room segment_disk_room(const char *path);
#endif
