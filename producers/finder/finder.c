/* Reads a picture at every scale and in both polarities, and keeps the best candidate. */
#include "producers/finder/finder.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "kenyon/network.h"
#include "kenyon/picture.h"
#include "producers/finder/candidate.h"

#define CROPPED_PIXELS 65536
#define SMALL_SIDE 64    /* a picture with a shorter side has no pixel to spare for smoothing */
#define LEAST_SIDE 24    /* of a coarser level */
#define LEAST_EVIDENCE 3 /* a faint 1 of 40 pixels, or a black one of 9, has more */

struct kn_finder {
    uint32_t width, height;
    kn_level level;
    kn_plane shrunk[2]; /* by turns, the picture at this level's scale and the last one's */
    kn_candidate best, trial;
    uint8_t *frames;
    kn_box *boxes;
    size_t frame_capacity, box_capacity;
};

kn_status kn_finder_open(uint32_t width, uint32_t height, kn_finder **finder, kn_error *error) {
    *finder = NULL;
    if (KN_MIN(width, height) < KN_MIN_SIDE || KN_MAX(width, height) > KN_MAX_SIDE)
        return KN_FAIL(error, KN_ERR_LIMIT, "a frame's sides are %d to %d pixels, not %ux%u",
                       KN_MIN_SIDE, KN_MAX_SIDE, width, height);
    *finder = calloc(1, sizeof **finder);
    if (!*finder)
        return KN_FAIL_MEMORY(error, "a digit finder");
    (*finder)->width = width;
    (*finder)->height = height;
    return KN_OK;
}

void kn_finder_close(kn_finder *finder) {
    if (!finder)
        return;
    free(finder->level.grey.pixels);
    free(finder->level.darkest.pixels);
    free(finder->level.brightest.pixels);
    free(finder->shrunk[0].pixels);
    free(finder->shrunk[1].pixels);
    kn_candidate_free(&finder->best);
    kn_candidate_free(&finder->trial);
    free(finder->frames);
    free(finder->boxes);
    free(finder);
}

kn_status kn_check_picture(const kn_grey *picture, kn_error *error) {
    if (!picture->pixels || picture->width == 0 || picture->height == 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the picture has no pixels");
    if (picture->stride < picture->width)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the picture's stride, %zu, is less than its width, %u", picture->stride,
                       picture->width);
    if (KN_MAX(picture->width, picture->height) > KN_MAX_PICTURE_SIDE)
        return KN_FAIL(error, KN_ERR_LIMIT, "a picture's sides are at most %d pixels, not %ux%u",
                       KN_MAX_PICTURE_SIDE, picture->width, picture->height);
    return KN_OK;
}

uint32_t kn_shrink_factor(const kn_grey *picture, uint64_t most_pixels) {
    uint32_t factor = 1;
    while ((uint64_t)(picture->width / factor) * (picture->height / factor) > most_pixels)
        factor++;
    return KN_MIN(factor, KN_MIN(picture->width, picture->height));
}

/* The trial candidate has its paper. */
static kn_status try_candidate(kn_finder *finder, kn_error *error) {
    kn_candidate *candidate = &finder->trial;
    kn_candidate_lift_ink(candidate, &finder->level);
    KN_TRY(kn_candidate_erase_ruling(candidate, error));
    KN_TRY(kn_candidate_label_components(candidate, &finder->level.grey, error));
    kn_candidate_drop_stains(candidate);
    kn_candidate_join_pieces(candidate);
    kn_candidate_filter_components(candidate, &finder->level.grey);
    kn_candidate_choose_digits(candidate);
    if (kn_candidate_beats(candidate, &finder->best)) {
        kn_candidate beaten = finder->best;
        finder->best = *candidate;
        finder->trial = beaten;
    }
    return KN_OK;
}

/* Most candidates can be passed over once one has been read beyond doubt: those of the other ink,
 * and those that show no more ink than it did. */
static kn_status try_ink(kn_finder *finder, bool light, kn_error *error) {
    const kn_candidate *best = &finder->best;
    bool certain = kn_candidate_is_certain(best);
    if (certain && light != best->light)
        return KN_OK;
    KN_TRY(kn_candidate_find_paper(&finder->trial, &finder->level, light, error));
    float needed = certain ? 1.2f * best->boldness : 0;
    if (best->component_count > 0 && best->tidy && best->scale == finder->level.scale)
        needed = best->boldness / 3;
    return finder->trial.boldness > needed ? try_candidate(finder, error) : KN_OK;
}

