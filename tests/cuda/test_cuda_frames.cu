// Frames that lie on the card get the answers that they get from the host.
#include "cuda/card.cuh"

#include <vector>

extern "C" {
#include "tests/support/check.h"
#include "tests/support/rig.h"
}

namespace {

constexpr size_t frame_count = 3000;

struct lesson {
    kn_network network = rig_network(KN_NET_EDGE, "cells=2048 early-cells=512 early-lead=1");
    rig_stream stream = rig_stream_make(&network, frame_count);
    std::vector<int32_t> classes{stream.digits, stream.digits + frame_count};
    kn::card_memory memory;
    uint8_t *on_card = nullptr; // at an odd address, as a slice of a tensor may be

    lesson() {
        assert_ok(memory.on_card(&on_card, bytes() + 32, &test_error));
        on_card += 3;
        assert_ok(memory.copy(on_card, stream.frames, bytes(), &test_error));
    }
    ~lesson() {
        rig_stream_free(&stream);
    }
    size_t bytes() const {
        return frame_count * stream.pixels;
    }
};

using answers = std::vector<kn_answer>;

answers run(kn_model *model, kn_pipeline_settings settings, const lesson &given, bool on_device,
            cudaStream_t stream = nullptr) {
    answers got(frame_count);
    kn_frame_run frames = {};
    frames.size = sizeof frames;
    frames.count = frame_count;
    frames.frames = on_device ? given.on_card : given.stream.frames;
    frames.answers = got.data();
    frames.classes = settings.learn ? given.classes.data() : nullptr;
    frames.on_device = on_device;
    frames.stream = stream;
    kn_pipeline *pipeline;
    assert_ok(kn_pipeline_open(model, &settings, &pipeline, &test_error));
    assert_ok(kn_run_frames(pipeline, &frames, KN_FOREVER, &test_error));
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    kn_pipeline_close(pipeline);
    return got;
}

void learning_and_reading_agree_with_the_host(void **) {
    const lesson given;
    const struct {
        const char *backend, *schedule, *output;
        uint32_t batch, live;
    } cases[] = {{"cuda", "queue", "gpu", 1001, 0},     {"cuda", "graph", "gpu", 700, 0},
                 {"cuda", "pipelined", "gpu", 64, 0},   {"cuda", "lockstep", "cpu", 500, 0},
                 {"cuda", "queue-follow", "gpu", 1, 0}, {"cuda", "queue", "gpu", 256, 1},
                 {"cpu", "queue", "cpu", 512, 0}};
    for (const auto &each : cases) {
        kn_model *models[] = {rig_model(&given.network, 10), rig_model(&given.network, 10)};
        kn_pipeline_settings settings = rig_settings(each.backend, each.schedule, 64);
        settings.output = each.output;
        settings.batch = each.batch;
        settings.live = each.live;
        for (uint32_t learn : {1, 0}) {
            settings.learn = learn;
            rig_assert_same_answers(run(models[0], settings, given, true).data(),
                                    run(models[1], settings, given, false).data(), frame_count);
        }
        assert_int_equal(kn_model_hash(models[0]), kn_model_hash(models[1]));
        for (kn_model *model : models)
            kn_model_free(model);
    }
}

kn_pipeline_settings reading_on_card_0() {
    kn_pipeline_settings settings = rig_settings("auto", "auto", KN_MODEL_LAG);
    settings.learn = 0;
    settings.device = KN_CARD(0);
    return settings;
}

__global__ void dawdle(uint64_t cycles) {
    for (const uint64_t start = clock64(); clock64() - start < cycles;)
        continue;
}

void frames_are_read_after_the_stream_that_makes_them(void **) {
    lesson given;
    kn_model *model;
    assert_ok(kn_model_load_bundled(&model, &test_error));
    const answers wanted = run(model, reading_on_card_0(), given, false);
    uint8_t *source;
    cudaStream_t stream;
    kn_pipeline *pipeline;
    const kn_pipeline_settings settings = reading_on_card_0();
    assert_ok(given.memory.on_card(&source, given.bytes(), &test_error));
    assert_ok(given.memory.copy(source, given.on_card, given.bytes(), &test_error));
    assert_ok(kn_pipeline_open(model, &settings, &pipeline, &test_error));
    assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    cudaMemsetAsync(given.on_card, 0, given.bytes(), stream);
    dawdle<<<1, 1, 0, stream>>>(100000000);
    cudaMemcpyAsync(given.on_card, source, given.bytes(), cudaMemcpyDefault, stream);

    kn_buffer buffer;
    answers got(frame_count);
    size_t count;
    assert_ok(kn_pipeline_acquire(pipeline, &buffer, 0, &test_error));
    for (size_t i = 0; i < frame_count; i++)
        buffer.tags[i] = i;
    memset(buffer.frames, 7, given.bytes());
    assert_refused(kn_pipeline_submit_device(pipeline, buffer.frames, 1, stream, &test_error),
                   KN_ERR_ARGUMENT, "are not in a GPU's memory");
    assert_ok(kn_pipeline_submit_device(pipeline, given.on_card, frame_count, stream, &test_error));
    assert_ok(kn_pipeline_poll(pipeline, got.data(), frame_count, &count, KN_FOREVER, &test_error));
    rig_assert_same_answers(got.data(), wanted.data(), frame_count);
    assert_int_equal(buffer.frames[0], 7); // they were not copied
    kn_pipeline_close(pipeline);
    cudaStreamDestroy(stream);
    kn_model_free(model);
}

void a_card_that_is_not_there_is_named(void **) {
    kn_model *model;
    kn_pipeline *pipeline;
    kn_pipeline_settings settings = reading_on_card_0();
    settings.device = KN_CARD(99);
    assert_ok(kn_model_load_bundled(&model, &test_error));
    kn_device_await(kn_device_start(&settings));
    assert_refused(kn_pipeline_open(model, &settings, &pipeline, &test_error), KN_ERR_UNAVAILABLE,
                   "there is no GPU 99");
    kn_model_free(model);
}

} // namespace

int main() {
    if (!has_gpu())
        return EXIT_SKIPPED;
    const CMUnitTest tests[] = {cmocka_unit_test(learning_and_reading_agree_with_the_host),
                                cmocka_unit_test(frames_are_read_after_the_stream_that_makes_them),
                                cmocka_unit_test(a_card_that_is_not_there_is_named)};
    return run_all_tests(tests, nullptr, nullptr);
}
