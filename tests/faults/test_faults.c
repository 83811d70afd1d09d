/* Each allocation, thread start, write and open of a job fails in turn. The job must give an error
 * that names the cause, or else its usual result; it leaves the old model, no stray file, and no
 * descriptor. Memory and threads that leak are for the sanitizers to find. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/text.h"
#include "tests/faults/inject.h"
#include "tests/faults/jobs.h"
#include "tests/support/check.h"
#include "tests/support/idx.h"

enum { PATIENCE_SECONDS = 40 };

typedef struct job_case {
    const char *name;
    job *run;
    const char *schedule;
    unsigned kinds; /* a bit for each kind of call that it must be seen to make */
} job_case;

#define SAVES (1u << NO_MEMORY | 1u << NO_DESCRIPTOR | 1u << FULL_DISK)
#define ALL (SAVES | 1u << NO_THREAD | 1u << CLOSED_PIPE)

static const job_case cases[] = {
    {"creating_a_local_model", job_create, "queue", SAVES},
    {"creating_a_paper_model", job_create, NULL, SAVES},
    {"learning", job_learn, "queue", ALL},
    {"learning_live", job_learn_live, "pipelined", SAVES | 1u << NO_THREAD},
    {"learning_over_zmq", job_learn_over_zmq, "lockstep", ALL},
    {"reading_a_recording", job_read, NULL, 1u << NO_MEMORY | 1u << NO_THREAD},
    {"replaying", job_replay, "lockstep", SAVES},
};

static const char *const causes[FAULT_KINDS] = {[NO_MEMORY] = "memory",
                                                [NO_THREAD] = "cannot start a thread",
                                                [FULL_DISK] = "No space left",
                                                [CLOSED_PIPE] = "Broken pipe",
                                                [NO_DESCRIPTOR] = "Too many open files"};

typedef struct content {
    size_t size;
    uint8_t bytes[1 << 18];
} content;

typedef struct outcome {
    kn_status status;
    kn_error error;
    bool was_struck;
    uint64_t digest;
    content model;
} outcome;

static job_files files;
static content old_model;
static char folder[512], trying[200];

static void read_model(content *into) {
    FILE *file = fopen(files.model, "rb");
    assert_non_null(file);
    into->size = fread(into->bytes, 1, sizeof into->bytes, file);
    assert_true(feof(file));
    fclose(file);
}

static void restore_model(void) {
    FILE *file = fopen(files.model, "wb");
    assert_non_null(file);
    fwrite(old_model.bytes, 1, old_model.size, file);
    assert_int_equal(fclose(file), 0);
}

static bool is_same(const content *one, const content *other) {
    return one->size == other->size && memcmp(one->bytes, other->bytes, one->size) == 0;
}

