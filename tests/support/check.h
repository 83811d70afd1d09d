/* cmocka with the headers that it needs, and assertions on a kn_status. */
#ifndef KN_TESTS_CHECK_H
#define KN_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kenyon/status.h"

#define EXIT_SKIPPED 77

/* Pass this to the call under test. */
extern kn_error test_error;

#define assert_ok(call) check_status(call, KN_OK, "", __FILE__, __LINE__)
#define assert_refused(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

void check_status(kn_status got, kn_status wanted, const char *words, const char *file, int line);

/* Says why if there is none. The program fails here if KENYON_REQUIRE lists `gpu`. */
bool has_gpu(void);

/* These two skip the test if the machine lacks it, or fail as has_gpu does. */
void require_gpu(void);
const char *require_data(void);

/* In place of cmocka's skip, which a program's exit status does not show. */
void skip_because(const char *why);

/* In place of cmocka_run_group_tests. It gives EXIT_SKIPPED if a test skipped and none failed.
 * KENYON_TESTS_ONLY or KENYON_TESTS_EXCEPT chooses tests by a part of their names, so that ctest
 * can report those that may skip apart from the rest. */
#define run_all_tests(tests, set_up, tear_down)                                                    \
    run_test_group(tests, sizeof(tests) / sizeof *(tests), set_up, tear_down)
int run_test_group(const struct CMUnitTest *tests, size_t count, CMFixtureFunction set_up,
                   CMFixtureFunction tear_down);

/* Two tests, for which backend_of(state) is "cpu" and "cuda". */
#define ON_BACKEND(test, place, backend)                                                           \
    { .name = #test place, .test_func = test, .initial_state = backend }
#define ON_CPU_AND_GPU(test) ON_BACKEND(test, "_on_cpu", "cpu"), ON_BACKEND(test, "_on_gpu", "cuda")
const char *backend_of(void **state);

/* A path in a folder that is removed at exit. The text lasts for the next seven calls. */
const char *scratch_path(const char *name);

#endif
