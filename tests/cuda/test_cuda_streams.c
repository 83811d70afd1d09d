/* The GPU at full size, held to the CPU's kernels, and sharing the card. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "stages/model.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"

enum { FRAMES = 24000 };

#define EARLY "early-cells=1024 early-lead=2"

typedef struct trained {
    kn_model *model;
    rig_stream stream;
    kn_answer answers[FRAMES];
} trained;

/* By kn_net. `edge` has early cells, which are sure of most of the stream. */
static trained networks[3];

static int train_on_the_cpu(void **state) {
    (void)state;
    for (kn_net net = KN_NET_LOCAL; net <= KN_NET_EDGE; net++) {
        trained *one = &networks[net];
        kn_network network = rig_network(net, net == KN_NET_EDGE ? EARLY : "");
        kn_pipeline_settings settings = rig_settings("cpu", "auto", KN_MODEL_LAG);
        one->model = rig_model(&network, 10);
        one->stream = rig_stream_make(&network, FRAMES);
        rig_play(one->model, &settings, &one->stream, 0, net == KN_NET_PAPER ? 2000 : FRAMES,
                 one->answers);
        settings.learn = 0;
        rig_play(one->model, &settings, &one->stream, 0, FRAMES, one->answers);
    }
    return 0;
}

static void read_as_the_cpu(const trained *one, const char *schedule, uint32_t batch,
                            size_t frames) {
    kn_answer *answers = calloc(frames, sizeof *answers);
    kn_pipeline_settings settings = rig_settings("cuda", schedule, 0);
    settings.learn = 0;
    settings.batch = batch;
    rig_play(one->model, &settings, &one->stream, 0, frames, answers);
    rig_assert_same_answers(answers, one->answers, frames);
    free(answers);
}

static void every_schedule_reads_large_batches_and_single_frames(void **state) {
    (void)state;
    static const char *const schedules[] = {"lockstep", "graph", "pipelined", "queue",
                                            "queue-follow"};
    for (size_t i = 0; i < 3 * KN_COUNT(schedules); i++) {
        read_as_the_cpu(&networks[i % 3], schedules[i / 3], 5001, FRAMES);
        read_as_the_cpu(&networks[i % 3], schedules[i / 3], 1, 300);
    }
}

static void learning_at_full_size_gives_the_cpus_model(void **state) {
    (void)state;
    static kn_answer answers[FRAMES];
    for (kn_net net = KN_NET_LOCAL; net <= KN_NET_EDGE; net += KN_NET_EDGE) {
        kn_network network = rig_network(net, net == KN_NET_EDGE ? EARLY : "");
        kn_model *model = rig_model(&network, 10);
        kn_pipeline_settings settings = rig_settings("cuda", "queue", KN_MODEL_LAG);
        rig_play(model, &settings, &networks[net].stream, 0, FRAMES, answers);
        assert_int_equal(kn_model_hash(model), kn_model_hash(networks[net].model));
        kn_model_free(model);
    }
}

static kn_answer read_first_frame(kn_pipeline *pipeline, const rig_stream *stream) {
    kn_buffer buffer;
    kn_answer answer;
    size_t count;
    assert_ok(kn_pipeline_acquire(pipeline, &buffer, 0, &test_error));
    memcpy(buffer.frames, stream->frames, stream->pixels);
    assert_ok(kn_pipeline_submit(pipeline, 1, &test_error));
    assert_ok(kn_pipeline_poll(pipeline, &answer, 1, &count, KN_FOREVER, &test_error));
    return answer;
}

static void a_resident_reader_takes_up_new_weights(void **state) {
    (void)state;
    const trained *one = &networks[KN_NET_LOCAL];
    kn_network network = rig_network(KN_NET_LOCAL, "");
    kn_model *model = rig_model(&network, 10);
    kn_pipeline_settings settings = rig_settings("cuda", "queue", 0);
    settings.learn = 0;
    settings.batch = 1;
    kn_pipeline *pipeline;
    setenv("KENYON_CUDA_TUNING", "idle_us=200000,residence_us=900000", 1);
    assert_ok(kn_pipeline_open(model, &settings, &pipeline, &test_error));
    unsetenv("KENYON_CUDA_TUNING");
    assert_true(read_first_frame(pipeline, &one->stream).confidence == 0);
    size_t count = kn_weight_count(&model->plan, 10);
    memcpy(model->weights, one->model->weights, count * sizeof *model->weights);
    memcpy(model->average, one->model->average, count * sizeof *model->average);
    model->sequence = one->model->sequence;
    assert_ok(kn_pipeline_revert(pipeline, &test_error));
    kn_answer answer = read_first_frame(pipeline, &one->stream);
    rig_assert_same_answers(&answer, one->answers, 1);
    kn_pipeline_close(pipeline);
    kn_model_free(model);
}

typedef struct neighbour {
    kn_pipeline *pipeline;
    kn_error error;
    size_t answered, wrong;
} neighbour;

/* Reads one frame over and over, until the pipeline is finished. */
static void *keep_busy(void *argument) {
    neighbour *self = argument;
    const trained *one = &networks[KN_NET_PAPER];
    kn_buffer buffer;
    kn_answer answer;
    for (size_t count;
         kn_pipeline_acquire(self->pipeline, &buffer, KN_FOREVER, &self->error) == KN_OK;
         self->answered++) {
        memcpy(buffer.frames, one->stream.frames, one->stream.pixels);
        if (kn_pipeline_submit(self->pipeline, 1, NULL) != KN_OK ||
            kn_pipeline_poll(self->pipeline, &answer, 1, &count, KN_FOREVER, &self->error) != KN_OK)
            break;
        self->wrong += answer.confidence != one->answers[0].confidence;
    }
    return NULL;
}

/* Opening and closing a pipeline allocates, frees, loads and launches, as any host program may. */
static void others_get_the_card_while_a_persistent_kernel_is_busy(void **state) {
    (void)state;
    for (uint32_t batch = 1; batch <= 2; batch++) {
        neighbour busy = {0};
        kn_pipeline_settings settings = rig_settings("cuda", "queue", 0);
        settings.learn = 0;
        settings.batch = batch;
        assert_ok(
            kn_pipeline_open(networks[KN_NET_PAPER].model, &settings, &busy.pipeline, &test_error));
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, keep_busy, &busy), 0);
        read_as_the_cpu(&networks[KN_NET_LOCAL], batch == 1 ? "queue" : "pipelined", 3000, 6000);
        kn_pipeline_finish(busy.pipeline);
        pthread_join(thread, NULL);
        assert_string_equal(busy.error.message, "");
        assert_true(busy.answered > 0);
        assert_int_equal(busy.wrong, 0);
        kn_pipeline_close(busy.pipeline);
    }
}

int main(void) {
    if (!has_gpu())
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_schedule_reads_large_batches_and_single_frames),
        cmocka_unit_test(learning_at_full_size_gives_the_cpus_model),
        cmocka_unit_test(a_resident_reader_takes_up_new_weights),
        cmocka_unit_test(others_get_the_card_while_a_persistent_kernel_is_busy),
    };
    return run_all_tests(tests, train_on_the_cpu, NULL);
}
