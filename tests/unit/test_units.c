#include "base/memory.h"
#include "base/units.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct reading {
    const char *text;
    int64_t value; /* -1 if refused */
};

static void check(bool (*parse)(const char *, int64_t *), const struct reading *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t value = -1;
        assert_int_equal(parse(cases[i].text, &value), cases[i].value >= 0);
        assert_int_equal(value, cases[i].value);
    }
}

static void reads_durations_and_sizes(void **state)
{
    (void)state;
    static const struct reading durations[] = {
        {"300", 300000},
        {"500ms", 500},
        {"30 S", 30000},
        {"5m", 300000},
        {"2H", 7200000},
        {"400d", 34560000000},
        {"0", 0},
        {"", -1},
        {"s", -1},
        {"-5s", -1},
        {"1.5h", -1},
        {"5min", -1},
        {"1h30m", -1},
        {"99999999999d", -1},
        {"99999999999999999999999", -1},
    };
    static const struct reading sizes[] = {
        {"100", 100}, {"512k", 524288}, {"25MB", 26214400},  {"4 GiB", 4294967296},
        {"1x", -1},   {"M", -1},        {"9999999999G", -1},
    };
    static const struct reading counts[] = {
        {"0", 0},
        {"010", 10},
        {"9223372036854775807", INT64_MAX},
        {"9223372036854775808", -1},
        {"", -1},
        {"+1", -1},
        {"-1", -1},
        {" 1", -1},
        {"1s", -1},
    };
    check(units_parse_count, counts, COUNT_OF(counts));
    check(units_parse_duration, durations, COUNT_OF(durations));
    check(units_parse_size, sizes, COUNT_OF(sizes));
}

static void prints_them_rounded(void **state)
{
    (void)state;
    static const struct reading durations[] = {
        {"0s", 0},       {"250ms", 250},   {"1s", 1000},      {"90s", 90000},      {"5m", 300000},
        {"1h", 3600000}, {"90m", 5400000}, {"25h", 90000000}, {"30d", 2592000000},
    };
    static const struct reading sizes[] = {
        {"0B", 0}, {"1023B", 1023}, {"1K", 1024}, {"1.5M", 1572864}, {"25M", 26214400},
    };
    for (size_t i = 0; i < COUNT_OF(durations); i++)
        assert_string_equal(units_duration_text(durations[i].value).text, durations[i].text);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_string_equal(units_size_text(sizes[i].value).text, sizes[i].text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_durations_and_sizes),
        cmocka_unit_test(prints_them_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
