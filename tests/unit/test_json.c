#include "base/memory.h"
#include "handlers/formats/codec.h"
#include "handlers/formats/json.h"
#include "handlers/source/source.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static const char *const paths[] = {"json:id", "json:delivery_root", "json:a.id",  "json:a.a.é",
                                    "json:a",  "json:a.1",           "json:a.0.id"};

/* In one pass, and also a step at a time, which must agree. */
static bool find(struct slice text, struct slice *values)
{
    struct json_paths all = {0};
    struct sources sources[COUNT_OF(paths)];
    size_t places[COUNT_OF(paths)];
    struct slice found[16];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_int_equal(
            sources_parse(paths[i], SOURCES_OF_SENDER, &sources[i], &(struct error){0}), 0);
        places[i] = source_add_path(sources[i].list, &all);
    }
    bool valid = json_find(text, &all, found);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct slice path = slice_of(sources[i].list->name), step;
        for (values[i] = found[0]; source_take_step(&path, &step);)
            values[i] = json_get(values[i], step);
        assert_true(slice_equal(values[i], found[places[i]]));
    }
    json_paths_release(&all);
    return valid;
}

/* In an allocation of its exact size, so that the sanitizer sees a read past the end. */
static struct slice take_hex(struct slice *line)
{
    struct slice field = {0};
    assert_true(slice_take_field(line, ' ', &field) && slice_take_prefix(&field, "x"));
    size_t bytes = field.bytes / 2;
    unsigned char *data = memory_zeroed(bytes);
    assert_int_equal(codec_decode(ENCODING_HEX, field, data, bytes), bytes);
    return (struct slice){(char *)data, bytes};
}

static bool agrees(struct slice line, size_t *values)
{
    bool valid = slice_take_prefix(&line, "1 ");
    slice_take_prefix(&line, "0 ");
    struct slice text = take_hex(&line), found[COUNT_OF(paths)];
    bool same = find(text, found) == valid;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        char *decoded;
        struct slice expected = take_hex(&line);
        same &= slice_equal(json_text(found[i], &decoded), expected);
        *values += expected.bytes > 0;
        free(decoded);
        free((char *)expected.data);
    }
    if (!same)
        print_error("differs from Python: %.*s\n", (int)text.bytes, text.data);
    free((char *)text.data);
    return same;
}

static void reads_what_python_reads(void **state)
{
    (void)state;
    FILE *cases = popen("python3 tests/unit/json_cases.py", "r"); // NOLINT(cert-env33-c)
    assert_non_null(cases);
    char *line = NULL;
    size_t room = 0, differences = 0, values = 0;
    while (getline(&line, &room, cases) > 0)
        differences += !agrees(slice_of(line), &values);
    free(line);
    assert_int_equal(pclose(cases), 0);
    assert_int_equal(differences, 0);
    assert_true(values > 2000);
}

static void assert_id(struct slice text, const char *id)
{
    struct slice found[COUNT_OF(paths)];
    char *decoded;
    assert_true(find(text, found));
    assert_true(slice_is(json_text(found[0], &decoded), id));
    free(decoded);
}

static void nesting_has_no_limit(void **state)
{
    (void)state;
    struct buffer text = {0};
    buffer_add_text(&text, "{\"data\":");
    for (int i = 0; i < 500000; i++)
        buffer_add_text(&text, "[{\"id\":");
    buffer_add_text(&text, "0");
    for (int i = 0; i < 500000; i++)
        buffer_add_text(&text, "}]");
    buffer_add_text(&text, ",\"id\":\"outer\"}");
    assert_id(buffer_slice(&text), "outer");
    buffer_release(&text);
}

static void passes_what_real_senders_write(void **state)
{
    (void)state;
    assert_id(slice_of("\xef\xbb\xbf{\"id\":\"marked\"}"), "marked");
    assert_id(slice_of("{\"name\":\"caf\xe9\n\",\"id\":\"latin\"}"), "latin");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_python_reads),
        cmocka_unit_test(nesting_has_no_limit),
        cmocka_unit_test(passes_what_real_senders_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
