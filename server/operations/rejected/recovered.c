/* The file has a line for each note: the rejection's id, when it came, the token and the endpoint.
 */
#include "operations/rejected/recovered.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/file.h"
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/param.h>

enum {
    LEAST_KEPT_MS = 7 * 24 * 3600 * 1000, /* as the rejections of an endpoint that was removed */
};

static char *path_in(const char *state_dir, const char *name)
{
    return memory_format("%s/refusals/%s", state_dir, name);
}

static struct recovered_note *first_of(const struct recovered *recovered)
{
    return (void *)recovered->notes.data;
}

static size_t count_of(const struct recovered *recovered)
{
    return recovered->notes.bytes / sizeof(struct recovered_note);
}

static int by_rejection(const void *left, const void *right)
{
    const struct recovered_note *a = left, *b = right;
    return (a->rejection > b->rejection) - (a->rejection < b->rejection);
}

static void sort(struct recovered *recovered)
{
    if (count_of(recovered))
        qsort(first_of(recovered), count_of(recovered), sizeof(struct recovered_note),
              by_rejection);
}

static const struct recovered_note *find(const struct recovered *recovered, uint64_t rejection)
{
    struct recovered_note sought = {.rejection = rejection};
    return count_of(recovered) ? bsearch(&sought, first_of(recovered), count_of(recovered),
                                         sizeof sought, by_rejection)
                               : NULL;
}

struct recovered recovered_read(const char *state_dir)
{
    struct recovered recovered = {0};
    struct buffer text = {0};
    char *path = path_in(state_dir, "recovered");
    if (file_read(path, &text, SIZE_MAX, &(struct error){0}) == 0)
        for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
            struct recovered_note note = {.rejection = strtoull(line, &line, 16)};
            note.received_ms = strtoll(line, &line, 10);
            note.token = strtoll(line, &line, 10);
            if (*line == ' ') {
                note.endpoint = memory_copy_text(line + 1);
                recovered_add(&recovered, note);
            }
        }
    sort(&recovered);
    buffer_release(&text);
    free(path);
    return recovered;
}

const struct recovered_note *recovered_find(const struct recovered *recovered, const char *id)
{
    return find(recovered, strtoull(id, NULL, 16));
}

void recovered_release(struct recovered *recovered)
{
    for (size_t i = 0; i < count_of(recovered); i++)
        free(first_of(recovered)[i].endpoint);
    buffer_release(&recovered->notes);
}

void recovered_add(struct recovered *recovered, struct recovered_note note)
{
    buffer_add(&recovered->notes, &note, sizeof note);
}

static void add_line(struct buffer *text, const struct recovered_note *note)
{
    buffer_format(text, "%012" PRIx64 " %" PRId64 " %" PRId64 " %s\n", note->rejection,
                  note->received_ms, note->token, note->endpoint);
}

static int merge(const struct recovered *added, const struct config *config, struct error *err)
{
    int64_t kept_ms = LEAST_KEPT_MS;
    for (size_t i = 0; i < config->endpoint_count; i++)
        kept_ms = MAX(kept_ms, config->endpoints[i].rejected_ms);

    struct recovered before = recovered_read(config->state_dir);
    struct buffer text = {0};
    for (size_t i = 0; i < count_of(&before); i++) {
        const struct recovered_note *note = &first_of(&before)[i];
        if (note->received_ms > clock_wall_ms() - kept_ms && !find(added, note->rejection))
            add_line(&text, note);
    }
    for (size_t i = 0; i < count_of(added); i++)
        add_line(&text, &first_of(added)[i]);
    char *path = path_in(config->state_dir, "recovered");
    int result = file_replace(path, buffer_slice(&text), err);
    free(path);
    buffer_release(&text);
    recovered_release(&before);
    return result;
}

int recovered_save(struct recovered *added, const struct config *config, struct error *err)
{
    if (!count_of(added))
        return 0;
    sort(added);
    char *folder = path_in(config->state_dir, "");
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int result = fd < 0 || flock(fd, LOCK_EX) < 0 ? error_errno(err, "cannot lock %s", folder)
                                                  : merge(added, config, err);
    if (fd >= 0)
        flock(fd, LOCK_UN); /* A hook that is just starting may share the descriptor. */
    file_close(fd);
    free(folder);
    return result;
}
