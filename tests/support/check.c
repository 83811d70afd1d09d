#include "tests/support/check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kenyon/machine.h"

kn_error test_error;

void check_status(kn_status got, kn_status wanted, const char *words, const char *file, int line) {
    if (got == wanted && strstr(test_error.message, words))
        return;
    print_error("wanted '%s' with \"%s\", got '%s': %s\n", kn_status_name(wanted), words,
                kn_status_name(got), test_error.message);
    _fail(file, line);
}

/* --- Skips --- */

static bool has_skipped;

static bool is_required(const char *need) {
    const char *given = getenv("KENYON_REQUIRE");
    char list[256], *rest = list;
    bool is_listed = false;
    snprintf(list, sizeof list, "%s", given ? given : "");
    for (const char *word; (word = strsep(&rest, ", "));) {
        if (*word && strcmp(word, "gpu") && strcmp(word, "data") && strcmp(word, "peers") &&
            strcmp(word, "programs")) {
            fprintf(stderr, "KENYON_REQUIRE takes gpu, data, peers, programs, not '%s'\n", word);
            exit(EXIT_FAILURE);
        }
        is_listed |= strcmp(word, need) == 0;
    }
    return is_listed;
}

static void report_lack(const char *need, const char *why) {
    if (is_required(need)) {
        fprintf(stderr, "KENYON_REQUIRE lists %s, but: %s\n", need, why);
        exit(EXIT_FAILURE);
    }
    printf("skipped: %s\n", why);
}

static void skip_and_remember(void) {
    has_skipped = true;
    skip();
}

void skip_because(const char *why) {
    printf("skipped: %s\n", why);
    skip_and_remember();
}

bool has_gpu(void) {
    kn_machine machine;
    kn_machine_describe(&machine, sizeof machine);
    if (!machine.has_gpu)
        report_lack("gpu", machine.gpu);
    return machine.has_gpu;
}

void require_gpu(void) {
    if (!has_gpu())
        skip_and_remember();
}

const char *require_data(void) {
    const char *folder = getenv("KENYON_DATA");
    if (folder && *folder)
        return folder;
    report_lack("data", "KENYON_DATA is not set");
    skip_and_remember();
    return NULL;
}

const char *backend_of(void **state) {
    if (strcmp(*state, "cuda") == 0)
        require_gpu();
    return *state;
}

int run_test_group(const struct CMUnitTest *tests, size_t count, CMFixtureFunction set_up,
                   CMFixtureFunction tear_down) {
    const char *only = getenv("KENYON_TESTS_ONLY"), *except = getenv("KENYON_TESTS_EXCEPT");
    struct CMUnitTest chosen[count];
    size_t chosen_count = 0;
    for (const struct CMUnitTest *test = tests; test < tests + count; test++)
        if ((!only || strstr(test->name, only)) && !(except && strstr(test->name, except)))
            chosen[chosen_count++] = *test;
    if (chosen_count == 0) {
        fputs("no test is chosen\n", stderr);
        return EXIT_FAILURE;
    }
    if (only && strcmp(only, "gpu") == 0 && !has_gpu())
        return EXIT_SKIPPED; /* before the set-up, which may take long */
    if (_cmocka_run_group_tests("tests", chosen, chosen_count, set_up, tear_down) != 0)
        return EXIT_FAILURE;
    return has_skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}

/* --- Scratch files --- */

static char scratch_folder[256];

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *walk) {
    (void)entry, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    static char paths[8][512];
    static unsigned next;
    if (!*scratch_folder) {
        const char *base = getenv("TMPDIR");
        snprintf(scratch_folder, sizeof scratch_folder, "%s/kenyon-XXXXXX", base ? base : "/tmp");
        assert_non_null(mkdtemp(scratch_folder));
        atexit(remove_scratch);
    }
    char *path = paths[next++ % 8];
    snprintf(path, sizeof *paths, "%s/%s", scratch_folder, name);
    return path;
}