static kn_status try_level(kn_finder *finder, const kn_grey *view, kn_error *error) {
    kn_level *level = &finder->level;
    if (level->halvings == 0 && KN_MIN(view->width, view->height) >= SMALL_SIDE)
        KN_TRY(kn_plane_smooth(view, &level->grey, error));
    else
        KN_TRY(kn_plane_shrink(view, 1, &level->grey, error));
    KN_TRY(kn_level_survey(level, error));
    KN_TRY(try_ink(finder, false, error));
    return try_ink(finder, true, error);
}

static kn_status try_levels(kn_finder *finder, kn_grey view, kn_error *error) {
    uint32_t factor = kn_shrink_factor(&view, KN_WORKING_PIXELS);
    finder->best.evidence = LEAST_EVIDENCE * (float)factor;
    finder->best.component_count = 0;
    finder->level.scale = 1;
    for (uint32_t depth = 0; depth == 0 || KN_MIN(view.width, view.height) >= 2 * LEAST_SIDE;
         depth++) {
        if (factor > 1) {
            KN_TRY(kn_plane_shrink(&view, factor, &finder->shrunk[depth % 2], error));
            view = kn_plane_view(&finder->shrunk[depth % 2]);
        }
        finder->level.scale *= factor;
        finder->level.halvings = depth;
        KN_TRY(try_level(finder, &view, error));
        factor = 2;
    }
    return KN_OK;
}

static kn_status draw_digits(kn_finder *finder, kn_found *found, kn_error *error) {
    const kn_candidate *candidate = &finder->best;
    size_t count = candidate->component_count, pixels = (size_t)finder->width * finder->height;
    KN_TRY(kn_reserve(&finder->frames, &finder->frame_capacity, count + 1, pixels, error));
    KN_TRY(kn_reserve(&finder->boxes, &finder->box_capacity, count + 1, sizeof(kn_box), error));
    for (size_t i = 0; i < count; i++) {
        const kn_component *component = &candidate->components[i];
        kn_candidate_draw_frame(candidate, component, finder->width, finder->height,
                                finder->frames + i * pixels);
        finder->boxes[i] = (kn_box){
            (uint32_t)component->left * candidate->scale,
            (uint32_t)component->top * candidate->scale,
            (uint32_t)(component->right - component->left) * candidate->scale,
            (uint32_t)(component->bottom - component->top) * candidate->scale, component->row};
    }
    *found = (kn_found){count, finder->frames, finder->boxes};
    return KN_OK;
}

kn_status kn_finder_find(kn_finder *finder, const kn_grey *picture, kn_found *found,
                         kn_error *error) {
    *found = (kn_found){0};
    KN_TRY(kn_check_picture(picture, error));
    KN_TRY(try_levels(finder, *picture, error));
    KN_TRY(kn_candidate_split_neighbours(&finder->best, error));
    if (finder->best.component_count > KN_MAX_FOUND)
        return KN_FAIL(error, KN_ERR_LIMIT, "the picture has over %d marks that look like digits",
                       KN_MAX_FOUND);
    KN_TRY(kn_candidate_order_rows(&finder->best, error));
    return draw_digits(finder, found, error);
}

kn_writing kn_finder_writing(const kn_finder *finder) {
    return (kn_writing){finder->best.light, finder->best.tidy, finder->best.slope};
}

/* Specks would spoil the digit's size and place. */
static kn_component gather_ink(kn_candidate *candidate) {
    int32_t largest = 0;
    for (size_t i = 0; i < candidate->component_count; i++)
        largest = KN_MAX(largest, candidate->components[i].area);
    kn_component digit = {0};
    for (size_t i = 0; i < candidate->component_count; i++)
        if (candidate->components[i].area > largest / 25)
            kn_component_absorb(candidate, &digit, &candidate->components[i]);
    return digit;
}

kn_status kn_finder_normalise(kn_finder *finder, const kn_grey *picture, uint8_t *frame,
                              kn_error *error) {
    kn_candidate *candidate = &finder->trial;
    kn_plane *grey = &finder->level.grey;
    KN_TRY(kn_check_picture(picture, error));
    KN_TRY(kn_plane_shrink(picture, kn_shrink_factor(picture, CROPPED_PIXELS), grey, error));
    KN_TRY(kn_candidate_lift_cropped(candidate, grey, error));
    KN_TRY(kn_candidate_label_components(candidate, grey, error));
    kn_component digit = gather_ink(candidate);
    if (digit.runs)
        kn_candidate_draw_frame(candidate, &digit, finder->width, finder->height, frame);
    else
        memset(frame, 0, (size_t)finder->width * finder->height);
    return KN_OK;
}
