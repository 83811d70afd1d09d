/* Makes the bundled model, for scripts/make-bundled-model. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "bench/finder/mnist.h"
#include "kenyon/pipeline.h"
#include "pipeline/model/format.h"
#include "pipeline/prune/prune.h"
#include "producers/pen/pen.h"
#include "producers/source/augment.h"
#include "stages/model.h"

#define SIDE MNIST_SIDE
#define PIXELS MNIST_PIXELS
#define SEED 1

/* The frames that calibrate the model are drawn from here on. */
#define UNSEEN (UINT64_C(1) << 40)

/* Of a hundred digits. The others are the file's; PLAIN of all kinds are left undistorted. */
enum { FROM_PEN = 6, FROM_RARE_FORMS = 12, PLAIN = 15 };

/* Of a hundred digits; and of a hundred that are blurred. */
enum { BLURRED = 50, SHARPENED = 80 };

/* Of a hundred frames for the early cells. */
enum { LETTERS = 3, NOISE = 1 };

/* Distorted digits are the harder, so early answers spoil far fewer plain ones. */
enum { HELD_OUT = 50000, SPOILED = 50 };

enum { DRAW_KIND, DRAW_EXAMPLE, DRAW_PLAIN, DRAW_DOUBT, DRAW_BLUR, DRAW_SHARPEN, DRAW_LEVEL };

static int32_t draw_plain(const mnist *known, uint64_t index, uint8_t *frame) {
    uint64_t key = kn_key(SEED, KN_FOR_SHUFFLE, index);
    uint32_t kind = kn_draw_below(key, DRAW_KIND, 100);
    if (kind < FROM_PEN)
        return (int32_t)kn_pen_draw(SEED, index, SIDE, SIDE, frame);
    if (kind < FROM_PEN + FROM_RARE_FORMS)
        return (int32_t)kn_pen_draw_rare(SEED, index, SIDE, SIDE, frame);
    size_t example = kn_draw_below(key, DRAW_EXAMPLE, (uint32_t)known->count);
    memcpy(frame, known->frames + example * PIXELS, PIXELS);
    return known->origins[example].label;
}

/* As the finder does to a small or blurred digit. At a low level strokes swell and loops fill, and
 * at a high one thin strokes break. */
static void sharpen(uint8_t *frame, int32_t percent) {
    int32_t peak = 1;
    for (size_t at = 0; at < PIXELS; at++)
        peak = KN_MAX(peak, frame[at]);
    for (size_t at = 0; at < PIXELS; at++)
        frame[at] = (uint8_t)kn_clamp(128 + 10 * (frame[at] * 100 / peak - percent), 0, 255);
}

static bool is_distorted(uint64_t index) {
    return kn_draw_below(kn_key(SEED, KN_FOR_SHUFFLE, index), DRAW_PLAIN, 100) >= PLAIN;
}

/* A 1-2-1 filter between pixels that lie `step` apart in each line. */
static void blur_lines(uint8_t *frame, size_t step) {
    for (size_t line = 0; line < SIDE; line++) {
        uint8_t *pixel = frame + line * (SIDE / step);
        for (uint32_t i = 0, before = 0; i < SIDE; i++, pixel += step) {
            uint32_t here = *pixel, after = i + 1 < SIDE ? pixel[step] : 0;
            *pixel = (uint8_t)((before + 2 * here + after + 2) / 4);
            before = here;
        }
    }
}

static int32_t draw_digit(const void *known, uint64_t index, uint8_t *frame) {
    int32_t digit = draw_plain(known, index, frame);
    if (is_distorted(index))
        kn_augment(SEED, index, SIDE, SIDE, frame);
    uint64_t key = kn_key(SEED, KN_FOR_SHUFFLE, index);
    if (kn_draw_below(key, DRAW_BLUR, 100) >= BLURRED)
        return digit;
    blur_lines(frame, 1);
    blur_lines(frame, SIDE);
    if (kn_draw_below(key, DRAW_SHARPEN, 100) < SHARPENED)
        sharpen(frame, 20 + (int32_t)kn_draw_below(key, DRAW_LEVEL, 45));
    return digit;
}

