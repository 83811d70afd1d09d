/* Several writers of one model file. flock tells open files apart, so one process can play all. */
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stages/model.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"

enum { RACERS = 4, ROUNDS = 25 };

static kn_model *first, *second;

static kn_model *load(const char *path) {
    kn_model *model;
    assert_ok(kn_model_load(path, &model, &test_error));
    return model;
}

static uint64_t sequence_in(const char *path) {
    kn_model *model = load(path);
    uint64_t sequence = model->sequence;
    kn_model_free(model);
    return sequence;
}

/* The sequence stands for what has been learned. */
static kn_status save_at(kn_model *model, uint64_t sequence, const char *path) {
    model->sequence = sequence;
    return kn_model_save(model, path, &test_error);
}

static size_t count_files(const char *pattern) {
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static const char *rescued(void) {
    return strrchr(test_error.message, ' ') + 1;
}

static int load_twice(void **state) {
    (void)state;
    static char folder[] = "a";
    kn_network network = rig_network(KN_NET_LOCAL, "cells=4");
    kn_model *model = rig_model(&network, 3);
    folder[0]++;
    assert_true(mkdir(scratch_path(folder), 0700) == 0 && chdir(scratch_path(folder)) == 0);
    assert_int_equal(symlink("model", "link"), 0);
    assert_ok(save_at(model, 0, "model"));
    kn_model_free(model);
    first = load("model");
    second = load("link");
    return 0;
}

static int free_both(void **state) {
    (void)state;
    kn_model_free(first);
    kn_model_free(second);
    return (int)count_files(".kenyon-*");
}

static void the_later_save_is_refused_and_kept_beside(void **state) {
    (void)state;
    assert_ok(save_at(first, 1, "model"));
    assert_ok(save_at(second, 2, "copy"));
    assert_refused(save_at(second, 2, "./model"), KN_ERR_CONFLICT, "another writer has saved");
    assert_refused(save_at(second, 3, "link"), KN_ERR_CONFLICT, "saved as model.rescued-");
    assert_int_equal(sequence_in(rescued()), 3);
    assert_int_equal(count_files("model.rescued-*"), 1);
    assert_int_equal(sequence_in("model"), 1);
    assert_refused(kn_model_claim(second, "model", &test_error), KN_ERR_CONFLICT, "has saved");
    assert_ok(save_at(first, 4, "link"));
    assert_ok(save_at(first, 5, "model"));
    assert_int_equal(unlink("model"), 0);
    assert_ok(save_at(second, 6, "model"));
}

static void a_link_that_is_turned_costs_nothing(void **state) {
    (void)state;
    assert_ok(save_at(first, 1, "newer"));
    assert_true(unlink("link") == 0 && symlink("newer", "link") == 0);
    assert_refused(save_at(second, 2, "link"), KN_ERR_CONFLICT, "another writer has saved");
    assert_int_equal(sequence_in("newer"), 1);
}

static void a_claim_keeps_writers_out_and_lets_readers_in(void **state) {
    (void)state;
    assert_ok(kn_model_claim(first, "model", &test_error));
    assert_ok(kn_model_claim(first, "link", &test_error));
    assert_refused(kn_model_claim(second, "link", &test_error), KN_ERR_CONFLICT, "in use");
    assert_refused(save_at(second, 2, "link"), KN_ERR_CONFLICT, "in use");
    assert_int_equal(sequence_in(rescued()), 2);
    assert_ok(save_at(first, 1, "model"));
    assert_int_equal(sequence_in("model"), 1);
    assert_ok(kn_model_claim(first, "new", &test_error));
    assert_refused(kn_model_claim(second, "new", &test_error), KN_ERR_CONFLICT, "in use");
    assert_int_equal(count_files(".kenyon-*"), 1);
}

static void a_forked_child_leaves_the_claim_to_its_parent(void **state) {
    (void)state;
    assert_ok(kn_model_claim(first, "model", &test_error));
    pid_t child = fork();
    if (child == 0) {
        kn_model_free(first);
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_refused(kn_model_claim(second, "model", &test_error), KN_ERR_CONFLICT, "in use");
}

static _Noreturn void count_up(void) {
    int saved = 0;
    for (kn_model *model; saved < ROUNDS && kn_model_load("model", &model, NULL) == KN_OK;) {
        kn_status status = save_at(model, model->sequence + 1, "model");
        if (status == KN_ERR_CONFLICT)
            unlink(rescued());
        else if (status != KN_OK)
            break;
        saved += status == KN_OK;
        kn_model_free(model);
    }
    _exit(saved != ROUNDS);
}

static void no_save_that_succeeds_is_lost_in_a_race(void **state) {
    (void)state;
    for (int i = 0; i < RACERS; i++)
        if (fork() == 0)
            count_up();
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    assert_int_equal(sequence_in("model"), RACERS * ROUNDS);
}

#define WITH_TWO(test) cmocka_unit_test_setup_teardown(test, load_twice, free_both)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_TWO(the_later_save_is_refused_and_kept_beside),
        WITH_TWO(a_link_that_is_turned_costs_nothing),
        WITH_TWO(a_claim_keeps_writers_out_and_lets_readers_in),
        WITH_TWO(a_forked_child_leaves_the_claim_to_its_parent),
        WITH_TWO(no_save_that_succeeds_is_lost_in_a_race),
    };
    return run_all_tests(tests, NULL, NULL);
}
