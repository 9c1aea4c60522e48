#include "base/memory.h"
#include "os/cgroup.h"
#include "os/file.h"
#include <ftw.h>
#include <libgen.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

static char root[] = "/tmp/wr-cgroup-XXXXXX";

static void put(const char *name, const char *content)
{
    struct error err;
    char *path = memory_format("%s/%s", root, name), *copy = memory_copy_text(path);
    assert_int_equal(file_make_folder(dirname(copy), &err), 0);
    assert_int_equal(file_replace(path, slice_of(content), &err), 0);
    free(copy);
    free(path);
}

static void version_2_takes_the_lowest_limit_on_the_way_up(void **state)
{
    (void)state;
    put("system.slice/memory.max", "3000\n");
    put("system.slice/ours.service/memory.max", "max\n");
    put("system.slice/small.service/memory.max", "1000\n");
    assert_int_equal(cgroup_memory_limit_in("0::/system.slice/ours.service\n", root), 3000);
    assert_int_equal(cgroup_memory_limit_in("0::/system.slice/small.service\n", root), 1000);
    assert_int_equal(cgroup_memory_limit_in("0::/\n", root), INT64_MAX);
    assert_int_equal(cgroup_memory_limit_in("", root), INT64_MAX);
}

static void version_1_finds_a_container_s_group_at_the_root(void **state)
{
    (void)state;
    put("memory/memory.limit_in_bytes", "2000\n");
    assert_int_equal(cgroup_memory_limit_in("5:cpu:/x\n4:memory:/docker/abc\n0::/\n", root), 2000);
    assert_int_equal(cgroup_memory_limit_in("5:cpu:/docker/abc\n", root), INT64_MAX);
}

static int remove_one(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_lowest_limit_on_the_way_up),
        cmocka_unit_test(version_1_finds_a_container_s_group_at_the_root),
    };
    int failures = mkdtemp(root) ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    nftw(root, remove_one, 8, FTW_DEPTH);
    return failures;
}