static int32_t draw_for_early_cells(const void *known, uint64_t index, uint8_t *frame) {
    uint32_t kind = kn_draw_below(kn_key(SEED, KN_FOR_SHUFFLE, index), DRAW_DOUBT, 100);
    if (kind >= LETTERS + NOISE)
        return draw_digit(known, index, frame);
    if (kind < LETTERS)
        kn_pen_draw_letter(SEED, index, SIDE, SIDE, frame);
    else
        kn_draw_noise(kn_key(SEED, KN_FOR_PRUNING, index), SIDE, SIDE, frame);
    if (is_distorted(index) && (kind < LETTERS || index % 2))
        kn_augment(SEED, index, SIDE, SIDE, frame);
    return KN_NO_CLASS;
}

static kn_status create(const mnist *known, const kn_network *network, kn_model **model,
                        kn_error *error) {
    uint8_t *sample = calloc(network->sample, PIXELS);
    if (!sample)
        return KN_FAIL_MEMORY(error, "the sample");
    for (size_t i = 0; i < network->sample; i++)
        draw_digit(known, i, sample + i * PIXELS);
    kn_status status = kn_model_create(network, sample, network->sample, NULL, 0, model, error);
    free(sample);
    return status;
}

static void print_step(void *context, const kn_prune_step *step) {
    (void)context;
    printf("%6u cells and %4u early ones: %.2f%% of distorted digits right, %.1f%% early\n",
           step->main_cells, step->early_cells, 100 * step->accuracy, 100 * step->early_share);
    fflush(stdout);
}

static kn_status train_and_prune(const mnist *known, kn_model *whole, kn_pruning *how,
                                 kn_model **pruned, kn_error *error) {
    static uint8_t frames[HELD_OUT * PIXELS];
    static int32_t digits[HELD_OUT];
    for (size_t i = 0; i < HELD_OUT; i++)
        digits[i] = draw_digit(known, UNSEEN + i, frames + i * PIXELS);
    how->held_out = (kn_held_out){frames, digits, HELD_OUT, SPOILED};
    how->lessons = (kn_dataset){draw_digit, known};
    how->early_lessons = (kn_dataset){draw_for_early_cells, known};
    how->on_step = print_step;
    KN_TRY(kn_train(&how->trainer, whole, how->lessons, how->round_frames, error));
    return kn_prune(whole, how, pruned, error);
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

/* The recipe's own settings, and the network's. */
static kn_status take_setting(const char *name, const char *value, kn_network *network,
                              kn_pruning *how, kn_error *error) {
    uint64_t number = strtoull(value, NULL, 10);
    if (strcmp(name, "kept-cells") == 0)
        how->main_cells = (uint32_t)number;
    else if (strcmp(name, "early-cells") == 0)
        how->early_cells = (uint32_t)number;
    else if (strcmp(name, "round-frames") == 0)
        how->round_frames = number;
    else if (strcmp(name, "final-frames") == 0)
        how->final_frames = number;
    else
        return kn_network_set(network, name, value, error);
    return KN_OK;
}

/* `models` gets the whole model, and the pruned one. */
static kn_status make(int count, char **words, mnist *known, kn_model *models[2], kn_error *error) {
    kn_network network;
    kn_pruning how = {0};
    kn_network_defaults(&network, sizeof network, KN_NET_EDGE);
    kn_pipeline_defaults(&how.trainer.pipeline, sizeof how.trainer.pipeline);
    for (int i = 4; i < count; i += 2)
        KN_TRY(take_setting(words[i], words[i + 1], &network, &how, error));
    if (network.width != SIDE || network.height != SIDE)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "width and height must be 28");
    KN_TRY(kn_model_check_path(words[3], error));
    KN_TRY(mnist_load(known, words[1], words[2], error));
    KN_TRY(create(known, &network, &models[0], error));
    KN_TRY(train_and_prune(known, models[0], &how, &models[1], error));
    return ship(models[1], words[3], error);
}

int main(int count, char **words) {
    if (count < 4 || count % 2) {
        fprintf(stderr, "Usage: %s IMAGES LABELS MODEL [SETTING VALUE]...\n", words[0]);
        return 2;
    }
    mnist known = {0};
    kn_model *models[2] = {0};
    kn_error error = {.message = "the examples ended early"};
    kn_status status = make(count, words, &known, models, &error);
    if (status != KN_OK)
        fprintf(stderr, "%s: %s\n", words[0], error.message);
    kn_model_free(models[0]);
    kn_model_free(models[1]);
    mnist_free(&known);
    return status != KN_OK;
}
