#include "spool/spool_writer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/file.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    PROBE_BYTES = 16 << 10,
    SHORTAGE_WAIT_MS = 3000, /* senders wait 10 s or more for a reply */
    SHORTAGE_POLL_MS = 20,
};

struct spool_append *spool_append_new(const struct record *record)
{
    struct spool_append *append = memory_zeroed(sizeof *append);
    struct record stub = record_stub(record);
    record_add_head(&append->heads, &stub);
    size_t stub_bytes = append->heads.bytes;
    record_add_head(&append->heads, record);
    append->parts = (struct frame_parts){
        .stub = {append->heads.data, stub_bytes},
        .pieces = {{append->heads.data + stub_bytes, append->heads.bytes - stub_bytes},
                   record->body},
    };
    return append;
}

void spool_append_free(struct spool_append *append)
{
    buffer_release(&append->heads);
    free(append);
}

void spool_append_finish(struct spool_append *append, bool stored)
{
    append->done(append->context, stored);
    spool_append_free(append);
}

/* A record is refused only if a new segment will not take it either. Returns whether that was for
 * want of a descriptor. */
static bool write_group(struct spool_writer *writer)
{
    struct segment_writer *file = &writer->file;
    bool is_new = file->fd < 0, takes_more = true;
    size_t written = 0;
    for (struct spool_append *append = STAILQ_FIRST(&writer->group); takes_more && append;
         append = STAILQ_NEXT(append, next)) {
        bool is_written = segment_append(file, &append->parts, &writer->err) == 0;
        written += is_written;
        takes_more = is_written && file->segment.bytes < SPOOL_SEGMENT_BYTES;
    }
    bool is_synced = written && segment_sync(file, &writer->err) == 0;
    writer->stored = is_synced ? written : 0;
    writer->refused = is_synced || !is_new ? 0 : written ? written : 1;
    bool is_short = writer->refused && (errno == EMFILE || errno == ENFILE);
    if (!takes_more || !is_synced || writer->closes_file)
        segment_close(file, &(struct error){0});
    return is_short;
}

/* A shortage is waited out once, and not anew for each record that it refuses. */
void spool_writer_write(struct spool_writer *writer)
{
    while (write_group(writer)) {
        if (!writer->short_since_ms)
            writer->short_since_ms = clock_steady_ms();
        if (clock_steady_ms() - writer->short_since_ms >= SHORTAGE_WAIT_MS)
            return;
        clock_sleep_ms(SHORTAGE_POLL_MS);
    }
    writer->short_since_ms = 0;
}

bool spool_writer_probe(const char *folder)
{
    /* No segment has this name, so a file that a crash leaves is never read, only overwritten. */
    static char zeros[PROBE_BYTES];
    char *path = memory_format("%s/probe", folder);
    int fd = file_make_folder(folder, &(struct error){0}) < 0
                 ? -1
                 : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool works = fd >= 0 && file_write_all(fd, (struct slice){zeros, sizeof zeros}) == 0 &&
                 fdatasync(fd) == 0;
    if (fd >= 0)
        close(fd);
    unlink(path);
    free(path);
    return works;
}
