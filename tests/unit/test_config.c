#include "base/memory.h"
#include "base/words.h"
#include "config/config.h"
#include "config/settings.h"
#include "config/types/redis_url.h"
#include "config/types/retry.h"
#include "os/file.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#define ENDPOINT "[endpoint a]\nsender = linkharbor\nsecret = s\n"

static const struct config *load(const char *text)
{
    int fd = memfd_create("receiver.conf", 0);
    assert_int_equal(file_write_all(fd, slice_of(text)), 0);
    char *path = memory_format("/proc/self/fd/%d", fd);
    struct buffer faults = {0};
    const struct config *config = config_load(path, CONFIG_NEEDS_ALL, &faults);
    assert_string_equal(buffer_slice(&faults).data, "");
    free(path);
    close(fd);
    return config;
}

static void test_defaults(void **state)
{
    (void)state;
    const struct config *config = load(ENDPOINT "hook = true\n");
    assert_string_equal(config->listen.port, "8080");
    assert_string_equal(config->state_dir, "/proc/self/fd/state");
    assert_true(config_has_private_redis(config));
    assert_false(address_is_set(&config->admin_listen));
    assert_int_equal(config->durability, DURABILITY_STRICT);
    assert_int_equal(config->log_level, LOG_LEVEL_INFO);
    assert_int_equal(config->memory_bytes, 1 << 30);
    assert_int_equal(config->stop_timeout_ms, 8000);

    const struct endpoint *endpoint = config_endpoint(config, "A");
    assert_true(endpoint_serves_path(endpoint, "/A"));
    assert_int_equal(endpoint->verifier.tolerance_ms, 300000);
    assert_int_equal(endpoint->dedup_ttl_ms, 30 * 86400000LL);
    assert_int_equal(endpoint->max_body_bytes, 25 << 20);
    assert_int_equal(endpoint->concurrency, 1);
    assert_false(endpoint->coalesce);
    assert_true(endpoint_takes_type(endpoint, ""));
    assert_int_equal(retry_wait_ms(endpoint->retry, 172, 0), 3600000);
    assert_int_equal(retry_wait_ms(endpoint->retry, 173, 0), -1);
    config_release(config);
}

static void test_an_endpoint_inherits_what_it_does_not_give(void **state)
{
    (void)state;
    const struct config *config = load(
        ENDPOINT "timeout = 2\nenv = OWN=1\nmax_body = 200M\n"
                 "[endpoint b]\nsecret = t\npath = //B//c/?x=1\n"
                 "[defaults]\nsender = legalstack-legacy\nhook = true\ntimeout = 500ms\n"
                 "env = SHARED = \"a # b\" # c\nevents = page.published, form.*\norder = STRICT\n");
    const struct endpoint *a = &config->endpoints[0], *b = &config->endpoints[1];
    assert_int_equal(a->hook.timeout_ms, 2000);
    assert_int_equal(b->hook.timeout_ms, 500);
    assert_int_equal(b->dedup_ttl_ms, 400 * 86400000LL);
    assert_int_equal(b->order, ORDER_STRICT);
    assert_int_equal(config->upload_bytes, 200 << 20);
    size_t last = words_count(a->hook.environment) - 1;
    assert_string_equal(a->hook.environment[last], "OWN=1");
    assert_string_equal(b->hook.environment[last], "SHARED=a # b");
    assert_true(endpoint_serves_path(b, "/B/c"));
    assert_false(endpoint_serves_path(b, "/b/c"));
    assert_true(endpoint_takes_type(b, "form.submitted"));
    assert_false(endpoint_takes_type(b, "page.published.not"));
    config_release(config);
}

static void test_a_hook_runs_directly_or_through_the_shell(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"cat  -u a=b # note", "cat|-u|a=b|"},
        {"'cat -u'", "cat|-u|"},
        {"cat >> x", "sh|-c|cat >> x|"},
        {"exit 65", "sh|-c|exit 65|"},
        {"A=1 cat", "sh|-c|A=1 cat|"},
        {"echo \"a # b ; c\" # it's", "sh|-c|echo \"a # b ; c\"|"},
        {"\"true ; cat\"", "sh|-c|true ; cat|"},
        {"\"cat\" \"a b\"", "sh|-c|\"cat\" \"a b\"|"},
        {"f() { cat; }; f", "sh|-c|f() { cat; }; f|"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = memory_format(ENDPOINT "hook = %s\n", cases[i][0]);
        const struct config *config = load(text);
        struct buffer joined = {0};
        for (char **word = config->endpoints->hook.argv; *word; word++)
            buffer_format(&joined, "%s|", *word);
        assert_string_equal(joined.data, cases[i][1]);
        buffer_release(&joined);
        config_release(config);
        free(text);
    }
}

static void test_quotes_and_comments(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a#b;c", "a#b;c"},       {"a\t; b", "a"},          {"\"a # b\" # c", "a # b"},
        {"'a \"b\"'", "a \"b\""}, {"it's # don't", "it's"}, {"# nothing", ""},
        {"\"a\" # \"b\"", "a"},   {"\"a\"b\"", NULL},       {"\"a", NULL},
        {"\u201ca\u201d", NULL},  {"a\u00a0", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        char *value = syntax_value(cases[i][0], SYNTAX_PLAIN, &err);
        assert_string_equal(value ? value : "refused", cases[i][1] ? cases[i][1] : "refused");
        free(value);
    }
}

