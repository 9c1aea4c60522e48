#include "base/memory.h"
#include "operations/search/search.h"
#include "tests/unit/plain_search.h"
#include <setjmp.h>
#include <stdarg.h>
#include <utf8proc.h>

#include <cmocka.h>

static bool finds(const char *wanted, struct slice text)
{
    struct search *search = search_new(wanted, &(struct config){0});
    bool found = search_finds(search, text);
    search_free(search);
    return found;
}

static void check(const char *const (*cases)[2], size_t count, bool expected)
{
    for (size_t i = 0; i < count; i++)
        if (finds(cases[i][0], slice_of(cases[i][1])) != expected)
            fail_msg("\"%s\" in \"%s\"", cases[i][0], cases[i][1]);
}

static void finds_text_in_any_case_and_encoding(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"ann@example.org", "To: ANN@Example.ORG."},
        {"müller", "MÜLLER"},
        {"müller", "Mu\u0308ller"},
        {"mu\u0308ller", "Müller"},
        {"müller", "M\xfcller"},
        {"strasse", "Straße"},
        {"οδυσσεύς", "ΟΔΥΣΣΕΎΣ"},
        {"иван", "ИВАН"},
        {"ışık", "IŞIK"},
        {"istanbul", "İSTANBUL"},
        {"김", "\u1100\u1175\u11b7"},
        {"müller", "\"M\\u00DCller\""},
        {"😀", "\\ud83d\\ude00"},
        {"ü", "\\ud83d\\u00fc"},
        {"a/b \"c\"", "a\\/b \\\"c\\\""},
        {"müller", "\"{\\\"name\\\":\\\"M\\\\u00fcller\\\"}\""},
        {"müller", "b'M\\xc3\\xbcller'"},
        {"c:\\new", "C:\\new"},
        {"c:\\new", "\"C:\\\\new\""},
        {"jürgen müller", "name=J%C3%BCrgen+M%c3%bcller"},
        {"+49 170", "phone=%2B49+170"},
        {"ann+news@example.org", "?to=ann+news%40example.org"},
        {"müller", "payload=%22M%5Cu00fcller%22"},
        {"o'neil & zoë", "O&#39;Neil &amp; Zo&#xEB;"},
        {"100%", "100% sure%20"},
    };
    check(cases, COUNT_OF(cases), true);
}

static void tells_different_text_apart(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"muller", "Müller"}, {"rene", "Rene\u0301"}, {"기", "김"}, {"a+b", "a b"}, {"ü", "\\u00f"},
        {"a", "%6"},          {"x", "&#120"},         {"x", ""},
    };
    check(cases, COUNT_OF(cases), false);
}

static void add_character(struct buffer *out, int32_t character)
{
    utf8proc_uint8_t bytes[4];
    buffer_add(out, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

static void finds_any_part_of_a_long_escaped_text(void **state)
{
    (void)state;
    static const int32_t letters[][2] = {
        {'a', 'A'}, {0xe9, 0xc9}, {0x3c3, 0x3a3}, {0x44f, 0x42f}, {0xae40, 0xae40}, {'@', '@'},
    };
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        struct buffer json = {0}, wanted = {0};
        int start = rand_r(&seed) % 150, end = start + 1 + rand_r(&seed) % 50;
        for (int i = 0; i < 200; i++) {
            const int32_t *letter = letters[(size_t)rand_r(&seed) % (COUNT_OF(letters))];
            if (rand_r(&seed) % 2)
                buffer_format(&json, "\\u%04x", (unsigned)letter[rand_r(&seed) % 2]);
            else
                add_character(&json, letter[rand_r(&seed) % 2]);
            if (i >= start && i < end)
                add_character(&wanted, letter[rand_r(&seed) % 2]);
        }
        assert_true(finds(wanted.data, buffer_slice(&json)));
        buffer_add_text(&wanted, "z");
        assert_false(finds(wanted.data, buffer_slice(&json)));
        buffer_release(&json);
        buffer_release(&wanted);
    }
}

static void reads_past_nul_in_bodies_and_hook_output(void **state)
{
    (void)state;
    assert_true(finds("ann", (struct slice){"\0Ann", 4}));
    struct search *search = search_new("ann", &(struct config){0});
    assert_true(search_finds_in_attempt_log(search, slice_of("{}\n{\"output\":\"\\u0000Ann\"}\n")));
    assert_false(search_finds_in_attempt_log(search, slice_of("{\"ann\":1,\"output\":\"\"}\n")));
    search_free(search);
}

static void add_pieces(struct buffer *out, const char *const *pieces, size_t kinds, int count,
                       unsigned *seed)
{
    while (count-- > 0)
        buffer_add_text(out, pieces[(size_t)rand_r(seed) % kinds]);
}

/* Pieces join into escapes, and escapes into others, at every offset within sixteen bytes. */
static void agrees_with_a_plain_search(void **state)
{
    (void)state;
    static const char *const letters[] = {"a", "A", "k",  "z",  "@",  "/",  "\"", "'",  "&", "<",
                                          ">", " ", "\n", "\t", "\b", "\f", "\r", "\\", "é"};
    static const char *const pieces[] = {
        "a",   "A",    "Z",    "@",     "[",    "\\",  "\\\\", "u0041",  "x41",    "%41",
        "%",   "&",    "amp;", "&amp;", "#65;", "lt;", "&gt;", "&quot;", "&apos;", "+",
        "\\/", "\\\"", "\\'",  "\\n",   "\\t",  "\\b", "\\f",  "\\r",    "É",      "\u212a",
    };
    unsigned seed = 1;
    int found = 0;
    for (int round = 0; round < 60000; round++) {
        struct buffer wanted = {0}, text = {0}, log = {0};
        add_pieces(&wanted, letters, COUNT_OF(letters), 1 + rand_r(&seed) % 2, &seed);
        buffer_format(&text, "%.*s", rand_r(&seed) % 18, "------------------");
        add_pieces(&text, pieces, COUNT_OF(pieces), 1 + rand_r(&seed) % 5, &seed);
        buffer_format(&log, "{\"output\":\"%s\"}\n", text.data);

        const char *typed = buffer_slice(&wanted).data;
        struct search *search = search_new(typed, &(struct config){0});
        bool expected = plain_finds(typed, buffer_slice(&text));
        if (search_finds(search, buffer_slice(&text)) != expected ||
            search_finds_in_attempt_log(search, buffer_slice(&log)) !=
                plain_finds_in_attempt_log(typed, buffer_slice(&log)))
            fail_msg("\"%s\" in \"%s\"", typed, text.data);
        found += expected;
        search_free(search);
        buffer_release(&wanted);
        buffer_release(&text);
        buffer_release(&log);
    }
    assert_in_range(found, 3000, 30000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_text_in_any_case_and_encoding),
        cmocka_unit_test(tells_different_text_apart),
        cmocka_unit_test(finds_any_part_of_a_long_escaped_text),
        cmocka_unit_test(agrees_with_a_plain_search),
        cmocka_unit_test(reads_past_nul_in_bodies_and_hook_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
