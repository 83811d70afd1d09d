/* Limits, read from made-up trees of /proc and /sys. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cgroup.h"
#include "base/system.h"
#include "kenyon/pipeline.h"
#include "tests/support/check.h"

#define NONE UINT64_MAX
#define V1_NONE "9223372036854771712\n"
#define V2 "/sys/fs/cgroup"
#define CPU "/sys/fs/cgroup/cpu,cpuacct"
#define MEMORY "/sys/fs/cgroup/memory"
#define V2_MOUNT(top, point) "35 24 0:30 " top " " point " rw shared:9 - cgroup2 cgroup2 rw\n"
#define V1_MOUNTS(top)                                                                             \
    "36 27 0:32 / /sys/fs/cgroup rw - tmpfs tmpfs rw,mode=755\n"                                   \
    "37 36 0:33 " top " /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"                      \
    "38 36 0:34 " top " " CPU " rw master:3 - cgroup cgroup rw,cpu,cpuacct\n"                      \
    "39 36 0:35 " top " " MEMORY " rw - cgroup cgroup rw,memory\n"

static char root[256];

static void put(const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void start_tree(const char *groups, const char *mounts) {
    static int trees;
    snprintf(root, sizeof root, "%s%d", scratch_path("tree"), trees++);
    put("/proc/self/cgroup", groups);
    put("/proc/self/mountinfo", mounts);
}

#define assert_limits(cores, bytes)                                                                \
    do {                                                                                           \
        assert_int_equal(kn_cgroup_cores(root), cores);                                            \
        assert_int_equal(kn_cgroup_memory(root), bytes);                                           \
    } while (0)

static void the_least_of_a_group_and_its_ancestors_holds(void **state) {
    (void)state;
    start_tree("0::/a.slice/b.slice/c:1.service\n", V2_MOUNT("/", V2));
    put(V2 "/a.slice/b.slice/c:1.service/cpu.max", "max 100000\n");
    put(V2 "/a.slice/b.slice/c:1.service/memory.max", "max\n");
    put(V2 "/a.slice/other/cpu.max", "100000 100000\n");
    put(V2 "/a.slice/other/memory.max", "1\n");
    assert_limits(NONE, NONE);
    put(V2 "/a.slice/b.slice/c:1.service/cpu.max", "800000 100000\n");
    put(V2 "/a.slice/b.slice/c:1.service/memory.max", "8000000000\n");
    assert_limits(8, 8000000000);
    put(V2 "/a.slice/cpu.max", "150000 50000\n");
    put(V2 "/a.slice/memory.max", "5000\n");
    put(V2 "/a.slice/b.slice/cpu.max", "400000 100000\n");
    put(V2 "/a.slice/b.slice/memory.max", "6000\n");
    assert_limits(3, 5000);
    put(V2 "/a.slice/b.slice/memory.high", "4000\n");
    assert_limits(3, 4000);
}

static void a_container_with_a_namespace_has_its_limits_at_the_top(void **state) {
    (void)state;
    start_tree("0::/\n", V2_MOUNT("/", V2));
    put(V2 "/memory.max", "7000\n");
    put(V2 "/cpu.max", "150000 100000\n");
    assert_limits(2, 7000);
    put(V2 "/cpu.max", "1000 100000\n");
    assert_limits(1, 7000);
}

static void a_container_without_one_has_a_part_of_the_tree_mounted(void **state) {
    (void)state;
    start_tree("0::/box\\x2d1/job\n", V2_MOUNT("/box\\134x2d1", "/my\\040groups"));
    put("/my groups/cpu.max", "200000 100000\n");
    put("/my groups/job/memory.max", "3000\n");
    put("/cpu.max", "100000 100000\n");
    assert_limits(2, 3000);
}

static void version_1_is_read_beside_version_2(void **state) {
    (void)state;
    start_tree("5:cpuset:/\n4:memory:/m/n\n2:cpu,cpuacct:/a/b\n1:name=systemd:/s\n0::/s\n",
               V1_MOUNTS("/") V2_MOUNT("/", V2 "/unified"));
    put(CPU "/a/b/cpu.cfs_quota_us", "-1\n");
    put(CPU "/a/b/cpu.cfs_period_us", "100000\n");
    assert_limits(NONE, NONE);
    put(CPU "/a/cpu.cfs_quota_us", "1000000\n");
    put(CPU "/a/cpu.cfs_period_us", "250000\n");
    put(MEMORY "/m/n/memory.limit_in_bytes", V1_NONE);
    put(MEMORY "/m/memory.limit_in_bytes", "9000\n");
    assert_limits(4, 9000);
}

static void version_1_tells_a_container_the_memory_limit_above_it(void **state) {
    (void)state;
    start_tree("4:memory:/pod/box\n2:cpu,cpuacct:/pod/box\n", V1_MOUNTS("/pod/box"));
    put(CPU "/cpu.cfs_quota_us", "250000\n");
    put(CPU "/cpu.cfs_period_us", "100000\n");
    put(MEMORY "/memory.limit_in_bytes", V1_NONE);
    put(MEMORY "/memory.stat",
        "cache 1\nhierarchical_memory_limit 2000\nhierarchical_memsw_limit 4000\n");
    assert_limits(3, 2000);
}

static void another_containers_mount_is_ignored(void **state) {
    (void)state;
    start_tree("0::/box10\n", V2_MOUNT("/", V2) V2_MOUNT("/box1", "/boxes/1"));
    put("/boxes/1/cpu.max", "100000 100000\n");
    put("/boxes/10/memory.max", "1\n");
    assert_limits(NONE, NONE);
}

static void a_group_out_of_sight_has_the_limits_of_the_mount(void **state) {
    (void)state;
    const char *const cases[][2] = {{"0::/\n", V2_MOUNT("/../..", V2)},
                                    {"0::/../other\n", V2_MOUNT("/", V2)}};
    for (size_t i = 0; i < 2; i++) {
        start_tree(cases[i][0], cases[i][1]);
        put(V2 "/memory.max", "6000\n");
        put("/sys/fs/other/memory.max", "1\n");
        assert_limits(NONE, 6000);
    }
}

static void missing_or_damaged_files_set_no_limit(void **state) {
    (void)state;
    snprintf(root, sizeof root, "%s", scratch_path("nothing"));
    assert_limits(NONE, NONE);
    start_tree("\nx\n1:\n0::/\n", "\n - \n1 2 - cgroup2\n1 2 3 / /\\04\n" V2_MOUNT("/", V2));
    const char *const quotas[] = {"", "100000", "100000 0", "0 100000", "-5 100000"};
    for (size_t i = 0; i < sizeof quotas / sizeof *quotas; i++) {
        put(V2 "/cpu.max", quotas[i]);
        assert_limits(NONE, NONE);
    }
    put(V2 "/cpu.max", "100000 100000");
    assert_limits(1, NONE);
}

static void omp_num_threads_wins_over_the_cores(void **state) {
    (void)state;
    const uint32_t cores = kn_cores() < KN_MAX_THREADS ? kn_cores() : KN_MAX_THREADS;
    const struct {
        const char *text;
        uint32_t threads;
    } cases[] = {{"1", 1},       {" 200,2", 200}, {"99999", KN_MAX_THREADS},
                 {"", cores},    {"0", cores},    {"-1", cores},
                 {"many", cores}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        setenv("OMP_NUM_THREADS", cases[i].text, 1);
        assert_int_equal(kn_default_threads(), cases[i].threads);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_of_a_group_and_its_ancestors_holds),
        cmocka_unit_test(a_container_with_a_namespace_has_its_limits_at_the_top),
        cmocka_unit_test(a_container_without_one_has_a_part_of_the_tree_mounted),
        cmocka_unit_test(version_1_is_read_beside_version_2),
        cmocka_unit_test(version_1_tells_a_container_the_memory_limit_above_it),
        cmocka_unit_test(another_containers_mount_is_ignored),
        cmocka_unit_test(a_group_out_of_sight_has_the_limits_of_the_mount),
        cmocka_unit_test(missing_or_damaged_files_set_no_limit),
        cmocka_unit_test(omp_num_threads_wins_over_the_cores),
    };
    return run_all_tests(tests, NULL, NULL);
}
