/* Seeded stress of the whole pipeline: docs/internals/testing.md. Arguments are NAME=NUMBER:
 *   gpu=1      on the card; skipped without one
 *   seed       of everything but the timing
 *   cycles     short rounds, each a pipeline opened, stopped at some moment, and closed
 *   frames     in long rounds
 *   seconds    a cap for each of those two parts; one that is cut short says so, and fails
 *   patience   seconds after which a round counts as hung */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/system.h"
#include "tests/stress/round.h"
#include "tests/support/check.h"

enum { LONG_ROUNDS = 14, MOST_FAILURES = 5 };

static struct {
    uint64_t gpu, seed, cycles, frames, seconds, patience;
} knobs = {.seed = 1, .cycles = 150, .frames = 28000, .seconds = 86400, .patience = 300};

static subject subjects[SUBJECTS];
static char playing[600];

typedef struct tally {
    uint64_t began, deadline, reported_at;
    uint64_t rounds, frames, failures;
} tally;

static void report_hang(int signal_number) {
    (void)signal_number;
    bool is_told = write(STDOUT_FILENO, "HUNG: ", 6) > 0 &&
                   write(STDOUT_FILENO, playing, strlen(playing)) > 0 &&
                   write(STDOUT_FILENO, "\n", 1) > 0;
    _exit(is_told ? 1 : 2);
}

static tally start_tally(void) {
    uint64_t now = kn_now();
    return (tally){.began = now, .deadline = now + knobs.seconds * KN_SECOND, .reported_at = now};
}

static bool may_go_on(const tally *so_far) {
    return kn_now() < so_far->deadline && so_far->failures < MOST_FAILURES;
}

static void report(tally *so_far) {
    so_far->reported_at = kn_now();
    printf("%6.1f s: %" PRIu64 " rounds, %" PRIu64 " frames checked, %" PRIu64 " rounds failed\n",
           (double)(so_far->reported_at - so_far->began) / KN_SECOND, so_far->rounds,
           so_far->frames, so_far->failures);
}

static void play(round_plan plan, tally *so_far) {
    kn_error error;
    describe_round(&plan, playing, sizeof playing);
    alarm((unsigned)knobs.patience);
    if (play_round(&plan, &so_far->frames, &error) != KN_OK) {
        printf("round %" PRIu64 " FAILED: %s\n    %s\n", so_far->rounds, error.message, playing);
        so_far->failures++;
        subject_restart(plan.subject);
    }
    alarm(0);
    so_far->rounds++;
    if (kn_now() - so_far->reported_at > 2 * KN_SECOND)
        report(so_far);
}

static void conclude(tally *so_far, bool is_whole) {
    report(so_far);
    assert_int_equal(so_far->failures, 0);
    if (!is_whole)
        fail_msg("nothing was wrong, but the time ran out");
}

static void long_streams_get_each_answer_once_and_in_order(void **state) {
    (void)state;
    tally so_far = start_tally();
    uint64_t share = (knobs.frames + LONG_ROUNDS - 1) / LONG_ROUNDS;
    for (uint32_t turn = 0; share && turn < LONG_ROUNDS && may_go_on(&so_far); turn++) {
        round_plan plan =
            plan_long_round(subjects, knobs.gpu, kn_key(knobs.seed, 0, turn), turn, share);
        plan.deadline = so_far.deadline;
        play(plan, &so_far);
    }
    conclude(&so_far, so_far.frames >= knobs.frames);
}

static void pipelines_stopped_at_any_moment_lose_nothing(void **state) {
    (void)state;
    tally so_far = start_tally();
    while (so_far.rounds < knobs.cycles && may_go_on(&so_far))
        play(plan_short_round(subjects, knobs.gpu, kn_key(knobs.seed, 1, so_far.rounds)), &so_far);
    bool is_whole = so_far.rounds == knobs.cycles;
    for (size_t i = 0; i < SUBJECTS; i++)
        play(plan_last_round(&subjects[i], knobs.gpu, knobs.seed + i), &so_far);
    conclude(&so_far, is_whole);
}

static int make_subjects(void **state) {
    (void)state;
    for (size_t i = 0; i < SUBJECTS; i++)
        subject_make(&subjects[i], i);
    return 0;
}

static int free_subjects(void **state) {
    (void)state;
    for (size_t i = 0; i < SUBJECTS; i++)
        subject_free(&subjects[i]);
    return 0;
}

static bool set_knob(const char *argument) {
    const struct {
        const char *name;
        uint64_t *value;
    } list[] = {{"gpu=", &knobs.gpu},         {"seed=", &knobs.seed},
                {"cycles=", &knobs.cycles},   {"frames=", &knobs.frames},
                {"seconds=", &knobs.seconds}, {"patience=", &knobs.patience}};
    for (size_t i = 0; i < KN_COUNT(list); i++) {
        size_t length = strlen(list[i].name);
        if (strncmp(argument, list[i].name, length) != 0)
            continue;
        char *end;
        *list[i].value = strtoull(argument + length, &end, 10);
        return end > argument + length && !*end;
    }
    return false;
}

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++)
        if (!set_knob(arguments[i])) {
            fprintf(stderr, "'%s' is not NAME=NUMBER with a known name\n", arguments[i]);
            return 2;
        }
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (knobs.gpu && !has_gpu())
        return EXIT_SKIPPED;
    signal(SIGALRM, report_hang);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_streams_get_each_answer_once_and_in_order),
        cmocka_unit_test(pipelines_stopped_at_any_moment_lose_nothing),
    };
    return run_all_tests(tests, make_subjects, free_subjects);
}
