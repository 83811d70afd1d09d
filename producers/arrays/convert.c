#include "producers/arrays/convert.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/arrays/polarity.h"
#include "producers/arrays/scale.h"
#include "queue/workers.h"

enum {
    AHEAD = 16, /* frames that are prefetched */
    GLANCE = 48 /* bytes around a frame's centre, which fit in the smallest */
};

enum { GLANCED_AT_ONCE = 1024, CONVERTED_AT_ONCE = 64, SURVEYED_AT_ONCE = 8 }; /* frames */

bool kn_conversion_plan(kn_conversion *conversion, const kn_array_settings *settings, kn_dtype type,
                        const kn_axis *all, size_t rank) {
    *conversion = (kn_conversion){.settings = *settings, .type = type};
    kn_axes *axes = &conversion->axes;
    bool swaps = settings->transpose == KN_TRANSPOSE_YES;
    if (!kn_axes_find(all, rank, swaps ? settings->height : settings->width,
                      swaps ? settings->width : settings->height, axes))
        return false;
    if (swaps)
        kn_axes_transpose(axes);
    if (settings->bgr) {
        conversion->red = 2 * axes->colours.stride;
        axes->colours.stride = -axes->colours.stride;
    }
    return true;
}

static size_t pixels_of(const kn_conversion *c) {
    return (size_t)c->settings.width * c->settings.height;
}

static bool has_gaps_between_rows(const kn_axes *axes) {
    return axes->down.stride != axes->across.stride * (ptrdiff_t)axes->across.length;
}

/* --- Frames that stay as they are. This is the fast path, and reads little of each. --- */

/* True if each frame is bytes in C order, on the scale of bytes unless its values say otherwise. */
static bool has_plain_bytes(const kn_conversion *c) {
    const kn_array_settings *settings = &c->settings;
    return kn_dtype_is_byte(c->type) && c->axes.colours.length == 1 && c->axes.across.stride == 1 &&
           !has_gaps_between_rows(&c->axes) &&
           (!kn_scale_is_declared(settings) ||
            (settings->value_low == 0 && settings->value_high == UINT8_MAX));
}

static uint8_t peak_of(const uint8_t *bytes, size_t count) {
    uint8_t peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = KN_MAX(peak, bytes[i]);
    return peak;
}

/* Whether a byte of 32 or more lies near the frame's centre, as it nearly always does. */
static inline bool has_ink_at(const uint8_t *centre) {
    uint64_t words[GLANCE / sizeof(uint64_t)], bits = 0;
    memcpy(words, centre - GLANCE / 2, sizeof words);
    for (size_t i = 0; i < KN_COUNT(words); i++)
        bits |= words[i];
    return bits & 0xE0E0E0E0E0E0E0E0u;
}

static size_t centre_of(const kn_conversion *c) {
    return c->settings.height / 2 * c->settings.width + c->settings.width / 2;
}

static bool is_on_byte_scale(const kn_conversion *c, const uint8_t *frame) {
    if (kn_scale_is_declared(&c->settings) || has_ink_at(frame + centre_of(c)))
        return true;
    uint8_t peak = peak_of(frame, pixels_of(c));
    return peak == 0 || peak > KN_SMALL_VALUE;
}

uint32_t kn_conversion_least_paper(const kn_conversion *c) {
    if (c->settings.ink == KN_INK_AUTO && c->settings.model_ink == KN_INK_LIGHT)
        return KN_GREY_PAPER;
    return c->settings.ink == KN_INK_AUTO && c->inverts_white ? KN_WHITE_PAPER : UINT8_MAX + 1;
}

bool kn_conversion_may_be_ready(const kn_conversion *c, size_t count) {
    return c->settings.ink != KN_INK_DARK && has_plain_bytes(c) &&
           (count <= 1 || c->axes.frames.stride == (ptrdiff_t)pixels_of(c));
}

