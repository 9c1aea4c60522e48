/* What sources find in a request, and the one shape of a form. In these texts, ` stands for ". */
#include "base/memory.h"
#include "handlers/form.h"
#include "handlers/formats/compression.h"
#include "handlers/formats/rfc3339.h"
#include <setjmp.h>
#include <stdarg.h>
#include <zlib.h>

#include <cmocka.h>

enum {
    MAX_BODY = 1 << 20
};

static char *quoted(const char *text)
{
    char *copy = memory_copy_text(text);
    for (char *mark = copy; (mark = strchr(mark, '`'));)
        *mark = '"';
    return copy;
}

static void assert_text(struct slice found, const char *expected)
{
    char *wanted = quoted(expected), *text = memory_copy_slice(found);
    assert_string_equal(text, wanted);
    free(wanted);
    free(text);
}

static void no_fault(void *context, const char *setting, const char *message)
{
    (void)context, (void)setting;
    fail_msg("%s", message);
}

static struct sender *sender_named(const char *name)
{
    static const struct sender_setting flat[] = {{"signature_header", "S"},
                                                 {"form_fields", "body"},
                                                 {"form_name", "json:form query:form"},
                                                 {"form_meta_prefix", "_"}};
    struct sender *sender = sender_new_builtin(name);
    return sender ? sender : sender_new(name, flat, COUNT_OF(flat), no_fault, NULL);
}

static struct request request_with(struct slice body)
{
    static const struct header headers[] = {{{"X-A", 3}, {"1", 1}}, {{"x-a", 3}, {"2", 1}}};
    return (struct request){.headers = headers,
                            .header_count = COUNT_OF(headers),
                            .body = body,
                            .query = slice_of("form=Call+back&n=1&n=%32&empty=&bad=%zz%4")};
}

static bool collect(void *context, struct slice text)
{
    buffer_format(context, "<%.*s>", (int)text.bytes, text.data);
    return false;
}

#define PUSH "{`commits`:[{`id`:`a`,`files`:[`x`,`y`]},{`id`:null},{`id`:`c`,`files`:[`z`]}]}"
#define HARBOR(type)                                                                               \
    "{`id`:`d`,`event`:`" type "`,`data`:{`form_name`:`Quote`,`values`:{`Your name`:`Zo\\u00eb`,"  \
    "`a.b`:1.50,`boxes`:[`x`, ``, true],`website`:``},`consent`:{`privacy`:true}}}"

static const struct {
    const char *sender, *source, *body;
    const char *each, *whole; /* whole is NULL where it cannot be asked for */
} cases[] = {
    {"github", "json:commits.0.id", PUSH, "<a>", "a"},
    {"github", "json:commits.3.id", PUSH, "", ""},
    {"github", "json:commits.00.id", PUSH, "", ""},
    {"github", "json:commits.*.id", PUSH, "<a><c>", NULL},
    {"github", "json:commits.*.files.*", PUSH, "<x><y><z>", NULL},
    {"github", "json:commits.*.files", PUSH, "<x><y><z>", NULL},
    {"github", "json:commits.0.files", PUSH, "<x><y>", "[`x`,`y`]"},
    {"github", "json:*.n", "[{`n`:false},{`n`:-1e3}]", "<false><-1e3>", NULL},
    {"github", "json:a.*", "{`a`:{`b`:1}}", "", NULL},
    {"github", "json:a", "{`a`:{ `b`:1}}", "<{ `b`:1}>", "{`b`:1}"},
    {"github", "json:a", "{`a`:[ ]}", "", ""},
    {"github", "json:a.0", "{`a`:{`0`:`member`}}", "<member>", "member"},
    {"github", "json:a.b", "{`a`:{`b`:1},`a`:{}}", "", ""},
    {"github", "json:`a.b`.'c d'", "{`a.b`:{`c d`:1}}", "<1>", "1"},
    {"github", "json:ref", "payload=%7B%22ref%22%3A%22a+b%22%7D", "<a b>", "a b"},
    {"slack", "json:type", "x=1&payload={`type`:`view`}", "<view>", "view"},
    {"stripe", "json:ref", "payload=%7B%22ref%22%3A1%7D", "", ""},
    {"github", "urlencoded:`a b`", "a+b=1&a%20b=%C3%A9&c", "<1><é>", "[`1`,`é`]"},
    {"github", "urlencoded:admin", "{`text`:`&admin=1&`}", "", ""},
    {"github", "query:n", "", "<1><2>", "[`1`,`2`]"},
    {"github", "query:empty", "", "", ""},
    {"github", "query:bad", "", "<%zz%4>", "%zz%4"},
    {"github", "header:X-A", "", "<1><2>", "1"},
    {"linkharbor", "form", HARBOR("form.submitted"), "<Quote>", "Quote"},
    {"linkharbor", "form", HARBOR("page.published"), "", ""},
    {"linkharbor", "field:`Your name`", HARBOR("form.submitted"), "<Zoë>", "Zoë"},
    {"linkharbor", "field:`Your name`", HARBOR("page.published"), "", ""},
    {"linkharbor", "field:a.b", HARBOR("form.submitted"), "<1.50>", "1.50"},
    {"linkharbor", "field:boxes", HARBOR("form.submitted"), "<x><true>", "[`x`,``,true]"},
    {"linkharbor", "field:website", HARBOR("form.submitted"), "", ""},
    {"flat", "field:a", "a=1&b=2", "<1>", "1"},
    {"flat", "field:a", "{`a`:2}", "<2>", "2"},
    {"flat", "form", "a=1", "<Call back>", "Call back"},
};

