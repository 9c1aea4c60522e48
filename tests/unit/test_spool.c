/* The spool and its segment files, on a real file system. */
#include "base/clock.h"
#include "base/memory.h"
#include "os/file.h"
#include "os/log.h"
#include "os/thread.h"
#include "segment/segment.h"
#include "segment/segment_format.h"
#include "spool/spool.h"
#include "spool/spool_files.h"
#include "stats/stats.h"
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static char state_dir[64], *folder;
static struct event_base *loop;
static struct spool *spool;
static struct error err;
static int pending, refused;
static atomic_int syncs, syncs_to_fail;

/* Takes the place of the C library's, to count and to fail. A test needs no real one. */
int fdatasync(int fildes)
{
    (void)fildes;
    syncs++;
    if (syncs_to_fail == 0)
        return 0;
    syncs_to_fail--;
    errno = EIO;
    return -1;
}

static int64_t backlog(void)
{
    return spool_backlog_bytes(spool, slice_of("main"));
}

static void reopen(void)
{
    spool_close(spool);
    spool = spool_open(loop, state_dir, 1 << 30, &err);
    assert_non_null(spool);
}

static int set_up(void **state)
{
    (void)state;
    assert_non_null(mkdtemp(strcpy(state_dir, "/tmp/test-spool-XXXXXX")));
    folder = memory_format("%s/spool", state_dir);
    loop = event_base_new();
    spool = NULL;
    refused = 0;
    syncs = 0;
    syncs_to_fail = 0;
    reopen();
    return 0;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    spool_close(spool);
    event_base_free(loop);
    free(folder);
    return nftw(state_dir, remove_entry, 4, FTW_DEPTH);
}

static void wait_for_callbacks(void)
{
    while (pending)
        event_base_loop(loop, EVLOOP_ONCE);
}

static void on_appended(void *context, bool stored)
{
    (void)context;
    refused += !stored;
    pending--;
}

/* A record is known by one letter, which is its id and the start of its id's digest. */
static void start_append(char letter, struct slice body)
{
    struct record record = {.endpoint = slice_of("main"),
                            .id = {&letter, 1},
                            .id_digest = {{(unsigned char)letter}},
                            .body = body};
    pending++;
    spool_append(spool, &record, false, on_appended, NULL);
}

static void append(const char *letters, const char *body)
{
    for (; *letters; letters++)
        start_append(*letters, slice_of(body));
    wait_for_callbacks();
}

static char letters_read[256];

static int note_record(void *context, const struct record *record)
{
    (void)context;
    int letter = record->id_digest.bytes[0];
    strncat(letters_read, &(char){(char)(record->erased ? toupper(letter) : letter)}, 1);
    return 0;
}

static void on_read(void *context, const struct record *records, size_t count)
{
    for (size_t i = 0; i < count; i++)
        note_record(NULL, &records[i]);
    *(size_t *)context = count;
    pending--;
}

static size_t read_batch(size_t max_count)
{
    size_t count;
    pending++;
    spool_read(spool, "main", max_count, 1 << 20, on_read, &count);
    wait_for_callbacks();
    return count;
}

/* Erased records come as capitals. */
static const char *drain(void)
{
    letters_read[0] = '\0';
    for (int64_t before = INT64_MAX; backlog() < before;) {
        before = backlog();
        spool_settle(spool, read_batch(2));
    }
    assert_int_equal(backlog(), 0);
    return letters_read;
}

static size_t segment_count(void)
{
    struct segment_list list;
    assert_int_equal(segment_list(folder, &list, &err), 0);
    free(list.segments);
    return list.count;
}

struct copy {
    char *path;
    struct segment segment;
    struct buffer bytes;
};

static struct copy copy_only_segment(void)
{
    struct segment_list list;
    assert_int_equal(segment_list(folder, &list, &err), 0);
    assert_int_equal(list.count, 1);
    struct copy copy = {segment_path(folder, list.segments), list.segments[0], {0}};
    assert_int_equal(file_read(copy.path, &copy.bytes, SIZE_MAX, &err), 0);
    free(list.segments);
    return copy;
}

static void copy_release(struct copy *copy)
{
    free(copy->path);
    buffer_release(&copy->bytes);
}