static size_t count_entries(const char *path) {
    size_t count = 0;
    DIR *listing = opendir(path);
    assert_non_null(listing);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

/* All that a job writes fits into the pipe. */
static void attempt(const job_case *which, fault_kind kind, long number, bool lasts, outcome *got) {
    int ends[2];
    job_files used = files;
    assert_int_equal(pipe(ends), 0);
    if (kind == CLOSED_PIPE)
        snprintf(used.output[0], sizeof used.output[0], "/dev/fd/%d", ends[1]);
    job_state state = {.files = &used, .schedule = which->schedule};
    restore_model();
    alarm(PATIENCE_SECONDS);
    fault_arm(kind, number, lasts);
    got->status = which->run(&state);
    job_release(&state);
    got->was_struck = fault_disarm();
    alarm(0);
    close(ends[0]);
    close(ends[1]);
    got->error = state.error;
    got->digest = state.digest;
    read_model(&got->model);
}

static const char *find_flaw(const outcome *got, const outcome *usual, fault_kind kind) {
    if (got->status == KN_OK && got->was_struck && (kind == FULL_DISK || kind == CLOSED_PIPE))
        return "a failed write went unreported";
    if (got->status == KN_OK)
        return got->digest == usual->digest && is_same(&got->model, &usual->model)
                   ? NULL
                   : "there was no error, and another result";
    if (!got->was_struck || got->status <= KN_ENDED || got->error.status != got->status)
        return "the status is wrong";
    if (!strstr(got->error.message, causes[kind]))
        return "the error does not name the cause";
    return is_same(&got->model, &old_model) ? NULL : "the old model is lost";
}

/* Gives the number of calls that failed. A fault that lasts is tried ever more sparsely. */
static long sweep(const job_case *which, fault_kind kind, bool lasts, const outcome *usual,
                  int *flaws) {
    static outcome got;
    for (long number = 1;; number += lasts ? 1 + number / 50 : 1) {
        snprintf(trying, sizeof trying, "%s %ld%s", fault_names[kind], number,
                 lasts ? " and on" : "");
        size_t descriptors = count_entries("/proc/self/fd"), models = count_entries(folder);
        attempt(which, kind, number, lasts, &got);
        const char *flaw = count_entries("/proc/self/fd") != descriptors ? "a descriptor leaked"
                           : count_entries(folder) != models ? "a file was left by the model"
                                                             : find_flaw(&got, usual, kind);
        if (flaw)
            print_error("%s: %s (%s)\n", trying, flaw, got.error.message);
        *flaws += flaw != NULL;
        if (!got.was_struck)
            return number - 1;
    }
}

static void every_failure_is_an_error_that_loses_nothing(void **state) {
    static outcome usual;
    const job_case *which = *state;
    int flaws = 0;
    attempt(which, NO_FAULT, 1, false, &usual);
    test_error = usual.error;
    assert_ok(usual.status);
    for (fault_kind kind = NO_MEMORY; kind < FAULT_KINDS; kind++) {
        long calls = sweep(which, kind, false, &usual, &flaws);
        if (kind == NO_MEMORY || kind == FULL_DISK)
            sweep(which, kind, true, &usual, &flaws);
        print_message("%s: %ld\n", fault_names[kind], calls);
        assert_true(calls > 0 || !(which->kinds >> kind & 1));
    }
    assert_int_equal(flaws, 0);
}

/* SIGPIPE would end this program. */
static void a_trace_to_a_closed_pipe_is_an_error(void **state) {
    (void)state;
    int ends[2];
    job_files used = files;
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    snprintf(used.output[1], sizeof used.output[1], "/dev/fd/%d", ends[1]);
    job_state learner = {.files = &used, .schedule = "queue"};
    restore_model();
    kn_status status = job_learn(&learner);
    test_error = learner.error;
    job_release(&learner);
    close(ends[1]);
    assert_refused(status, KN_ERR_SYSTEM, "cannot write the trace: Broken pipe");
}

static void prepare_with(job *run) {
    job_state state = {.files = &files, .schedule = "queue"};
    kn_status status = run(&state);
    test_error = state.error;
    job_release(&state);
    assert_ok(status);
}

static int make_files(void **state) {
    (void)state;
    KN_SET_TEXT(folder, scratch_path("models"));
    assert_int_equal(mkdir(folder, 0700), 0);
    KN_SET_TEXT(files.model, scratch_path("models/model"));
    KN_SET_TEXT(files.frames, idx_carry(idx_images(0, JOB_FRAMES), IDX_GZIP));
    KN_SET_TEXT(files.labels, idx_carry(idx_labels(JOB_FRAMES, 1), IDX_PLAIN));
    KN_SET_TEXT(files.recording, scratch_path("recording"));
    KN_SET_TEXT(files.output[0], scratch_path("output"));
    KN_SET_TEXT(files.output[1], scratch_path("trace"));
    prepare_with(job_create);
    read_model(&old_model);
    prepare_with(job_learn);
    return rename(files.output[0], files.recording);
}

static void report_hang(int signal_number) {
    (void)signal_number;
    _exit(write(STDERR_FILENO, trying, strlen(trying)) > 0 && write(STDERR_FILENO, " hung\n", 6) > 0
              ? 1
              : 2);
}

int main(int count, char **arguments) {
    struct CMUnitTest tests[KN_COUNT(cases) + 1] = {
        cmocka_unit_test(a_trace_to_a_closed_pipe_is_an_error)};
    for (size_t i = 0; i < KN_COUNT(cases); i++)
        tests[i + 1] =
            (struct CMUnitTest){.name = cases[i].name,
                                .test_func = every_failure_is_an_error_that_loses_nothing,
                                .initial_state = (void *)&cases[i]};
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    signal(SIGALRM, report_hang);
    signal(SIGPIPE, SIG_DFL);
    return run_all_tests(tests, make_files, idx_release);
}
