/* A real fault on the card: a kernel of ours reads an address that is not there. That ends the
 * process's use of CUDA and harms nothing else, so each case has a process of its own.
 * The argument is the number of cases, 1 to 3. Without it, the CPU's schedules act a fault. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "pipeline/core/pipeline.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"
#include "tests/support/streams.h"

enum { LEARNED = 96, IN_FLIGHT = 32, GPU_PATIENCE_SECONDS = 15 };

typedef struct user {
    const char *schedule, *output;
    uint32_t learn, live, batch;
} user;

/* One of the first three causes the fault, and all share the card with it. */
static const user users[] = {
    {"queue", "gpu", 1, 0, 32},    {"pipelined", "gpu", 1, 0, 32},    {"graph", "gpu", 1, 0, 32},
    {"lockstep", "gpu", 1, 0, 32}, {"queue-follow", "gpu", 1, 1, 32}, {"queue", "cpu", 1, 0, 32},
    {"queue", "gpu", 0, 0, 32},    {"queue", "gpu", 0, 0, 1},
};

static bool on_gpu;

typedef struct running {
    kn_model *model;
    kn_pipeline *pipeline;
    uint64_t hash;
    char checkpoint[512];
} running;

static void teach(kn_pipeline *pipeline, size_t first, size_t end, bool learns) {
    kn_answer answers[IN_FLIGHT];
    for (; first < end; first += IN_FLIGHT) {
        answer_drawn(pipeline, NULL, first, IN_FLIGHT, answers);
        for (size_t i = 0; learns && i < IN_FLIGHT; i++) {
            kn_reward reward = judged(answers[i]);
            assert_ok(kn_pipeline_reward(pipeline, &reward, 1, &test_error));
        }
    }
}

/* The model is old enough for whole windows. It learns on past its checkpoint. */
static void start(running *self, user how, size_t index) {
    kn_pipeline_settings settings =
        learning_settings(how.live, on_gpu ? "cuda" : "cpu", how.schedule, how.batch);
    if (!on_gpu && strcmp(how.schedule, "graph") == 0)
        settings.schedule = "lockstep";
    settings.learn = how.learn;
    settings.output = on_gpu ? how.output : "cpu";
    settings.lag = 64;
    settings.keep = 256;
    settings.trace = index == 0 ? 10000 : 0;
    self->model = small_model(KN_NET_LOCAL);
    self->model->sequence = 4 * KN_TICK;
    self->pipeline = open_pipeline(self->model, settings);
    teach(self->pipeline, 0, LEARNED, how.learn);
    assert_ok(kn_pipeline_sync(self->pipeline, &test_error));
    snprintf(self->checkpoint, sizeof self->checkpoint, "%s-%zu", scratch_path("model"), index);
    assert_ok(kn_model_save(self->model, self->checkpoint, &test_error));
    self->hash = kn_model_hash(self->model);
    teach(self->pipeline, LEARNED, LEARNED + IN_FLIGHT, how.learn);
}

/* The frame lies three terabytes past its buffer. */
static void cause_fault(kn_pipeline *pipeline) {
    kn_engine *engine = pipeline->backend.engine;
    kn_span astray = {.first = 0xF0000000u, .count = 1};
    kn_ticket ticket;
    kn_status status = engine->encode(engine, astray, 0, 0, &ticket, &test_error);
    if (status == KN_OK)
        status = engine->schedule->wait(engine->schedule, ticket, KN_NEVER, &test_error);
    assert_refused(status, KN_ERR_DEVICE, "the GPU failed");
}

static kn_status wait_in_vain(kn_schedule *schedule, kn_ticket ticket, uint64_t deadline,
                              kn_error *error) {
    (void)schedule, (void)ticket, (void)deadline;
    return KN_FAIL(error, KN_ERR_DEVICE, "the GPU failed, in play");
}

static kn_status read_a_frame(kn_pipeline *pipeline) {
    kn_buffer buffer;
    kn_answer answer;
    size_t count;
    kn_status status = kn_pipeline_acquire(pipeline, &buffer, KN_FOREVER, &test_error);
    if (status == KN_OK)
        status = kn_pipeline_submit(pipeline, 1, &test_error);
    return status == KN_OK ? kn_pipeline_poll(pipeline, &answer, 1, &count, KN_FOREVER, &test_error)
                           : status;
}