static void describe(const struct redis_location *redis, struct buffer *out)
{
    buffer_format(out, "%s %s", redis->user ? redis->user : "-",
                  redis->password ? redis->password : "-");
    for (size_t i = 0; i < redis->address_count; i++) {
        char *address = address_text(&redis->addresses[i]);
        buffer_format(out, " %s", address);
        free(address);
    }
    buffer_format(out, " %d %s", (int)redis->database,
                  redis->sentinel_master ? redis->sentinel_master
                  : redis->tls           ? "tls"
                                         : "-");
}

static void test_redis_urls(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"redis://h", "- - h:6379 0 -"},
        {"REDISS://u:p%40%2f@[::1]/3", "u p@/ [::1]:6379 3 tls"},
        {"redis://:a@b/c:d@h:1/", "- a@b/c:d h:1 0 -"},
        {"redis://p@h", "- p h:6379 0 -"},
        {"redis+sentinel://u:p@a,b:1,[::1]:2/m/4", "u p a:26379 b:1 [::1]:2 4 m"},
        {"unix:r.sock", "- - unix:/f/r.sock 0 -"},
        {"unix://:p@/r.sock?db=2", "- p unix:/r.sock 2 -"},
        {"h:6379"},
        {"redis://"},
        {"redis://a,b"},
        {"redis://h:65536"},
        {"redis://h/x"},
        {"redis://h/1?x"},
        {"redis://:100%@h"},
        {"redis://:a%00@h"},
        {"redis://u:@h"},
        {"redis+sentinel://a"},
        {"redis://::1"},
        {"unix:"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct redis_location redis = {0};
        struct buffer got = {0};
        struct error err;
        if (redis_url_parse(cases[i][0], "/f", &redis, &err) == 0)
            describe(&redis, &got);
        assert_string_equal(buffer_slice(&got).data, cases[i][1] ? cases[i][1] : "");
        buffer_release(&got);
        redis_location_release(&redis);
    }
}

static void test_retry(void **state)
{
    (void)state;
    struct error err;
    struct retry *retry = retry_new("10s, 1m*2 0", &err);
    static const int64_t waits_ms[] = {10000, 60000, 60000, 0, -1};
    for (size_t i = 0; i < COUNT_OF(waits_ms); i++)
        assert_int_equal(retry_wait_ms(retry, (int64_t)i + 1, 0), waits_ms[i]);
    for (uint32_t bits = 1; bits < UINT32_MAX / 3; bits *= 3)
        assert_in_range(retry_wait_ms(retry, 1, bits), 10001, 11000);
    free(retry);

    retry = retry_new("NONE", &err);
    assert_int_equal(retry_wait_ms(retry, 1, 0), -1);
    free(retry);

    static const char *const refused[] = {",", "1s none", "1s*", "1s*0", "*2", "1s*2*3", "-1s"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_null(retry_new(refused[i], &err));
}

static bool contains(const char *network_text, const char *address_text)
{
    struct network network, address;
    assert_true(network_parse(network_text, &network) && network_parse(address_text, &address));
    return network_contains(&network, &address.address);
}

static void test_networks(void **state)
{
    (void)state;
    assert_true(contains("172.16.0.0/12", "172.31.255.255"));
    assert_false(contains("172.16.0.0/12", "172.32.0.0"));
    assert_true(contains("10.0.0.1", "::ffff:10.0.0.1"));
    assert_false(contains("0.0.0.0/0", "::1"));
    assert_true(contains("fc00::/7", "fd12::1"));
    static const char *const refused[] = {"", "10.0.0.0/33", "::/129", "10.0.0.0/", "10/8", "host"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(network_parse(refused[i], &(struct network){0}));
}

static void test_clean_paths(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/", "/"}, {"///", "/"}, {"//a//b//", "/a/b"}, {"", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *path = memory_copy_text(cases[i][0]);
        config_clean_path(path);
        assert_string_equal(path, cases[i][1]);
        free(path);
    }
}

/* The manual's table under that title has a row for each setting, with its default, and no more. */
static void assert_documented(const char *title, const struct setting *settings)
{
    struct buffer manual = {0};
    struct error err;
    assert_int_equal(file_read("docs/configuration.md", &manual, 1 << 20, &err), 0);
    char *table = strstr(manual.data, title);
    assert_non_null(table);
    *strstr(table, "\n## ") = 0;

    size_t rows = 0;
    for (const char *row = table; (row = strstr(row + 1, "\n| `"));)
        rows++;
    for (; settings->name; settings++, rows--) {
        char *row = settings->preset
                        ? memory_format("\n| `%s` | `%s` |", settings->name, settings->preset)
                        : memory_format("\n| `%s` | |", settings->name);
        if (!strstr(table, row))
            fail_msg("the manual lacks the row%s", row);
        free(row);
    }
    assert_int_equal(rows, 0);
    buffer_release(&manual);
}

static void test_the_manual_matches_the_settings(void **state)
{
    (void)state;
    assert_documented("## [server]", server_settings);
    assert_documented("## [endpoint NAME]", endpoint_settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_defaults),
        cmocka_unit_test(test_an_endpoint_inherits_what_it_does_not_give),
        cmocka_unit_test(test_a_hook_runs_directly_or_through_the_shell),
        cmocka_unit_test(test_quotes_and_comments),
        cmocka_unit_test(test_redis_urls),
        cmocka_unit_test(test_retry),
        cmocka_unit_test(test_networks),
        cmocka_unit_test(test_clean_paths),
        cmocka_unit_test(test_the_manual_matches_the_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
