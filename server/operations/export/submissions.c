#include "operations/export/submissions.h"
#include "base/memory.h"
#include "handlers/identify.h"
#include "os/file.h"
#include <stdio.h>
#include <unistd.h>

/* Copies have one id and one content, but so may two clients' submissions. What tells them apart is
 * that copies came to one path, or else at one instant, as after `events replay --to`. */
enum {
    BY_PATH,
    BY_TIME,
    FINGERPRINTS,
    SLOTS_EACH = 2 * FINGERPRINTS, /* The table stays half empty. */
};

/* The three texts follow. */
struct head {
    struct digest fingerprints[FINGERPRINTS];
    int64_t received_ms;
    size_t endpoint_bytes, id_bytes, form_bytes;
};

struct submissions {
    FILE *rows;
    FILE *seen; /* a hash table of fingerprints, in which zeros are a free slot */
    uint64_t count;
    struct buffer scratch;
};

struct submissions *submissions_new(const char *state_dir, struct error *err)
{
    struct submissions *submissions = memory_zeroed(sizeof *submissions);
    if ((submissions->rows = file_open_nameless(state_dir, err)) &&
        (submissions->seen = file_open_nameless(state_dir, err)))
        return submissions;
    submissions_free(submissions);
    return NULL;
}

void submissions_free(struct submissions *submissions)
{
    if (submissions->rows)
        fclose(submissions->rows);
    if (submissions->seen)
        fclose(submissions->seen);
    buffer_release(&submissions->scratch);
    free(submissions);
}

static struct digest fingerprint(const struct submission *submission, const struct digest *content,
                                 struct slice origin)
{
    struct digest parts[] = {identity_digest(submission->id), *content, identity_digest(origin)};
    return identity_digest((struct slice){(const char *)parts, sizeof parts});
}

static int fail_on_file(struct error *err)
{
    return error_errno(err, "cannot use the export's temporary file");
}

int submissions_add(struct submissions *submissions, const struct submission *submission,
                    struct slice path, struct error *err)
{
    char digits[NUMBER_BYTES];
    struct digest content = identity_digest(submission->form);
    struct head head = {{[BY_PATH] = fingerprint(submission, &content, path),
                         [BY_TIME] = fingerprint(submission, &content,
                                                 number_text(submission->received_ms, digits))},
                        submission->received_ms,
                        submission->endpoint.bytes,
                        submission->id.bytes,
                        submission->form.bytes};
    const struct slice pieces[] = {
        {(const char *)&head, sizeof head}, submission->endpoint, submission->id, submission->form};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        if (fwrite(pieces[i].data, 1, pieces[i].bytes, submissions->rows) < pieces[i].bytes)
            return fail_on_file(err);
    submissions->count++;
    return 0;
}

/* Adds the fingerprint to the table. Returns 1 if it was there already, 0 if not, or -1. */
static int note_seen(const struct submissions *submissions, const struct digest *fingerprint)
{
    static const struct digest free_slot;
    int fd = fileno(submissions->seen);
    uint64_t slot;
    for (memcpy(&slot, fingerprint, sizeof slot);; slot++) {
        slot %= submissions->count * SLOTS_EACH;
        off_t offset = (off_t)(slot * sizeof *fingerprint);
        struct digest held = {0};
        if (pread(fd, &held, sizeof held, offset) < 0)
            return -1;
        if (memcmp(&held, fingerprint, sizeof held) == 0)
            return 1;
        if (memcmp(&held, &free_slot, sizeof held) == 0)
            return pwrite(fd, fingerprint, sizeof held, offset) == sizeof held ? 0 : -1;
    }
}

/* Returns 1 for a copy of an earlier one, 0 for a new one, or -1. */
static int read_next(struct submissions *submissions, struct submission *submission)
{
    struct head head;
    if (fread(&head, sizeof head, 1, submissions->rows) < 1)
        return -1;
    size_t bytes = head.endpoint_bytes + head.id_bytes + head.form_bytes;
    char *texts = buffer_reserve(&submissions->scratch, bytes);
    if (fread(texts, 1, bytes, submissions->rows) < bytes)
        return -1;
    *submission = (struct submission){head.received_ms,
                                      {texts, head.endpoint_bytes},
                                      {texts + head.endpoint_bytes, head.id_bytes},
                                      {texts + bytes - head.form_bytes, head.form_bytes}};
    int by_path = note_seen(submissions, &head.fingerprints[BY_PATH]);
    int by_time = note_seen(submissions, &head.fingerprints[BY_TIME]);
    return by_path < 0 || by_time < 0 ? -1 : by_path || by_time;
}

int submissions_each_once(struct submissions *submissions,
                          int (*visit)(void *context, const struct submission *submission,
                                       struct error *err),
                          void *context, struct error *err)
{
    if (fseeko(submissions->rows, 0, SEEK_SET) < 0)
        return fail_on_file(err);
    for (uint64_t i = 0; i < submissions->count; i++) {
        struct submission submission;
        int is_copy = read_next(submissions, &submission);
        if (is_copy < 0)
            return fail_on_file(err);
        if (!is_copy && visit(context, &submission, err) < 0)
            return -1;
    }
    return 0;
}
