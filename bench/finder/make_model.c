/* Makes the bundled model, for scripts/make-bundled-model. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "kenyon/pipeline.h"
#include "kenyon/source.h"
#include "pipeline/model/format.h"
#include "producers/pen/pen.h"
#include "producers/source/augment.h"
#include "stages/model.h"

#define SIDE 28
#define PIXELS (SIDE * SIDE)
#define SEED 1
#define BATCH 512

/* Of a hundred frames. The others are the file's; PLAIN of all kinds are left undistorted. */
enum { FROM_PEN = 6, FROM_RARE_FORMS = 12, PLAIN = 15 };
enum { DRAW_KIND, DRAW_EXAMPLE, DRAW_PLAIN };

typedef struct examples {
    uint8_t *frames;
    kn_origin *origins;
    size_t count;
} examples;

static kn_status read_all(kn_source *source, examples *known, kn_error *error) {
    kn_source_info info;
    kn_source_describe(source, &info, sizeof info);
    if (info.width != SIDE || info.height != SIDE || info.labels != 10 || info.frames > UINT32_MAX)
        return KN_FAIL(error, KN_ERR_FORMAT, "the examples must be 28x28, with ten labels");
    known->frames = calloc(info.frames, PIXELS);
    known->origins = calloc(info.frames, sizeof *known->origins);
    if (!known->frames || !known->origins)
        return KN_FAIL_MEMORY(error, "the examples");
    for (size_t got = 0; known->count < info.frames; known->count += got)
        KN_TRY(kn_source_read(source, known->frames + known->count * PIXELS,
                              known->origins + known->count, info.frames - known->count, &got,
                              error));
    return KN_OK;
}

static kn_status load(kn_source_part part, examples *known, kn_error *error) {
    kn_source *source;
    KN_TRY(kn_source_open(&part, 1, NULL, &source, error));
    kn_status status = read_all(source, known, error);
    kn_source_close(source);
    return status;
}

/* Returns the digit. */
static uint32_t draw(const examples *known, uint64_t sequence, uint8_t *frame) {
    uint64_t key = kn_key(SEED, KN_FOR_SHUFFLE, sequence);
    uint32_t kind = kn_draw_below(key, DRAW_KIND, 100), digit;
    if (kind < FROM_PEN) {
        digit = kn_pen_draw(SEED, sequence, SIDE, SIDE, frame);
    } else if (kind < FROM_PEN + FROM_RARE_FORMS) {
        digit = kn_pen_draw_rare(SEED, sequence, SIDE, SIDE, frame);
    } else {
        size_t index = kn_draw_below(key, DRAW_EXAMPLE, (uint32_t)known->count);
        memcpy(frame, known->frames + index * PIXELS, PIXELS);
        digit = (uint32_t)known->origins[index].label;
    }
    if (kn_draw_below(key, DRAW_PLAIN, 100) >= PLAIN)
        kn_augment(SEED, sequence, SIDE, SIDE, frame);
    return digit;
}

static kn_status create(const examples *known, const kn_network *network, kn_model **model,
                        kn_error *error) {
    uint8_t *sample = calloc(network->sample, PIXELS);
    if (!sample)
        return KN_FAIL_MEMORY(error, "the sample");
    for (size_t i = 0; i < network->sample; i++)
        draw(known, i, sample + i * PIXELS);
    kn_status status = kn_model_create(network, sample, network->sample, NULL, 0, model, error);
    free(sample);
    return status;
}

/* Each frame's tag is its digit. */
static kn_status teach_batch(const examples *known, kn_pipeline *pipeline, uint64_t first,
                             size_t count, kn_error *error) {
    kn_buffer buffer;
    KN_TRY(kn_pipeline_acquire(pipeline, &buffer, KN_FOREVER, error));
    for (size_t i = 0; i < count; i++)
        buffer.tags[i] = draw(known, first + i, buffer.frames + i * PIXELS);
    KN_TRY(kn_pipeline_submit(pipeline, count, error));
    for (size_t got = 0; count > 0; count -= got) {
        kn_answer answers[BATCH];
        kn_reward rewards[BATCH];
        KN_TRY(kn_pipeline_poll(pipeline, answers, BATCH, &got, KN_FOREVER, error));
        for (size_t i = 0; i < got; i++)
            rewards[i] = (kn_reward){answers[i].sequence, KN_LABEL, (uint32_t)answers[i].tag};
        KN_TRY(kn_pipeline_reward(pipeline, rewards, got, error));
    }
    return KN_OK;
}

/* Rewards that name the class do not depend on the answers, so the lag changes only the speed. */
static kn_status teach(const examples *known, kn_model *model, uint64_t frames, kn_error *error) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.learn = 1;
    settings.lag = 4 * BATCH;
    settings.batch = BATCH;
    kn_pipeline *pipeline;
    KN_TRY(kn_pipeline_open(model, &settings, &pipeline, error));
    kn_status status = KN_OK;
    for (uint64_t done = 0; status == KN_OK && done < frames; done += BATCH)
        status = teach_batch(known, pipeline, done, KN_MIN(frames - done, BATCH), error);
    if (status == KN_OK)
        status = kn_pipeline_sync(pipeline, error);
    kn_pipeline_close(pipeline);
    return status;
}

/* The rounded average becomes the weights, and averaging stops. So the file packs well, and a few
 * more lessons from a user show at once. */
static kn_status ship(kn_model *model, const char *path, kn_error *error) {
    for (size_t at = 0; at < kn_weight_count(&model->plan, model->classes.count); at++) {
        model->weights[at] = (int16_t)((model->average[at] + 32768) >> 16);
        model->average[at] = model->weights[at] * 65536;
    }
    model->network.average = 0;
    model->lag = 0;
    KN_TRY(kn_model_save_small(model, path, error));
    printf("%s: model_hash %016" PRIx64 "\n", path, kn_model_hash(model));
    return KN_OK;
}

static kn_status make(int count, char **words, examples *known, kn_model **model, kn_error *error) {
    kn_network network;
    kn_network_defaults(&network, sizeof network, KN_NET_LOCAL);
    for (int i = 5; i < count; i += 2)
        KN_TRY(kn_network_set(&network, words[i], words[i + 1], error));
    if (network.width != SIDE || network.height != SIDE)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "width and height must be 28");
    KN_TRY(kn_model_check_path(words[3], error));
    KN_TRY(load((kn_source_part){words[1], words[2]}, known, error));
    KN_TRY(create(known, &network, model, error));
    KN_TRY(teach(known, *model, strtoull(words[4], NULL, 10), error));
    return ship(*model, words[3], error);
}

int main(int count, char **words) {
    if (count < 5 || count % 2 == 0) {
        fprintf(stderr, "Usage: %s IMAGES LABELS MODEL FRAMES [SETTING VALUE]...\n", words[0]);
        return 2;
    }
    examples known = {0};
    kn_model *model = NULL;
    kn_error error = {.message = "the examples ended early"};
    kn_status status = make(count, words, &known, &model, &error);
    if (status != KN_OK)
        fprintf(stderr, "%s: %s\n", words[0], error.message);
    kn_model_free(model);
    free(known.frames);
    free(known.origins);
    return status != KN_OK;
}