static struct buffer deflated(struct slice plain)
{
    struct buffer out = {0};
    uLongf bytes = compressBound(plain.bytes);
    assert_int_equal(compress((Bytef *)buffer_reserve(&out, bytes), &bytes,
                              (const Bytef *)plain.data, plain.bytes),
                     Z_OK);
    buffer_commit(&out, bytes);
    return out;
}

static void check_case(size_t index, bool with_set, bool compressed)
{
    struct sender *sender = sender_named(cases[index].sender);
    char *written = quoted(cases[index].source), *body = quoted(cases[index].body);
    struct sources sources;
    assert_int_equal(sources_parse(written, SOURCES_OF_CONDITION, &sources, &(struct error){0}), 0);
    struct source_set *set = with_set ? source_set_new(sender) : NULL;
    if (set)
        source_set_add(set, sources.list, sources.count);
    struct buffer packed = deflated(slice_of(body)), each = {0};
    struct request request = request_with(compressed ? buffer_slice(&packed) : slice_of(body));
    struct reading reading;
    struct value value;
    reading_start(&reading, sender, set, &request, MAX_BODY);
    assert_false(reading_any(&reading, sources.list, collect, &each));
    assert_text(buffer_slice(&each), cases[index].each);
    reading_whole_value(&reading, sources.list, sources.count, &value);
    if (cases[index].whole)
        assert_text(value.parts[0], cases[index].whole);
    reading_release(&reading);
    buffer_release(&each);
    buffer_release(&packed);
    source_set_free(set);
    free(written);
    free(body);
    sender_free(sender);
}

static void sources_find_their_values(void **state)
{
    (void)state;
    for (size_t i = 0; i < 4 * COUNT_OF(cases); i++)
        check_case(i / 4, i & 1, i & 2);
}

static void a_set_has_no_limit(void **state)
{
    (void)state;
    struct sender *sender = sender_named("github");
    struct source_set *set = source_set_new(sender);
    struct source sources[200];
    struct buffer body = {0};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        sources[i] = (struct source){.kind = SOURCE_JSON,
                                     .name = {'m', (char)('a' + i / 20), (char)('a' + i % 20)}};
        buffer_format(&body, "%c\"%s\":\"%s\"", i ? ',' : '{', sources[i].name, sources[i].name);
    }
    buffer_add_text(&body, "}");
    source_set_add(set, sources, COUNT_OF(sources));
    struct request request = request_with(buffer_slice(&body));
    struct reading reading;
    reading_start(&reading, sender, set, &request, MAX_BODY);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct value value;
        reading_value(&reading, &sources[i], 1, &value);
        assert_text(value.parts[0], sources[i].name);
        body.data[0] = '!'; /* a second pass would now find nothing */
    }
    reading_release(&reading);
    buffer_release(&body);
    source_set_free(set);
    sender_free(sender);
}

