#include "base/buffer.h"
#include "base/memory.h"
#include "os/damage.h"
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

static void add_line(void *context, const struct damage *damage)
{
    assert_true(damage->noticed_ms > 0);
    buffer_format(context, "%s: %s;", damage->endpoint ? damage->endpoint : "none", damage->text);
}

static void assert_listed(const char *state_dir, const char *expected)
{
    struct buffer listed = {0};
    damage_each(state_dir, add_line, &listed);
    assert_string_equal(buffer_slice(&listed).data, expected);
    buffer_release(&listed);
}

static void each_is_kept_once_until_it_is_cleared(void **state)
{
    (void)state;
    char state_dir[] = "/tmp/wr-damage-XXXXXX";
    assert_non_null(mkdtemp(state_dir));
    assert_listed(state_dir, "");
    for (int i = 0; i < 12; i++) {
        damage_record(state_dir, NULL, "two\nlines");
        damage_record(state_dir, "busy", (char[]){(char)('a' + i), '\0'});
    }
    damage_record(state_dir, "quiet", "a");
    assert_listed(state_dir, "none: two\\nlines;busy: a;busy: b;busy: c;busy: d;busy: e;busy: f;"
                             "busy: g;busy: h;busy: i;busy: j;quiet: a;");
    assert_int_equal(damage_clear(state_dir, &(struct error){0}), 0);
    assert_listed(state_dir, "");
    assert_int_equal(rmdir(state_dir), 0);
}

static void what_cannot_be_written_is_still_listed(void **state)
{
    (void)state;
    damage_record("/dev/null/state", "main", "lost");
    assert_listed("/dev/null/state", "main: lost;");
    damage_clear("/dev/null/state", &(struct error){0});
    assert_listed("/dev/null/state", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_kept_once_until_it_is_cleared),
        cmocka_unit_test(what_cannot_be_written_is_still_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
