/* Properties of the survey, on seeded files whose bodies are full of what looks like commands. */
#include "base/buffer.h"
#include "base/memory.h"
#include "redis/aof/aof_survey.h"
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include <cmocka.h>

#define MULTI "*1\r\n$5\r\nMULTI\r\n"
#define EXEC "*1\r\n$4\r\nEXEC\r\n"
#define FORGED "\r\n" EXEC MULTI "*3\r\n$3\r\nSET\r\n$6\r\nforged\r\n$3\r\nyes"

enum {
    TRANSACTIONS = 12,
    ROUNDS = 3000,
};

struct sample {
    unsigned seed;
    struct buffer bytes;
    struct buffer in_body; /* for each byte, whether it is inside a long value */
    off_t starts[TRANSACTIONS + 1];
    struct aof_index index;
};

static size_t below(struct sample *sample, size_t bound)
{
    return (size_t)rand_r(&sample->seed) % bound;
}

static void mark(struct sample *sample, bool is_body)
{
    while (sample->in_body.bytes < sample->bytes.bytes)
        buffer_add(&sample->in_body, &is_body, 1);
}

static void add_command(struct sample *sample)
{
    size_t repeats = below(sample, 2) ? 0 : 3 + below(sample, below(sample, 50) ? 5 : 900);
    buffer_format(&sample->bytes, "*3\r\n$3\r\nSET\r\n$9\r\n%09zu\r\n$%zu\r\n",
                  below(sample, 1000000000), repeats * strlen(FORGED));
    mark(sample, false);
    while (repeats--)
        buffer_add_text(&sample->bytes, FORGED);
    mark(sample, true);
    buffer_add_text(&sample->bytes, "\r\n");
}

static int file_of(struct slice bytes)
{
    int fd = memfd_create("aof", 0);
    assert_int_equal(write(fd, bytes.data, bytes.bytes), bytes.bytes);
    return fd;
}

/* The index grows in two steps, as it does under a running Redis. */
static struct sample make_sample(unsigned seed, size_t indexed)
{
    struct sample sample = {.seed = seed};
    for (size_t i = 0; i < TRANSACTIONS; i++) {
        size_t commands = 1 + below(&sample, 3);
        buffer_add_text(&sample.bytes, commands > 1 ? MULTI : "");
        for (size_t j = 0; j < commands; j++)
            add_command(&sample);
        buffer_add_text(&sample.bytes, commands > 1 ? EXEC : "");
        sample.starts[i + 1] = (off_t)sample.bytes.bytes;
    }
    mark(&sample, false);
    int index_fd = file_of(slice_of(""));
    size_t bytes = (size_t)sample.starts[indexed];
    for (size_t step = 0; step < 2; step++) {
        int fd =
            file_of((struct slice){sample.bytes.data, step ? bytes : below(&sample, bytes + 1)});
        aof_index_extend(index_fd, &(struct aof_reader){.fd = fd});
        close(fd);
    }
    sample.index = aof_index_load(index_fd);
    assert_int_equal(sample.index.count, indexed);
    close(index_fd);
    return sample;
}

static struct aof_survey survey_and_release(struct sample *sample)
{
    int fd = file_of(buffer_slice(&sample->bytes));
    struct aof_survey survey = aof_survey(&(struct aof_reader){.fd = fd}, &sample->index);
    close(fd);
    buffer_release(&sample->bytes);
    buffer_release(&sample->in_body);
    free(sample->index.entries);
    return survey;
}

static size_t transaction_at(const struct sample *sample, size_t offset)
{
    size_t i = 0;
    while (i < TRANSACTIONS && sample->starts[i + 1] <= (off_t)offset)
        i++;
    return i;
}

static size_t outside_bodies(struct sample *sample)
{
    size_t at;
    while (sample->in_body.data[at = below(sample, sample->bytes.bytes)])
        continue;
    return at;
}

static void changed_bytes_cost_exactly_their_transactions(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < ROUNDS; seed++) {
        struct sample sample = make_sample(seed, TRANSACTIONS);
        bool is_hit[TRANSACTIONS] = {0}, is_skipped[TRANSACTIONS] = {0};
        for (size_t hits = 1 + below(&sample, 3); hits--;) {
            size_t at = outside_bodies(&sample);
            char byte =
                (char)(below(&sample, 2) ? '0' + below(&sample, 10) : 1 + below(&sample, 255));
            if (byte != sample.bytes.data[at] && !is_hit[transaction_at(&sample, at)]) {
                is_hit[transaction_at(&sample, at)] = true;
                sample.bytes.data[at] = byte;
            }
        }
        struct aof_survey survey = survey_and_release(&sample);
        for (const struct aof_fault *fault = survey.faults;
             fault && fault < survey.faults + survey.fault_count; fault++) {
            size_t first = transaction_at(&sample, (size_t)fault->start);
            assert_int_equal(fault->start, sample.starts[first]);
            assert_int_equal(fault->end, sample.starts[first + fault->transactions]);
            memset(is_skipped + first, true, fault->transactions);
        }
        assert_memory_equal(is_skipped, is_hit, sizeof is_hit);
        assert_int_equal(survey.end, survey.bytes);
        free(survey.faults);
    }
}

static void an_added_or_removed_byte_costs_only_its_transaction(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < ROUNDS; seed++) {
        struct sample sample = make_sample(seed, TRANSACTIONS);
        size_t hit = below(&sample, TRANSACTIONS);
        off_t start = sample.starts[hit], end = sample.starts[hit + 1];
        size_t at = (size_t)start + 1 + below(&sample, (size_t)(end - start) - 2);
        bool adds = below(&sample, 2);
        struct buffer changed = {0};
        buffer_add(&changed, sample.bytes.data, at);
        buffer_add_text(&changed, adds ? "7" : "");
        buffer_add_slice(&changed, slice_after(buffer_slice(&sample.bytes), at + !adds));
        buffer_release(&sample.bytes);
        sample.bytes = changed;

        struct aof_survey survey = survey_and_release(&sample);
        assert_int_equal(survey.fault_count, 1);
        assert_int_equal(survey.faults[0].start, start);
        assert_int_equal(survey.faults[0].end, adds ? end + 1 : end - 1);
        free(survey.faults);
    }
}

static void a_cut_anywhere_keeps_the_whole_transactions(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < ROUNDS; seed++) {
        size_t indexed = seed % (TRANSACTIONS + 1);
        struct sample sample = make_sample(seed, indexed);
        size_t cut = below(&sample, sample.bytes.bytes);
        sample.bytes.bytes = cut;
        for (size_t zeros = below(&sample, 2) * below(&sample, 20000); zeros--;)
            buffer_add(&sample.bytes, "", 1);
        struct aof_survey survey = survey_and_release(&sample);
        off_t whole = sample.starts[transaction_at(&sample, cut)];
        assert_int_equal(survey.fault_count, 0);
        assert_int_equal(survey.end, whole);
        assert_int_equal(survey.missing_bytes, MAX(sample.starts[indexed] - whole, 0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changed_bytes_cost_exactly_their_transactions),
        cmocka_unit_test(an_added_or_removed_byte_costs_only_its_transaction),
        cmocka_unit_test(a_cut_anywhere_keeps_the_whole_transactions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
