/* Starting a GPU early, and the rules of arrays for one that lies on a card. */
#include "kenyon/device.h"

#include <stdlib.h>

#include "base/sized.h"
#include "cuda/backend.h"
#include "pipeline/backend/auto.h"
#include "producers/arrays/array.h"
#include "producers/arrays/convert.h"
#include "producers/arrays/polarity.h"
#include "producers/arrays/scale.h"

struct kn_device_starter {
    pthread_t thread;
    uint64_t device;
};

static void *start(void *argument) {
    kn_cuda_start(((const kn_device_starter *)argument)->device);
    return NULL;
}

kn_device_starter *kn_device_start(const kn_pipeline_settings *settings) {
    kn_choices chosen;
    if (kn_choices_take(settings, &chosen, NULL) != KN_OK || !kn_will_start_gpu(&chosen))
        return NULL;
    kn_device_starter *starter = malloc(sizeof *starter);
    if (!starter)
        return NULL;
    starter->device = chosen.settings.device;
    if (kn_thread_start(&starter->thread, start, starter, NULL) == KN_OK)
        return starter;
    free(starter);
    return NULL;
}

void kn_device_await(kn_device_starter *starter) {
    if (starter)
        pthread_join(starter->thread, NULL);
    free(starter);
}

kn_status kn_device_locate(const void *address, uint64_t *device, kn_error *error) {
    return kn_cuda_locate(address, 1, device, error);
}

kn_status kn_device_download(void *to, const void *from, size_t bytes, void *stream,
                             kn_error *error) {
    uint64_t device;
    if (!bytes)
        return KN_OK;
    KN_TRY(kn_cuda_locate(from, bytes, &device, error));
    return kn_cuda_download(device, to, from, bytes, bytes, 1, stream, error);
}

/* CUDA takes no larger stride than an int holds. */
static kn_status survey_on_host(kn_conversion *c, uint64_t device, const uint8_t *frames,
                                void *stream, kn_error *error) {
    size_t pixels = (size_t)c->settings.width * c->settings.height, count = c->axes.frames.length;
    size_t sampled = KN_MIN(count, KN_SURVEY_FRAMES);
    size_t stride = KN_MIN(count / sampled, INT32_MAX / pixels) * pixels;
    uint8_t *sample = malloc(sampled * pixels);
    kn_status status =
        sample ? kn_cuda_download(device, sample, frames, pixels, stride, sampled, stream, error)
               : KN_FAIL_MEMORY(error, "a sample of the frames");
    for (size_t i = 0; status == KN_OK && i < sampled; i++)
        kn_survey_add(&c->survey, sample + i * pixels, &c->settings);
    free(sample);
    return status;
}

static kn_status screen(kn_conversion *c, const uint8_t *frames, void *stream,
                        kn_array_report *found, kn_error *error) {
    const kn_array_settings *settings = &c->settings;
    bool may_invert = kn_conversion_least_paper(c) <= UINT8_MAX;
    kn_frame_screen rules = {settings->width, settings->height,
                             may_invert ? KN_GREY_PAPER : UINT8_MAX + 1,
                             kn_scale_is_declared(settings) ? 0 : KN_SMALL_VALUE};
    uint64_t device;
    bool all_pass;
    KN_TRY(kn_cuda_locate(frames, found->count * rules.width * rules.height, &device, error));
    KN_TRY(kn_cuda_screen_frames(device, frames, found->count, rules, stream, &all_pass, error));
    if (!all_pass)
        return KN_OK;
    KN_TRY(survey_on_host(c, device, frames, stream, error));
    found->frames = frames;
    found->warning =
        kn_finding_warning(kn_survey_finding(&c->survey, settings), settings->spelling);
    return KN_OK;
}

kn_status kn_device_check_frames(const kn_ndarray *array, const kn_array_settings *settings,
                                 void *stream, kn_array_report *report, size_t size,
                                 kn_error *error) {
    kn_conversion conversion;
    KN_TRY(kn_array_plan(array, settings, &conversion, error));
    kn_array_report found = {.count = conversion.axes.frames.length};
    if (found.count && kn_conversion_may_be_ready(&conversion, found.count))
        KN_TRY(screen(&conversion, array->elements, stream, &found, error));
    kn_sized_give(report, size, &found, sizeof found);
    return KN_OK;
}
