/* A record's bytes, and its checksums. */
#include "event/record.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct record sample(struct slice body)
{
    return (struct record){.endpoint = slice_of("main"),
                           .sender = slice_of("lobsite"),
                           .id = slice_of("one"),
                           .type = slice_of("form"),
                           .headers = slice_of("Content-Type: text/plain\n"),
                           .query = slice_of("a=1"),
                           .key = slice_of("sixteen bytes..."),
                           .body = body,
                           .received_ms = 1,
                           .guard = {{7}},
                           .dedup_ttl_ms = 2,
                           .guard_ttl_ms = 3};
}

static void any_changed_bit_and_any_cut_is_noticed(void **state)
{
    (void)state;
    struct record record = sample(slice_of("{\"amount\":1050}")), read;
    struct buffer bytes = {0};
    record_add_head(&bytes, &record);
    assert_int_equal(bytes.bytes, record_head_bytes(&record));
    buffer_add_slice(&bytes, record.body);
    assert_true(record_decode(buffer_slice(&bytes), &read));
    assert_true(slice_equal(read.query, record.query) && slice_equal(read.key, record.key));
    assert_true(slice_is(read.content_type, "text/plain"));
    assert_memory_equal(&read.guard, &record.guard, sizeof read.guard);

    for (size_t bit = 0; bit < 8 * bytes.bytes; bit++) {
        unsigned char *byte = (unsigned char *)bytes.data + bit / 8;
        *byte ^= (unsigned char)(1 << bit % 8);
        assert_false(record_decode(buffer_slice(&bytes), &read));
        *byte ^= (unsigned char)(1 << bit % 8);
        assert_false(record_decode((struct slice){bytes.data, bit / 8}, &read));
    }
    buffer_release(&bytes);
}

static void a_large_body_is_checked_apart_from_its_head(void **state)
{
    (void)state;
    static char body[RECORD_INLINE_BODY_BYTES + 1];
    struct record record = sample((struct slice){body, sizeof body}), read;
    struct buffer head = {0};
    record_add_head(&head, &record);
    assert_true(record_decode(buffer_slice(&head), &read));
    assert_null(read.body.data);
    assert_true(record_matches_body(&read, record.body));
    body[1000] = 1;
    assert_false(record_matches_body(&read, record.body));
    buffer_release(&head);
}

static void lengths_of_every_width_come_back(void **state)
{
    (void)state;
    static char text[1 << 15];
    static const size_t lengths[] = {0, 127, 128, 16383, 16384, 1 << 21, 1 << 28, UINT32_MAX};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        struct record record = sample((struct slice){NULL, lengths[i]}), read;
        record.query = (struct slice){text, lengths[i] % sizeof text};
        struct buffer head = {0};
        record_add_head(&head, &record);
        assert_int_equal(head.bytes, record_head_bytes(&record));
        assert_true(record_decode_head(buffer_slice(&head), &read));
        assert_true(read.body.bytes == lengths[i] && slice_equal(read.query, record.query));
        buffer_release(&head);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_changed_bit_and_any_cut_is_noticed),
        cmocka_unit_test(a_large_body_is_checked_apart_from_its_head),
        cmocka_unit_test(lengths_of_every_width_come_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