/* Starts again with the first bytes of that copy as the only segment. */
static void restart_from(const struct copy *copy, size_t bytes)
{
    spool_close(spool);
    int fd = open(copy->path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(file_write_all(fd, (struct slice){copy->bytes.data, bytes}), 0);
    close(fd);
    spool = spool_open(loop, state_dir, 1 << 30, &err);
}

static bool disk_holds(const char *text)
{
    struct copy copy = copy_only_segment();
    bool holds = memmem(copy.bytes.data, copy.bytes.bytes, text, strlen(text));
    copy_release(&copy);
    return holds;
}

static int64_t damaged(void)
{
    return stats_process_totals().gauges[GAUGE_SPOOL_DAMAGED_RECORDS];
}

static void drains_in_order_and_leaves_no_file(void **state)
{
    (void)state;
    append("abc", "body");
    reopen();
    append("de", "body");
    assert_int_equal(stats_process_totals().gauges[GAUGE_SPOOL_BYTES], backlog());
    assert_string_equal(drain(), "abcde");
    append("f", "body");
    assert_string_equal(drain(), "f");
    spool_close(spool);
    spool = NULL;
    assert_int_equal(segment_count(), 0);
}

static void appends_share_an_fsync(void **state)
{
    (void)state;
    append("abcdefghij", "body");
    assert_int_equal(syncs, 2); /* the first, which waits for nothing, and the rest */
}

static void a_restart_goes_on_from_what_was_settled(void **state)
{
    (void)state;
    append("abcde", "body");
    assert_int_equal(read_batch(4), 4);
    spool_settle(spool, 2);
    assert_int_equal(read_batch(4), 3);
    reopen();
    assert_string_equal(drain(), "cde");
}

static void large_records_fill_several_segments(void **state)
{
    (void)state;
    struct slice body = {memory_zeroed(25 << 20), 25 << 20};
    start_append('a', body);
    start_append('b', (struct slice){body.data, 5 << 20});
    start_append('c', (struct slice){body.data, 5 << 20});
    append("d", "body");
    assert_int_equal(segment_count(), 3);
    assert_string_equal(drain(), "abcd");
    free((void *)body.data);
}

static void a_cut_anywhere_keeps_the_whole_records(void **state)
{
    (void)state;
    append("abc", "body");
    struct copy copy = copy_only_segment();
    size_t each = (copy.bytes.bytes - SEGMENT_HEADER_BYTES) / 3;
    for (size_t bytes = 0; bytes <= copy.bytes.bytes; bytes++) {
        restart_from(&copy, bytes);
        size_t whole = bytes < SEGMENT_HEADER_BYTES ? 0 : (bytes - SEGMENT_HEADER_BYTES) / each;
        assert_int_equal(strlen(drain()), whole);
        assert_memory_equal(letters_read, "abc", whole);
        assert_int_equal(damaged(), 0);
    }
    copy_release(&copy);
}

static void a_changed_byte_anywhere_costs_at_most_its_record_and_is_counted(void **state)
{
    (void)state;
    static const char *const without[] = {"bc", "ac", "ab"};
    append("abc", "body");
    struct copy copy = copy_only_segment();
    size_t each = (copy.bytes.bytes - SEGMENT_HEADER_BYTES) / 3, lost = 0;
    for (size_t i = 0; i < copy.bytes.bytes; i++) {
        copy.bytes.data[i] ^= (char)0xff;
        restart_from(&copy, copy.bytes.bytes);
        bool is_whole = strcmp(drain(), "abc") == 0;
        assert_true(is_whole || i >= SEGMENT_HEADER_BYTES);
        if (!is_whole)
            assert_string_equal(letters_read, without[(i - SEGMENT_HEADER_BYTES) / each]);
        assert_int_equal(damaged(), !is_whole || i < SEGMENT_HEADER_BYTES);
        lost += !is_whole;
        copy.bytes.data[i] ^= (char)0xff;
    }
    assert_true(lost > each);
    copy_release(&copy);
}

static void a_body_cannot_pose_as_a_record(void **state)
{
    (void)state;
    append("x", "body");
    struct copy inner = copy_only_segment();
    start_append('a', buffer_slice(&inner.bytes)); /* even with the right salt */
    append("b", "body");
    struct copy copy = copy_only_segment();
    copy.bytes.data[inner.bytes.bytes] ^= 1;
    restart_from(&copy, copy.bytes.bytes);
    assert_string_equal(drain(), "xb");
    copy_release(&inner);
    copy_release(&copy);
}

static void an_unknown_format_stops_the_start(void **state)
{
    (void)state;
    append("a", "body");
    struct copy copy = copy_only_segment();
    struct segment_header *header = (void *)copy.bytes.data;
    header->version = htole32(SEGMENT_VERSION + 1);
    header->sum = header_sum(header, copy.segment.salt);
    restart_from(&copy, copy.bytes.bytes);
    assert_null(spool);
    assert_non_null(strstr(err.message, "has format 2"));
    assert_int_equal(segment_count(), 1);
    copy_release(&copy);
}

static void a_deleted_segment_is_reported_and_takes_no_more(void **state)
{
    (void)state;
    append("a", "body");
    struct copy copy = copy_only_segment();
    unlink(copy.path);
    append("b", "body");
    assert_string_equal(drain(), "b");
    assert_int_equal(damaged(), 1);
    copy_release(&copy);
}

static void wait_for_room(void)
{
    while (!spool_has_room(spool))
        event_base_loop(loop, EVLOOP_ONCE);
}

static void a_failed_fsync_retires_the_segment(void **state)
{
    (void)state;
    append("a", "body");
    syncs_to_fail = 1;
    append("b", "body");
    assert_int_equal(refused, 0);
    assert_int_equal(segment_count(), 2);

    syncs_to_fail = 2;
    append("c", "body");
    assert_int_equal(refused, 1);
    assert_false(spool_has_room(spool));
    wait_for_room();
    append("d", "body");
    reopen();
    assert_string_equal(drain(), "abd");
}

static void a_failed_write_refuses_only_what_does_not_fit(void **state)
{
    (void)state;
    static char large[100000];
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof large / 2, usual.rlim_max});
    start_append('a', slice_of("body"));
    start_append('b', slice_of("body"));
    start_append('c', (struct slice){large, sizeof large});
    append("de", "body");
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(refused, 1);
    reopen();
    assert_string_equal(drain(), "abde");
    assert_int_equal(damaged(), 0);
}