static void odd_values_stay_different(void **state)
{
    (void)state;
    static const char *const bodies[] = {
        "{`a`:`x`,`b`:`y.z`}",          "{`a`:`x.y`,`b`:`z`}",
        "{`a`:`x\\u0000`,`b`:`z`}",     "{`a`:`x\\u0000y`,`b`:`z`}",
        "{`a`:`x\\ud83d`,`b`:`z`}",     "{`a`:`x\\ud83e`,`b`:`z`}",
        "{`a`:`x\\ufffd`,`b`:`z`}",     "{`a`:`x\\\\x00`,`b`:`z`}",
        "{`a`:[`x\xff`],`b`:`z`}",      "{`a`:[`x\xfe`],`b`:`z`}",
        "{`a`:9007199254740993,`b`:1}", "{`a`:9007199254740992,`b`:1}"};
    struct sender *sender = sender_named("github");
    struct sources sources;
    assert_int_equal(
        sources_parse("json:a + json:b", SOURCES_OF_ENDPOINT, &sources, &(struct error){0}), 0);
    char *texts[COUNT_OF(bodies)];
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        char *body = quoted(bodies[i]);
        struct request request = request_with(slice_of(body));
        struct reading reading;
        struct value value;
        reading_start(&reading, sender, NULL, &request, MAX_BODY);
        reading_whole_value(&reading, sources.list, sources.count, &value);
        texts[i] = value_unique_text(&value);
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(texts[i], texts[j]);
        reading_release(&reading);
        free(body);
    }
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        free(texts[i]);
    sender_free(sender);
}

