/* The Lua scripts, as they are put together from their files. */
#include "redis/protocol/scripts.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Lua takes such a line for a comment, and fails only when it needs what the file defines. */
static void every_include_is_replaced(void **state)
{
    (void)state;
    assert_non_null(scripts_at(0));
    for (size_t i = 0; scripts_at(i); i++)
        assert_null(strstr(scripts_at(i)->source.data, "\n--include "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_include_is_replaced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
