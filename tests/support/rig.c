#include "tests/support/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "producers/pen/pen.h"
#include "tests/support/check.h"

kn_network rig_network(kn_net net, const char *changes) {
    kn_network network;
    kn_network_defaults(&network, sizeof network, net);
    network.sample = 64;
    char name[32], value[32];
    for (int used; sscanf(changes, " %31[^=]=%31s%n", name, value, &used) == 2; changes += used)
        assert_ok(kn_network_set(&network, name, value, &test_error));
    return network;
}

rig_stream rig_stream_make(const kn_network *network, size_t count) {
    rig_stream stream = {.count = count, .pixels = (size_t)network->width * network->height};
    stream.frames = malloc(count * stream.pixels + 1);
    stream.digits = malloc((count + 1) * sizeof *stream.digits);
    assert_true(stream.frames && stream.digits);
    for (size_t i = 0; i < count; i++) {
        uint8_t *frame = stream.frames + i * stream.pixels;
        stream.digits[i] = kn_pen_draw(77, i, network->width, network->height, frame);
        if (i % 97 == 20 || i % 97 == 40)
            memset(frame, i % 97 == 20 ? 0 : 255, stream.pixels);
        for (uint32_t pixel = 0; i % 97 == 60 && pixel < stream.pixels; pixel++)
            frame[pixel] = (uint8_t)kn_draw(i, pixel);
    }
    return stream;
}

void rig_stream_free(rig_stream *stream) {
    free(stream->frames);
    free(stream->digits);
}

kn_model *rig_model(const kn_network *network, uint32_t classes) {
    char texts[KN_MAX_CLASSES][12];
    const char *names[KN_MAX_CLASSES];
    for (uint32_t i = 0; i < classes; i++) {
        snprintf(texts[i], sizeof texts[i], "%u", i);
        names[i] = texts[i];
    }
    rig_stream sample = rig_stream_make(network, network->sample);
    kn_model *model;
    assert_ok(
        kn_model_create(network, sample.frames, sample.count, names, classes, &model, &test_error));
    rig_stream_free(&sample);
    return model;
}

kn_verdict rig_verdict(uint64_t sequence, uint32_t digit, uint32_t answer, uint32_t classes) {
    uint32_t habit = kn_draw_below(5, (uint32_t)sequence, 10);
    if (digit >= classes)
        return digit == classes && sequence >= RIG_NEW_CLASSES_FROM ? KN_LABEL : KN_WRONG;
    return habit == 0 ? KN_NONE : habit == 1 ? KN_LABEL : answer == digit ? KN_RIGHT : KN_WRONG;
}

kn_pipeline_settings rig_settings(const char *backend, const char *schedule, uint32_t lag) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = backend;
    settings.schedule = schedule;
    settings.lag = lag;
    settings.learn = 1;
    return settings;
}

/* Mostly full buffers; also empty ones, single frames and odd sizes. */
static size_t ragged_size(size_t turn, size_t capacity) {
    uint32_t kind = kn_draw_below(9, (uint32_t)turn, 8);
    return kind < 2    ? kind
           : kind == 2 ? 1 + kn_draw_below(11, (uint32_t)turn, (uint32_t)capacity)
                       : capacity;
}

static size_t feed(kn_pipeline *pipeline, const rig_stream *stream, size_t next, size_t end,
                   size_t *turn) {
    kn_buffer buffer;
    while (next < end && kn_pipeline_acquire(pipeline, &buffer, 0, &test_error) == KN_OK) {
        size_t wanted = ragged_size((*turn)++, buffer.capacity), count = KN_MIN(wanted, end - next);
        memcpy(buffer.frames, stream->frames + next * stream->pixels, count * stream->pixels);
        for (size_t i = 0; i < count; i++)
            buffer.tags[i] = next++;
        assert_ok(kn_pipeline_submit(pipeline, count, &test_error));
    }
    if (next == end)
        kn_pipeline_finish(pipeline);
    return next;
}

static void judge(kn_pipeline *pipeline, kn_answer answer, uint32_t digit, uint32_t *classes) {
    kn_reward reward = {answer.sequence,
                        rig_verdict(answer.sequence, digit, answer.class_index, *classes), 0};
    if (reward.verdict == KN_LABEL) {
        char name[12];
        snprintf(name, sizeof name, "%u", digit);
        assert_ok(kn_pipeline_class(pipeline, name, &reward.class_index, &test_error));
        assert_int_equal(reward.class_index, digit);
        *classes = KN_MAX(*classes, digit + 1);
    }
    assert_ok(kn_pipeline_reward(pipeline, &reward, 1, &test_error));
}

void rig_play(kn_model *model, const kn_pipeline_settings *settings, const rig_stream *stream,
              size_t first, size_t end, kn_answer *answers) {
    kn_pipeline *pipeline;
    assert_ok(kn_pipeline_open(model, settings, &pipeline, &test_error));
    uint32_t classes = kn_model_classes(model);
    size_t fed = first, turn = 0, count;
    for (size_t answered = first; answered < end;) {
        fed = feed(pipeline, stream, fed, end, &turn);
        assert_ok(kn_pipeline_poll(pipeline, answers + answered, KN_MIN(end - answered, 700),
                                   &count, 120000, &test_error));
        for (; count > 0; count--, answered++) {
            assert_int_equal(answers[answered].tag, answered);
            if (settings->learn)
                judge(pipeline, answers[answered], stream->digits[answered], &classes);
        }
    }
    kn_answer none;
    kn_pipeline_finish(pipeline);
    assert_int_equal(kn_pipeline_poll(pipeline, &none, 1, &count, 0, &test_error), KN_ENDED);
    assert_ok(kn_pipeline_sync(pipeline, &test_error));
    kn_pipeline_close(pipeline);
}

void rig_assert_same_answers(const kn_answer *got, const kn_answer *wanted, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (got[i].sequence != wanted[i].sequence || got[i].class_index != wanted[i].class_index ||
            got[i].confidence != wanted[i].confidence)
            fail_msg("frame %zu: class %u with confidence %.9g, not class %u with %.9g", i,
                     got[i].class_index, got[i].confidence, wanted[i].class_index,
                     wanted[i].confidence);
}