/* How many such frames from the first on need no change. */
static size_t count_ready(const kn_conversion *c, const uint8_t *frame, size_t count) {
    const size_t width = c->settings.width, height = c->settings.height, pixels = pixels_of(c);
    const size_t centre = centre_of(c);
    const uint32_t least = kn_conversion_least_paper(c);
    const bool may_invert = least <= UINT8_MAX;
    if (!may_invert && kn_scale_is_declared(&c->settings))
        return count;
    for (size_t i = 0; i < count; i++, frame += pixels) {
        const uint8_t *later = i + AHEAD < count ? frame + AHEAD * pixels : frame;
        __builtin_prefetch(later + centre);
        if (may_invert)
            __builtin_prefetch(later);
        if (!has_ink_at(frame + centre) && !is_on_byte_scale(c, frame))
            return i;
        if (may_invert && !kn_has_black_corners(frame, width, height) &&
            kn_light_paper(frame, width, height) >= least)
            return i;
    }
    return count;
}

/* --- Frames that change --- */

static void load_plane(const kn_conversion *c, const uint8_t *first, float *values) {
    const kn_axes *axes = &c->axes;
    size_t run = has_gaps_between_rows(axes) ? axes->across.length : pixels_of(c);
    for (size_t y = 0; y * run < pixels_of(c); y++)
        kn_dtype_load(c->type, first + (ptrdiff_t)y * axes->down.stride, axes->across.stride, run,
                      values + y * run);
}

/* `values` has room for each colour's plane. */
static void load_grey(const kn_conversion *c, const uint8_t *frame, float *values) {
    const kn_axis colours = c->axes.colours;
    size_t pixels = pixels_of(c);
    for (size_t i = 0; i < colours.length; i++)
        load_plane(c, frame + c->red + (ptrdiff_t)i * colours.stride, values + i * pixels);
    for (size_t i = 0; colours.length > 1 && i < pixels; i++)
        values[i] = kn_grey_of(values[i], values[pixels + i], values[2 * pixels + i]);
}

/* With NULL for `bytes` it only checks. */
static kn_status scale_frame(const kn_conversion *c, const uint8_t *elements, size_t index,
                             float *values, uint8_t *bytes, kn_error *error) {
    const uint8_t *frame = elements + (ptrdiff_t)index * c->axes.frames.stride;
    if (!bytes && c->type.size == 1 && c->type.kind != 'i')
        return KN_OK;
    if (bytes && has_plain_bytes(c) && is_on_byte_scale(c, frame)) {
        memmove(bytes, frame, pixels_of(c));
        return KN_OK;
    }
    kn_range scale;
    float stray;
    load_grey(c, frame, values);
    if (!kn_scale_of_frame(values, pixels_of(c), c->settings.width, c->type, &c->settings, &scale,
                           &stray))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "frame %zu holds %g; %s", index, stray,
                       kn_scale_advice(stray, &c->settings));
    if (bytes)
        kn_scale_apply(scale, values, pixels_of(c), bytes);
    return KN_OK;
}

/* True if it has inverted the frame unasked. */
static bool make_ink_light(const kn_conversion *c, uint8_t *frame) {
    uint32_t paper = kn_light_paper(frame, c->settings.width, c->settings.height);
    bool is_asked = c->settings.ink == KN_INK_DARK;
    if (!is_asked && paper < kn_conversion_least_paper(c))
        return false;
    kn_invert(frame, pixels_of(c), paper);
    return !is_asked;
}

/* --- One call, which the workers share --- */

typedef struct converting {
    const kn_conversion *conversion;
    const uint8_t *elements;
    uint8_t *room;
    size_t count, ready; /* the second are the frames at the start that need no change */
    float *values;       /* the calling thread's */
    kn_survey surveys[KN_SURVEY_FRAMES / SURVEYED_AT_ONCE];
    atomic_bool has_inverted;
} converting;

static size_t find_unready(void *context, size_t first, size_t end) {
    const converting *self = context;
    const kn_conversion *c = self->conversion;
    return first + count_ready(c, self->elements + first * pixels_of(c), end - first);
}

/* Room for each colour's plane, and then for a frame of bytes. */
static float *allocate_values(const kn_conversion *c) {
    return malloc((c->axes.colours.length * sizeof(float) + 1) * pixels_of(c));
}

