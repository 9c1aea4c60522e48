/* A line of the file is the time, the endpoint and the sentence, with tabs between them. */
#include "os/damage.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "os/file.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

enum {
    KEPT_PER_ENDPOINT = 10,
    FILE_MAX_BYTES = 16 << 20,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer unsaved; /* lines that the disk would not take */

static char *path_in(const char *state_dir)
{
    return memory_format("%s/damage", state_dir);
}

void damage_each(const char *state_dir, void (*visit)(void *context, const struct damage *damage),
                 void *context)
{
    char *path = path_in(state_dir);
    struct buffer lines = {0};
    file_read(path, &lines, FILE_MAX_BYTES, &(struct error){0});
    pthread_mutex_lock(&lock);
    buffer_add_slice(&lines, buffer_slice(&unsaved));
    pthread_mutex_unlock(&lock);

    for (struct slice rest = buffer_slice(&lines); rest.bytes;) {
        char *line = memory_copy_slice(slice_take_until(&rest, '\n')), *text = line;
        const char *time = strsep(&text, "\t"), *endpoint = strsep(&text, "\t");
        if (text)
            visit(context,
                  &(struct damage){strtoll(time, NULL, 10), *endpoint ? endpoint : NULL, text});
        free(line);
    }
    buffer_release(&lines);
    free(path);
}

struct candidate {
    const char *endpoint, *text;
    size_t others;
    bool is_known;
};

static void compare(void *context, const struct damage *damage)
{
    struct candidate *candidate = context;
    if (strcmp(candidate->endpoint, damage->endpoint ? damage->endpoint : "") != 0)
        return;
    candidate->others++;
    candidate->is_known |= strcmp(candidate->text, damage->text) == 0;
}

static bool append(const char *state_dir, const char *line)
{
    struct error ignored;
    char *path = path_in(state_dir);
    file_make_folder(state_dir, &ignored);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    bool is_saved = fd >= 0 && file_write_all(fd, slice_of(line)) == 0 && fsync(fd) == 0 &&
                    file_sync_folder(state_dir, &ignored) == 0;
    if (fd >= 0)
        close(fd);
    free(path);
    return is_saved;
}

void damage_record(const char *state_dir, const char *endpoint, const char *text)
{
    struct buffer name = {0}, sentence = {0};
    text_add_visible(&name, slice_of(endpoint ? endpoint : ""), "");
    text_add_visible(&sentence, slice_of(text), "");
    struct candidate candidate = {.endpoint = buffer_slice(&name).data,
                                  .text = buffer_slice(&sentence).data};
    damage_each(state_dir, compare, &candidate);

    /* The first line feed ends whatever a crash left half written. */
    char *line = memory_format("\n%" PRId64 "\t%s\t%s\n", clock_wall_ms(), candidate.endpoint,
                               candidate.text);
    if (!candidate.is_known && candidate.others < KEPT_PER_ENDPOINT && !append(state_dir, line)) {
        pthread_mutex_lock(&lock);
        buffer_add_text(&unsaved, line);
        pthread_mutex_unlock(&lock);
    }
    free(line);
    buffer_release(&name);
    buffer_release(&sentence);
}

/* The lines are blanked where they stand, because a receiver may be appending to the file. */
int damage_forget(const char *state_dir, const char *endpoint, struct error *err)
{
    char *path = path_in(state_dir);
    struct buffer lines = {0};
    int fd = open(path, O_RDWR | O_CLOEXEC);
    bool has_failed = fd < 0 ? errno != ENOENT : file_read_all(fd, &lines, FILE_MAX_BYTES) < 0;
    for (struct slice rest = buffer_slice(&lines); !has_failed && rest.bytes;) {
        struct slice line = slice_take_until(&rest, '\n'), fields = line;
        slice_take_until(&fields, '\t');
        if (!slice_is(slice_take_until(&fields, '\t'), endpoint))
            continue;
        off_t offset = line.data - lines.data;
        memset(lines.data + offset, '\n', line.bytes);
        has_failed = pwrite(fd, line.data, line.bytes, offset) < 0 || fsync(fd) < 0;
    }
    int result = has_failed ? error_errno(err, "cannot change %s", path) : 0;
    file_close(fd);
    buffer_release(&lines);
    free(path);
    return result;
}

int damage_clear(const char *state_dir, struct error *err)
{
    pthread_mutex_lock(&lock);
    buffer_release(&unsaved);
    pthread_mutex_unlock(&lock);

    char *path = path_in(state_dir);
    int result = unlink(path) == 0 ? file_sync_folder(state_dir, err)
                 : errno == ENOENT ? 0
                                   : error_errno(err, "cannot remove %s", path);
    free(path);
    return result;
}