#define assert_repeats(call) (test_error = (kn_error){0}, assert_refused(call, KN_ERR_DEVICE, said))

static void assert_every_call_fails(kn_pipeline *pipeline, const char *said) {
    kn_buffer buffer;
    kn_answer answer;
    kn_costs costs;
    kn_reward reward = {0, KN_RIGHT, 0};
    size_t count;
    uint32_t class_index;
    uint8_t outcome;
    int descriptor;
    assert_repeats(kn_pipeline_acquire(pipeline, &buffer, KN_FOREVER, &test_error));
    assert_repeats(kn_pipeline_submit(pipeline, 1, &test_error));
    assert_repeats(kn_pipeline_submit_packed(pipeline, 1, &test_error));
    assert_repeats(kn_pipeline_poll(pipeline, &answer, 1, &count, KN_FOREVER, &test_error));
    assert_repeats(kn_pipeline_descriptor(pipeline, &descriptor, &test_error));
    assert_repeats(kn_pipeline_reward(pipeline, &reward, 1, &test_error));
    assert_repeats(kn_pipeline_offer(pipeline, &reward, 1, &outcome, &test_error));
    assert_repeats(kn_pipeline_class(pipeline, "new", &class_index, &test_error));
    assert_repeats(kn_pipeline_sync(pipeline, &test_error));
    assert_repeats(kn_pipeline_revert(pipeline, &test_error));
    assert_repeats(kn_pipeline_costs(pipeline, &costs, sizeof costs, &test_error));
    assert_repeats(kn_pipeline_write_trace(pipeline, scratch_path("trace"), &test_error));
}

/* "auto" passes the spoilt card over. */
static void assert_checkpoint_goes_on(const running *self) {
    kn_model *model;
    assert_int_equal(kn_model_hash(self->model), self->hash);
    assert_ok(kn_model_load(self->checkpoint, &model, &test_error));
    assert_int_equal(kn_model_hash(model), self->hash);
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(false, "auto", "auto", 32));
    teach(pipeline, LEARNED, LEARNED + IN_FLIGHT, true);
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    assert_int_not_equal(kn_model_hash(model), self->hash);
    kn_pipeline_close(pipeline);
    kn_model_free(model);
}

static void after_a_fault_every_call_fails_and_the_checkpoint_opens(void **state) {
    static running all[KN_COUNT(users)];
    for (size_t i = 0; i < KN_COUNT(users); i++)
        start(&all[i], users[i], i);
    if (on_gpu)
        cause_fault(all[*(size_t *)*state].pipeline);
    for (size_t i = 0; !on_gpu && i < KN_COUNT(users); i++)
        all[i].pipeline->backend.engine->schedule->wait = wait_in_vain;
    for (size_t i = 0; i < KN_COUNT(users); i++) {
        kn_status status = read_a_frame(all[i].pipeline);
        kn_error first = test_error;
        printf("%s: %s\n", users[i].schedule, first.message);
        assert_refused(status, KN_ERR_DEVICE, "the GPU failed");
        assert_every_call_fails(all[i].pipeline, first.message);
        kn_pipeline_close(all[i].pipeline);
        assert_checkpoint_goes_on(&all[i]);
        kn_model_free(all[i].model);
    }
}

static int run_case(size_t culprit) {
    if (on_gpu) {
        alarm(GPU_PATIENCE_SECONDS);
        if (!has_gpu())
            return EXIT_SKIPPED;
        printf("the fault is in a kernel of `%s`\n", users[culprit].schedule);
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(
        after_a_fault_every_call_fails_and_the_checkpoint_opens, &culprit)};
    return run_all_tests(tests, NULL, NULL);
}

int main(int count, char **arguments) {
    on_gpu = count > 1;
    size_t cases = on_gpu ? strtoul(arguments[1], NULL, 10) : 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t culprit = 0; culprit < KN_MIN(KN_MAX(cases, 1), 3); culprit++) {
        int status;
        pid_t child = fork();
        if (child == 0)
            return run_case(culprit);
        if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status)) {
            puts("the case hung or crashed");
            return 1;
        }
        if (WEXITSTATUS(status) != 0)
            return WEXITSTATUS(status);
    }
    return 0;
}