static void each_mistake_is_named(void **state)
{
    (void)state;
    static const char *const mistakes[][2] = {
        {"data.id", "'data.id' is no source"},
        {"field:Your name", "field:\"Your name\""},
        {"field:\"Your name", "not closed"},
        {"field:\"a\"b", "after its closing quote"},
        {"json:", "needs a name"},
        {"json: id", "needs a name"},
        {"json:a..b", "empty step"},
        {"json:a.", "empty step"},
        {"json:a,json:b", "comma"},
        {"field:a,field:b", "comma"},
        {"query:a, query:b", "comma"},
        {"json:$.data.id", "starts with $"},
        {"json:commits[0].id", "commits.0.id"},
        {"json:commits.*.id", "only `when`"},
        {"header:X/Y", "does not name a header"},
        {"json:a +", "must follow"},
        {"json:a == b", "no source"},
        {"form:name", "no source"},
        {"none", "no source"},
        {"form form form form form form form form form", "more than 8"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct sources sources;
        struct error err;
        assert_int_equal(sources_parse(mistakes[i][0], SOURCES_OF_ENDPOINT, &sources, &err), -1);
        if (!strstr(err.message, mistakes[i][1]))
            fail_msg("%s: %s", mistakes[i][0], err.message);
    }
}

static void forms_have_one_shape(void **state)
{
    (void)state;
    static const char *const forms[][3] = {
        {"linkharbor", HARBOR("form.submitted"),
         "{`form`:`Quote`,`fields`:{`Your name`:`Zo\\u00eb`,`a.b`:1.50,`boxes`:[`x`,``,true],"
         "`website`:``},`meta`:{`id`:`d`,`event`:`form.submitted`,`consent`:{`privacy`:true}},"
         "`test`:false}"},
        {"linkharbor", HARBOR("page.published"), ""},
        {"lobsite", "{`type`:`form.submission`,\n`form`:`c`,`data`:{`_a`:NaN,`b`:`\n\xff\\ud83d`}}",
         "{`form`:`c`,`fields`:{`_a`:`NaN`,`b`:`\\n\\ufffd\\ud83d`},"
         "`meta`:{`type`:`form.submission`},`test`:false}"},
        {"lobsite", "{`type`:`form.submission`,`data`:[]}",
         "{`form`:``,`fields`:{},`meta`:{`type`:`form.submission`},`test`:false}"},
        {"lobsite", "{`type`:`form.submission`,`data`:`text`}",
         "{`form`:``,`fields`:{`data`:`text`},`meta`:{`type`:`form.submission`},`test`:false}"},
        {"legalstack",
         "{`event`:`interface.submitted`,`interfaceId`:7,`data`:{`_source`:`web`,`a`:1},`test`:"
         "true}",
         "{`form`:`7`,`fields`:{`a`:1},`meta`:{`event`:`interface.submitted`,`_source`:`web`},"
         "`test`:true}"},
        {"flat", "z=1&box=a&_from=x&%62ox=b+c&a=%22",
         "{`form`:`Call back`,`fields`:{`z`:`1`,`box`:[`a`,`b c`],`a`:`\\``},`meta`:{`_from`:`x`},"
         "`test`:false}"},
        {"flat", "{`form`:`f`,`a`:1}", "{`form`:`f`,`fields`:{`a`:1},`meta`:{},`test`:false}"},
        {"flat", "{cut", "{`form`:`Call back`,`fields`:{`body`:`{cut`},`meta`:{},`test`:false}"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct sender *sender = sender_named(forms[i][0]);
        char *body = quoted(forms[i][1]);
        struct request request = request_with(slice_of(body));
        struct reading reading;
        struct buffer out = {0};
        reading_start(&reading, sender, NULL, &request, MAX_BODY);
        assert_int_equal(form_write(&reading, &out), *forms[i][2] != '\0');
        assert_text(buffer_slice(&out), forms[i][2]);
        reading_release(&reading);
        buffer_release(&out);
        free(body);
        sender_free(sender);
    }
}

static void decoding_stops_at_the_limit(void **state)
{
    (void)state;
    char *zeros = memory_zeroed(MAX_BODY);
    struct buffer packed = deflated((struct slice){zeros, MAX_BODY}), out = {0};
    assert_int_equal(compression_decode(buffer_slice(&packed), MAX_BODY - 1, &out),
                     DECODING_TOO_LARGE);
    assert_int_equal(
        compression_decode((struct slice){packed.data, packed.bytes - 1}, MAX_BODY, &out),
        DECODING_PLAIN);
    assert_int_equal(compression_decode(buffer_slice(&packed), MAX_BODY, &out), DECODING_DONE);
    assert_int_equal(out.bytes, MAX_BODY);
    assert_string_equal(compression_name(buffer_slice(&packed)), "deflate");
    assert_true(compression_is_likely(slice_of("hCaptcha=1")));
    assert_string_equal(compression_name(slice_of("hCaptcha=1")), "");
    buffer_release(&packed);
    buffer_release(&out);
    free(zeros);
}

static void times_follow_rfc_3339(void **state)
{
    (void)state;
    static const char *const same[] = {"2025-07-12T08:00:00.123Z", "2025-07-12t08:00:00.123999999z",
                                       "2025-07-12 10:30:00.123+02:30",
                                       "2025-07-11T23:00:00.1230-09:00"};
    static const char *const wrong[] = {"2025-07-12T08:00:00",
                                        "2025-02-30T08:00:00Z",
                                        "2025-00-12T08:00:00Z",
                                        "2025-07-00T08:00:00Z",
                                        "2025-07-12T24:00:00Z",
                                        "2025-07-12T08:00:00.Z",
                                        "2025-07-12T08:00:00Z ",
                                        "2025-07-12T08:00:00+0200",
                                        "1752307200",
                                        ""};
    int64_t ms;
    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_true(rfc3339_parse(slice_of(same[i]), &ms));
        assert_int_equal(ms, 1752307200123);
    }
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(rfc3339_parse(slice_of(wrong[i]), &ms));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sources_find_their_values), cmocka_unit_test(a_set_has_no_limit),
        cmocka_unit_test(odd_values_stay_different), cmocka_unit_test(each_mistake_is_named),
        cmocka_unit_test(forms_have_one_shape),      cmocka_unit_test(decoding_stops_at_the_limit),
        cmocka_unit_test(times_follow_rfc_3339),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
