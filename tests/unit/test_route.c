#include "base/memory.h"
#include "os/file.h"
#include "routing/admission.h"
#include <setjmp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#define DEFAULTS "[defaults]\nsender = linkharbor\nhook = true\noptional = yes\n"

static const struct config *load(const char *text)
{
    int fd = memfd_create("receiver.conf", 0);
    assert_int_equal(file_write_all(fd, slice_of(text)), 0);
    char *path = memory_format("/proc/self/fd/%d", fd);
    struct buffer faults = {0};
    const struct config *config = config_load(path, CONFIG_NEEDS_SECRETS, &faults);
    assert_string_equal(buffer_slice(&faults).data, "");
    free(path);
    close(fd);
    return config;
}

static void assert_route(struct route route, const char *expected)
{
    struct buffer names = {0};
    for (const struct endpoint *each = route.first; each; each = route_next(&route, each))
        buffer_add_text(&names, each->name);
    assert_string_equal(buffer_slice(&names).data, expected);
    buffer_release(&names);
}

static void test_only_a_path_from_a_name_ignores_letter_case(void **state)
{
    (void)state;
    const struct config *config =
        load(DEFAULTS "[endpoint u]\npath = /A\nsecret = s\nmax_body = 30M\n"
                      "[endpoint a]\nsecret = s\n"
                      "[endpoint o]\npath = /a\nmax_body = 40M\n"
                      "[endpoint l]\npath = /a\nsecret = s\n");
    assert_route(route_find(config, "/a"), "al");
    assert_route(route_find(config, "/A"), "ua");
    assert_route(route_find(config, "/u"), "");
    assert_route(route_of(config, config_endpoint(config, "a"), NULL), "ual");
    assert_route(route_of(config, config_endpoint(config, "o"), NULL), "al");
    assert_route(route_of(config, config_endpoint(config, "a"), "/A"), "ua");
    assert_route(route_of(config, config_endpoint(config, "a"), "/moved"), "ual");
    assert_string_equal(route_find(config, "/a").off->name, "o");
    assert_null(route_find(config, "/A").off);
    /* An endpoint that is off counts too, since its deliveries are kept. */
    assert_int_equal(route_find(config, "/a").max_body_bytes, 40 << 20);
    assert_int_equal(route_find(config, "/A").max_body_bytes, 30 << 20);
    config_release(config);
}

static void test_each_of_many_endpoints_is_found(void **state)
{
    (void)state;
    struct buffer text = {0};
    buffer_add_text(&text, DEFAULTS);
    for (int i = 0; i < 2000; i++)
        buffer_format(&text, "[endpoint e%d]\nsecret = s\n", i);
    const struct config *config = load(text.data);
    for (int i = 0; i < 4000; i++) {
        char *path = memory_format("/E%d", i);
        const struct endpoint *expected = i < 2000 ? &config->endpoints[i] : NULL;
        assert_ptr_equal(config_endpoint(config, path + 1), expected);
        assert_route(route_find(config, path), expected ? expected->name : "");
        free(path);
    }
    config_release(config);
    buffer_release(&text);
}

static int verifications;

/* The linker sends the program's calls of verify here. */
/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
__typeof__(verify) __real_verify, __wrap_verify;

enum verdict __wrap_verify(const struct verifier *verifier, const struct request *request,
                           int64_t now_ms, const char **cause)
{
    verifications++;
    return __real_verify(verifier, request, now_ms, cause);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static void test_a_delivery_is_verified_once_for_all_its_destinations(void **state)
{
    (void)state;
    const struct config *config =
        load(DEFAULTS "[endpoint a]\nsender = token\nsecret = 0123456789abcdef0123\n"
                      "[endpoint b]\nfrom = a\n[endpoint c]\nfrom = a\n[endpoint d]\nfrom = a\n");
    struct route route = route_find(config, "/a");
    struct request request = {.body = slice_of("{}"),
                              .query = slice_of("token=0123456789abcdef0123")};
    struct admission admission;
    admit(&route, &request, 1, 0, &admission);
    assert_int_equal(admission.admitted_count, 3);
    assert_int_equal(verifications, 1);
    admission_release(&admission);
    config_release(config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_a_path_from_a_name_ignores_letter_case),
        cmocka_unit_test(test_each_of_many_endpoints_is_found),
        cmocka_unit_test(test_a_delivery_is_verified_once_for_all_its_destinations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
