/* The reader of append-only files on any bytes. These are indexed, then damaged where the first
 * bytes say, and whatever the survey keeps must be whole transactions. */
#include "redis/aof/aof_survey.h"
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHOICE_BYTES = 4
};

static void check_whole(int fd, off_t start, off_t end)
{
    struct aof_reader reader = {.fd = fd};
    while (start < end) {
        struct aof_transaction next = aof_read(&reader, start, end);
        if (next.shape != AOF_WHOLE || next.end <= start)
            abort();
        start = next.end;
    }
    if (start != end)
        abort();
}

static void check_survey(int fd, const struct aof_index *index, bool is_untouched)
{
    struct aof_survey survey = aof_survey(&(struct aof_reader){.fd = fd}, index);
    off_t kept = 0;
    for (size_t i = 0; i < survey.fault_count; i++) {
        check_whole(fd, kept, survey.faults[i].start);
        kept = survey.faults[i].end;
        if (kept < survey.faults[i].start || (is_untouched && survey.faults[i].transactions))
            abort();
    }
    check_whole(fd, kept, survey.end);
    if (survey.end > survey.bytes || (is_untouched && survey.missing_bytes))
        abort();
    free(survey.faults);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    if (bytes <= CHOICE_BYTES)
        return 0;
    off_t size = (off_t)(bytes - CHOICE_BYTES), at = (data[0] << 8 | data[1]) % size;
    int fd = memfd_create("aof", 0), index_fd = memfd_create("index", 0);
    if (write(fd, data + CHOICE_BYTES, (size_t)size) != size)
        abort();
    aof_index_extend(index_fd, &(struct aof_reader){.fd = fd});
    struct aof_index index = aof_index_load(index_fd);
    check_survey(fd, &index, true);

    if (pwrite(fd, &data[2], 1, at) != 1 || ftruncate(fd, labs(size + (int8_t)data[3])) < 0)
        abort();
    check_survey(fd, &index, false);
    free(index.entries);
    close(index_fd);
    close(fd);
    return 0;
}