static void the_cap_refuses_until_there_is_room(void **state)
{
    (void)state;
    struct slice main = slice_of("main");
    append("abcdefgh", "body");
    spool_set_cap(spool, backlog() + 10);
    assert_false(spool_is_full_for(spool, main));
    append("i", "body");
    assert_int_equal(refused, 1);
    assert_true(spool_is_full_for(spool, main));
    assert_false(spool_is_full_for(spool, slice_of("other")));
    spool_settle(spool, read_batch(2));
    assert_false(spool_is_full_for(spool, main));
    assert_string_equal(drain(), "cdefgh");

    spool_set_cap(spool, 10);
    append("j", "body");
    assert_int_equal(refused, 2);
    assert_false(spool_is_full_for(spool, main));
    assert_true(spool_has_room(spool));
}

static bool is_personal(void *context, const struct record *record)
{
    (void)context;
    return slice_is(record->body, "personal");
}

static void erasure_leaves_only_the_digests(void **state)
{
    (void)state;
    append("a", "personal");
    append("b", "other");
    append("c", "personal");
    spool_settle(spool, read_batch(1));
    assert_int_equal(spool_files_erase(state_dir, is_personal, NULL, &err), 0);
    assert_false(disk_holds("personal"));
    append("d", "other");

    letters_read[0] = '\0';
    assert_int_equal(spool_files_each(state_dir, note_record, NULL, &err), 0);
    assert_string_equal(letters_read, "bCd");
    assert_string_equal(drain(), "bCd");
    assert_int_equal(damaged(), 0);
}

static void an_interrupted_erasure_is_finished_by_the_next(void **state)
{
    (void)state;
    append("a", "personal");
    syncs_to_fail = 1;
    assert_int_equal(spool_files_erase(state_dir, is_personal, NULL, &err), -1);
    assert_true(disk_holds("personal"));
    assert_int_equal(spool_files_erase(state_dir, is_personal, NULL, &err), 0);
    assert_false(disk_holds("personal"));
    assert_string_equal(drain(), "A");
}

static void erasure_blanks_what_is_damaged_or_torn(void **state)
{
    (void)state;
    append("abc", "personal, and more");
    struct copy copy = copy_only_segment();
    copy.bytes.data[SEGMENT_HEADER_BYTES] ^= 1;
    *(char *)memmem(copy.bytes.data + copy.bytes.bytes / 2, copy.bytes.bytes / 2, "more", 4) ^= 1;
    restart_from(&copy, copy.bytes.bytes - 1);
    assert_int_equal(spool_files_erase(state_dir, is_personal, NULL, &err), 0);
    assert_false(disk_holds("personal"));
    copy_release(&copy);
}

static void *erase(void *is_done)
{
    spool_files_erase(state_dir, is_personal, NULL, &(struct error){0});
    *(atomic_bool *)is_done = true;
    return NULL;
}

static void erasure_waits_for_a_batch_in_flight(void **state)
{
    (void)state;
    append("a", "personal");
    assert_int_equal(read_batch(1), 1);
    atomic_bool is_done = false;
    pthread_t eraser = thread_start(erase, &is_done);
    clock_sleep_ms(100); /* time enough to go wrong */
    assert_false(is_done);
    spool_settle(spool, 0);
    pthread_join(eraser, NULL);
    assert_string_equal(drain(), "A");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    log_configure(LOG_LEVEL_ERROR + 1, LOG_FORMAT_TEXT);
    const struct CMUnitTest tests[] = {
        TEST(drains_in_order_and_leaves_no_file),
        TEST(appends_share_an_fsync),
        TEST(a_restart_goes_on_from_what_was_settled),
        TEST(large_records_fill_several_segments),
        TEST(a_cut_anywhere_keeps_the_whole_records),
        TEST(a_changed_byte_anywhere_costs_at_most_its_record_and_is_counted),
        TEST(a_body_cannot_pose_as_a_record),
        TEST(an_unknown_format_stops_the_start),
        TEST(a_deleted_segment_is_reported_and_takes_no_more),
        TEST(a_failed_fsync_retires_the_segment),
        TEST(a_failed_write_refuses_only_what_does_not_fit),
        TEST(the_cap_refuses_until_there_is_room),
        TEST(erasure_leaves_only_the_digests),
        TEST(an_interrupted_erasure_is_finished_by_the_next),
        TEST(erasure_blanks_what_is_damaged_or_torn),
        TEST(erasure_waits_for_a_batch_in_flight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