/* With NULL for `frame` it only checks. */
static kn_status convert_frame(converting *self, size_t index, float *values, uint8_t *frame,
                               kn_error *error) {
    KN_TRY(scale_frame(self->conversion, self->elements, index, values, frame, error));
    if (frame && make_ink_light(self->conversion, frame) && !self->has_inverted)
        self->has_inverted = true;
    return KN_OK;
}

/* Its items are the frames after those that are ready. */
static size_t convert_range(void *context, size_t first, size_t end) {
    converting *self = context;
    float *values = allocate_values(self->conversion);
    for (; values && first < end; first++) {
        size_t index = self->ready + first;
        uint8_t *frame = self->room ? self->room + index * pixels_of(self->conversion) : NULL;
        if (convert_frame(self, index, values, frame, NULL) != KN_OK)
            break;
    }
    free(values);
    return first;
}

static kn_status convert_rest(converting *self, kn_error *error) {
    const kn_conversion *c = self->conversion;
    size_t count = self->count;
    if (self->room && self->room != self->elements)
        kn_workers_copy(c->settings.workers, self->room, self->elements,
                        self->ready * pixels_of(c));
    size_t stop =
        self->ready + kn_workers_spread(c->settings.workers, KN_WORK_CONVERT, count - self->ready,
                                        CONVERTED_AT_ONCE, convert_range, self);
    if (stop == count)
        return KN_OK;
    KN_TRY(convert_frame(self, stop, self->values, NULL, error));
    return KN_FAIL_MEMORY(error, "a frame");
}

/* The index of the survey's n-th frame among `count`. */
static size_t nth_sample(size_t n, size_t count) {
    return count <= KN_SURVEY_FRAMES ? n : (size_t)((uint64_t)n * count / KN_SURVEY_FRAMES);
}

/* Of frames that have passed their check. Those that have no room are converted in `values`. */
static size_t survey_range(void *context, size_t first, size_t end) {
    converting *self = context;
    const kn_conversion *c = self->conversion;
    size_t pixels = pixels_of(c);
    for (size_t n = first; n < end; n++) {
        size_t index = nth_sample(n, self->count);
        const uint8_t *frame = self->elements + index * pixels;
        if (index >= self->ready && self->room) {
            frame = self->room + index * pixels;
        } else if (index >= self->ready) {
            uint8_t *spare = (uint8_t *)(self->values + c->axes.colours.length * pixels);
            convert_frame(self, index, self->values, spare, NULL);
            frame = spare;
        }
        kn_survey_add(&self->surveys[first / SURVEYED_AT_ONCE], frame, &c->settings);
    }
    return end;
}

/* The workers are awake after a large call, and a small one is not worth waking them for. */
static void survey_sample(converting *self, kn_survey *survey) {
    bool is_shared = self->count > GLANCED_AT_ONCE && (self->room || self->ready == self->count);
    kn_workers_spread(is_shared ? self->conversion->settings.workers : NULL, KN_WORK_CONVERT,
                      KN_MIN(self->count, KN_SURVEY_FRAMES), SURVEYED_AT_ONCE, survey_range, self);
    for (size_t i = 0; i < KN_COUNT(self->surveys); i++)
        kn_survey_merge(survey, &self->surveys[i]);
}

kn_status kn_convert(kn_conversion *c, const uint8_t *elements, size_t count, uint8_t *room,
                     bool surveys, const uint8_t **frames, kn_error *error) {
    converting self = {c, elements, .room = room, .count = count};
    if (kn_conversion_may_be_ready(c, count))
        self.ready = kn_workers_spread(c->settings.workers, KN_WORK_CONVERT, count, GLANCED_AT_ONCE,
                                       find_unready, &self);
    *frames = self.ready == count ? elements : room;
    if (self.ready < count && !(self.values = allocate_values(c)))
        return KN_FAIL_MEMORY(error, "a frame");
    kn_status status = self.values ? convert_rest(&self, error) : KN_OK;
    if (status == KN_OK && surveys)
        survey_sample(&self, &c->survey);
    c->has_inverted |= self.has_inverted;
    free(self.values);
    return status;
}
