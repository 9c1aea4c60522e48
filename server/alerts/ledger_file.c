/* A full disk is when alerts are needed, so the file has room to spare, and is then written over
 * where it lies. A NUL ends what counts. */
#include "alerts/ledger_file.h"
#include "base/memory.h"
#include "os/file.h"
#include <fcntl.h>
#include <unistd.h>

enum {
    SPARE_BYTES = 32 << 10,
    MAX_BYTES = 64 << 20,
};

static char *path_in(const char *state_dir)
{
    return memory_format("%s/alerts", state_dir);
}

void ledger_file_load(const char *state_dir, struct ledger *ledger)
{
    char *path = path_in(state_dir);
    struct buffer text = {0};
    file_read(path, &text, MAX_BYTES, &(struct error){0});
    ledger_read(ledger, slice_of(buffer_slice(&text).data));
    buffer_release(&text);
    free(path);
}

int ledger_file_save(const char *state_dir, struct buffer *text, struct error *err)
{
    char *path = path_in(state_dir);
    size_t needed = text->bytes + 1;
    memset(buffer_reserve(text, SPARE_BYTES), 0, SPARE_BYTES);
    buffer_commit(text, SPARE_BYTES);
    int result = file_replace(path, buffer_slice(text), err);
    int fd = result < 0 ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    if (fd >= 0 && file_write_all(fd, (struct slice){text->data, needed}) == 0)
        result = fdatasync(fd);
    file_close(fd);
    free(path);
    return result;
}
