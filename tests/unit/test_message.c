#include "base/memory.h"
#include "dispatch/ways/message.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void reads_answers(void **state)
{
    (void)state;
    static const struct {
        const char *line, *why;
        int64_t seq;
        enum attempt_result result;
    } cases[] = {
        {"7 ok", "ok", 7, ATTEMPT_DONE},
        {"  1000000001\tOK  ", "OK", 1000000001, ATTEMPT_DONE},
        {"8 retry", "retry", 8, ATTEMPT_RETRY},
        {"8 retry the CRM is down", "the CRM is down", 8, ATTEMPT_RETRY},
        {"999999999999999999 dead 9 ok", "9 ok", 999999999999999999, ATTEMPT_DEAD},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct answer answer;
        assert_true(message_read_answer(slice_of(cases[i].line), &answer));
        assert_int_equal(answer.seq, cases[i].seq);
        assert_int_equal(answer.result, cases[i].result);
        assert_true(slice_is(answer.why, cases[i].why));
    }
}

static void other_lines_are_no_answers(void **state)
{
    (void)state;
    static const char *const lines[] = {"",
                                        "7",
                                        "7 ",
                                        "ok",
                                        "7ok",
                                        "7 okay",
                                        "-7 ok",
                                        "7.0 ok",
                                        "x 7 ok",
                                        "7 7 ok",
                                        "18446744073709551623 ok"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_false(message_read_answer(slice_of(lines[i]), &(struct answer){0}));
}

static void a_header_cannot_add_a_variable(void **state)
{
    (void)state;
    static const char header[] = "text/plain\0LD_PRELOAD=x";
    struct endpoint endpoint = {.name = "forms", .hook.environment = (char *[]){"TZ=UTC", NULL}};
    struct record record = {.content_type = {header, sizeof header - 1}};
    char **environment = message_environment(&endpoint, &(struct job){.record = &record});
    assert_string_equal(environment[0], "TZ=UTC");
    for (size_t i = 1; i <= 7; i++)
        assert_memory_equal(environment[i], "WEBHOOK_", strlen("WEBHOOK_"));
    assert_null(environment[8]);
    free(environment);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_answers),
        cmocka_unit_test(other_lines_are_no_answers),
        cmocka_unit_test(a_header_cannot_add_a_variable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
