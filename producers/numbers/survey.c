#include "producers/numbers/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* A finer level is left to the finder. */
#define MOST_GRID_PIXELS 1000000

/* For each batch of levels. These bound a picture's work. */
enum { MOST_PROPOSALS = 12000, MOST_ALIGNED = 6000, MOST_IN_DOUBT = 400 };

/* A level with fewer windows is not worth waiting for the coarser ones' digits. */
enum { MANY_WINDOWS = 4000 };

/* The log-odds that a candidate needs: from the proposer, from the aligner, and for a second look.
 */
#define PROPOSED (-0.5F)
#define ALIGNED (-2.0F)
#define WORTH_A_LOOK (-2.0F)

/* The same in an eager search. */
#define EAGERLY_PROPOSED (-2.5F)
#define EAGERLY_ALIGNED (-5.0F)
#define EAGERLY_WORTH_A_LOOK (-4.0F)

/* A log-probability. */
#define BEYOND_DOUBT (-0.01F)

/* Pixels of a window within which boxes are the same, after each network. */
#define SAME_PROPOSAL 3.0F
#define SAME_ALIGNED 2.0F
#define SAME_CLASSIFIED 1.5F

#define ALIGNMENTS 2

void kn_candidates_free(kn_candidates *candidates) {
    free(candidates->pending.at);
    free(candidates->classified.at);
    free(candidates->views.at);
}

static bool is_known(const kn_glyphs *classified, const kn_glyph *glyph) {
    for (size_t i = 0; i < classified->count; i++)
        if (kn_boxes_agree(&classified->at[i].box, &glyph->box, 1))
            return true;
    return false;
}

kn_status kn_settle_pending(kn_scene *scene, bool is_eager, kn_candidates *candidates,
                            kn_error *error) {
    kn_glyphs *pending = &candidates->pending;
    float least = is_eager ? EAGERLY_ALIGNED : ALIGNED;
    kn_drop_repeats(pending, SAME_PROPOSAL, MOST_PROPOSALS);
    for (int pass = 0; pass < ALIGNMENTS; pass++) {
        KN_TRY(kn_align(scene, least, pending, error));
        kn_drop_repeats(pending, SAME_ALIGNED, MOST_ALIGNED);
    }
    size_t fresh = 0;
    for (size_t i = 0; i < pending->count; i++)
        if (!is_known(&candidates->classified, &pending->at[i]))
            pending->at[fresh++] = pending->at[i];
    pending->count = 0;
    KN_TRY(kn_classify(scene, pending->at, fresh, error));
    for (size_t i = 0; i < fresh; i++)
        if (pending->at[i].odds > (is_eager ? -12 : -5))
            KN_TRY(kn_glyphs_add(&candidates->classified, &pending->at[i], error));
    return KN_OK;
}

/* A digit's strokes are most of the work at the finer levels, and hide no smaller digits. */
static void skip_under(kn_grid *grid, const kn_glyph_box *box) {
    float tile = KN_TILE * grid->scale;
    float across = (box->width + fabsf(box->slant) * box->height / 2) / 2 / tile + 1.5F;
    float down = box->height / 2 / tile + 1.5F;
    int32_t left = kn_clamp((int32_t)(box->x / tile - across), 0, grid->darkest.width);
    int32_t right = kn_clamp((int32_t)(box->x / tile + across + 1), left, grid->darkest.width);
    int32_t bottom = KN_MIN((int32_t)(box->y / tile + down + 1), grid->darkest.height);
    for (int32_t y = KN_MAX((int32_t)(box->y / tile - down), 0); y < bottom; y++)
        memset(kn_plane_row(&grid->brightest, y) + left, 0, (size_t)(right - left));
}

static void skip_under_digits(kn_grid *grid, const kn_glyphs *classified, float least_odds) {
    for (const kn_glyph *glyph = classified->at; glyph < KN_END(classified->at, classified->count);
         glyph++)
        if (glyph->odds > least_odds && glyph->box.height > 2.6F * KN_GRID_GLYPH * grid->scale)
            skip_under(grid, &glyph->box);
}

kn_status kn_survey_scene(kn_scene *scene, bool is_eager, int32_t least_range,
                          kn_candidates *candidates, kn_error *error) {
    const kn_pyramid *pyramid = &scene->pyramid;
    for (uint32_t level = pyramid->count; level-- > 0;) {
        size_t pixels = (size_t)pyramid->levels[level].width * pyramid->levels[level].height;
        if (pixels > MOST_GRID_PIXELS)
            break;
        KN_TRY(kn_grid_lay(&scene->grid, pyramid, level, error));
        if (pixels > (size_t)MANY_WINDOWS * KN_TILE * KN_TILE) {
            scene->grid.least_range = KN_MAX(scene->grid.least_range, least_range);
            KN_TRY(kn_settle_pending(scene, is_eager, candidates, error));
            skip_under_digits(&scene->grid, &candidates->classified, least_range ? 0 : 5);
        }
        KN_TRY(
            kn_propose(scene, is_eager ? EAGERLY_PROPOSED : PROPOSED, &candidates->pending, error));
    }
    return kn_settle_pending(scene, is_eager, candidates, error);
}

/* --- A second look --- */

/* In pixels of the window, and as factors. */
static const struct {
    float right, down, wider, higher;
} views[] = {{1, 0, 1.1F, 1}, {-1, 0, 0.9F, 1}, {0, 0.8F, 1, 1.07F}, {0, -0.8F, 1, 0.93F}};

static bool is_in_doubt(const kn_glyph *glyph, bool is_eager) {
    return !glyph->is_final && glyph->odds > (is_eager ? EAGERLY_WORTH_A_LOOK : WORTH_A_LOOK) &&
           glyph->outputs[KN_ZERO + glyph->digit] < BEYOND_DOUBT;
}

static kn_status add_views(const kn_glyph *glyph, kn_glyphs *all, kn_error *error) {
    for (size_t i = 0; i < KN_COUNT(views); i++) {
        kn_glyph view = *glyph;
        view.box.x += views[i].right * kn_step_across(&glyph->box);
        view.box.y += views[i].down * kn_step_down(&glyph->box);
        view.box.width *= views[i].wider;
        view.box.height *= views[i].higher;
        KN_TRY(kn_glyphs_add(all, &view, error));
    }
    return KN_OK;
}

static void take_mean(kn_glyph *glyph, const kn_glyph *seen) {
    const size_t count = KN_COUNT(views);
    for (size_t output = 0; output < KN_CLASSIFIER_KINDS; output++) {
        for (size_t i = 0; i < count; i++)
            glyph->outputs[output] += seen[i].outputs[output];
        glyph->outputs[output] /= (float)count + 1;
    }
    kn_glyph_decide(glyph);
    glyph->is_final = true;
}

kn_status kn_look_again(kn_scene *scene, bool is_eager, kn_candidates *candidates,
                        kn_error *error) {
    kn_glyphs *classified = &candidates->classified, *seen = &candidates->views;
    size_t end = seen->count = 0;
    kn_drop_repeats(classified, SAME_CLASSIFIED, MOST_ALIGNED);
    for (; end < classified->count && seen->count < MOST_IN_DOUBT * KN_COUNT(views); end++)
        if (is_in_doubt(&classified->at[end], is_eager))
            KN_TRY(add_views(&classified->at[end], seen, error));
    KN_TRY(kn_classify(scene, seen->at, seen->count, error));
    for (size_t i = 0, next = 0; i < end; i++)
        if (is_in_doubt(&classified->at[i], is_eager)) {
            take_mean(&classified->at[i], seen->at + next);
            next += KN_COUNT(views);
        }
    return KN_OK;
}
