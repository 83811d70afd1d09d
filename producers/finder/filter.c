/* Judges each component by itself: could it be writing, or is it a crease, a stain or a piece of
 * the things around the paper? */
#include <math.h>
#include <stdlib.h>

#include "producers/finder/candidate.h"

#define LEAST_HEIGHT 9 /* pixels */
#define LEAST_CONTRAST 0.09f
#define STEPS 17 /* along each side of the walk around a component */

/* Pixels over which the ink rises from paper to its depth. */
static float edge_width(const kn_component *component) {
    return component->depths / (component->edges + 1);
}

/* Cloth, wood and gravel leave few tiles bare.  */
static float bare_share(const kn_candidate *candidate, const kn_component *component) {
    int32_t margin = KN_MAX((component->bottom - component->top) / 3, 3 * KN_TILE);
    int32_t left = KN_MAX(component->left - margin, 0) / KN_TILE;
    int32_t right = KN_MIN((component->right + margin) / KN_TILE, candidate->peak.width - 1);
    int32_t bottom = KN_MIN((component->bottom + margin) / KN_TILE, candidate->peak.height - 1);
    int32_t faint = (int32_t)(0.3f * kn_component_depth(component)), bare = 0, all = 0;
    for (int32_t y = KN_MAX(component->top - margin, 0) / KN_TILE; y <= bottom; y++) {
        const uint8_t *peaks = kn_plane_row(&candidate->peak, y);
        for (int32_t x = left; x <= right; x++)
            bare += peaks[x] <= faint;
        all += right + 1 - left;
    }

    return (float)bare / (float)all;
}

/* Whether the picture is cut so close around one component that it shows nothing of the paper. */
static bool is_tight_crop(const kn_candidate *candidate, const kn_component *component) {
    return candidate->component_count <= 3 &&
           kn_component_height(component) > 0.8f * (float)candidate->ink.height &&
           kn_component_width(component) > 0.6f * (float)candidate->ink.width;
}

static bool is_tangle(const kn_component *component) {
    return kn_component_length(component) >
           3.5f * kn_component_height(component) + 4 * kn_component_width(component);
}

static bool surrounds(const kn_component *outer, const kn_component *inner) {
    int32_t margin = (outer->bottom - outer->top) / 16;
    return inner->left > outer->left + margin && inner->right < outer->right - margin &&
           inner->top > outer->top + margin && inner->bottom < outer->bottom - margin &&
           kn_component_height(inner) > 0.3f * kn_component_height(outer) &&
           kn_component_height(inner) > 3 * kn_component_stroke(inner) &&
           kn_component_contrast(inner) > 0.5f * kn_component_contrast(outer);
}

/* The boxes of a form, or a ring around a digit. The components are in the order of their tops. */
static bool is_enclosure(const kn_candidate *candidate, size_t index) {
    const kn_component *component = &candidate->components[index];
    if (kn_component_length(component) <
        1.45f * (kn_component_width(component) + kn_component_height(component)))
        return false;
    for (size_t i = index + 1;
         i < candidate->component_count && candidate->components[i].top < component->bottom; i++)
        if (surrounds(component, &candidate->components[i]))
            return true;
    return false;
}

void kn_candidate_drop_stains(kn_candidate *candidate) {
    candidate->all_ink = 0;
    for (size_t i = 0; i < candidate->component_count; i++) {
        kn_component *component = &candidate->components[i];
        bool faint = kn_component_depth(component) < 1.3f * (float)candidate->noise ||
                     kn_component_contrast(component) < 0.6f * LEAST_CONTRAST;
        candidate->all_ink += kn_component_ink(component);
        bool along_border = component->at_border > component->outline / 4;
        if (component->area < 4 || faint || along_border || is_tangle(component) ||
            (!is_tight_crop(candidate, component) && bare_share(candidate, component) < 0.2f) ||
            is_enclosure(candidate, i))
            component->runs = 0;
    }
    kn_candidate_sweep(candidate);
}

/* Counts the changes of grey along one side of a walk, `weight` times each. */
static void walk(const kn_plane *grey, int32_t x, int32_t y, int32_t across, int32_t down,
                 uint32_t weight, uint32_t changes[256]) {
    int32_t greys[STEPS + 1];
    for (int32_t step = 0; step <= STEPS; step++)
        greys[step] = kn_plane_at(grey, x + across * step / STEPS, y + down * step / STEPS);
    for (int32_t step = 2; step <= STEPS; step++)
        changes[abs(greys[step] - greys[step - 2])] += weight;
}

/* How much the grey changes on a walk around the component, for each unit of its depth. The largest
 * changes may be ruling or neighbours, so they are left out, and the sides count for less. */
static float roughness_around(const kn_plane *grey, const kn_component *component) {
    int32_t margin = (component->bottom - component->top) / 8 + 2;
    int32_t left = component->left - margin, width = component->right + margin - left;
    int32_t top = component->top - margin, height = component->bottom + margin - top;
    uint32_t changes[256] = {0};
    for (int32_t side = 0; side < 2; side++) {
        walk(grey, left, top + side * height, width, 0, 2, changes);
        walk(grey, left + side * width, top, 0, height, 1, changes);
    }
    return (float)kn_quantile(changes, 0.65f) / kn_component_depth(component);
}

/* Whether the component ends after (x, y), in that direction, without a step in the picture. */
static bool fades_out(const kn_candidate *candidate, const kn_plane *grey, int32_t x, int32_t y,
                      int32_t across, int32_t down, int32_t least_step) {
    int32_t next_x = x + across, next_y = y + down;
    int32_t cut = kn_plane_at(&candidate->cut, next_x / KN_TILE, next_y / KN_TILE);
    int32_t step =
        kn_plane_at(grey, next_x + across, next_y + down) - kn_plane_at(grey, x - across, y - down);
    return kn_plane_at(&candidate->ink, next_x, next_y) <= cut && abs(step) < least_step;
}

/* From afar a sheet on a table is a component too, but one that in places just fades into shade. */
static bool has_edges_all_round(const kn_candidate *candidate, const kn_plane *grey,
                                const kn_component *component) {
    int32_t least = (int32_t)(0.3f * kn_component_depth(component)), fading = 0;
    for (int32_t at = component->first; at != KN_NO_RUN; at = candidate->runs[at].next) {
        kn_run_of_ink run = candidate->runs[at];
        fading += fades_out(candidate, grey, run.left, run.y, -1, 0, least) +
                  fades_out(candidate, grey, run.right - 1, run.y, 1, 0, least);
        for (int32_t x = run.left; x < run.right; x++)
            fading += fades_out(candidate, grey, x, run.y, 0, -1, least) +
                      fades_out(candidate, grey, x, run.y, 0, 1, least);
    }
    return fading < component->outline * 3 / 10;
}

/* A soft shadow looks sharp from afar, so a coarse level takes only strokes too thick for the finer
 * ones, and only with edges that are sharp for their width. */
static bool is_sharp(const kn_candidate *candidate, const kn_plane *grey,
                     const kn_component *component) {
    float edge = edge_width(component), stroke = kn_component_stroke(component);
    if (candidate->halvings == 0)
        return edge < KN_MAX(6, 0.6f * stroke);
    if (candidate->halvings > 2 && !has_edges_all_round(candidate, grey, component))
        return false;
    return (stroke > 4 && edge < 0.65f * stroke) ||
           (candidate->halvings <= 2 && edge < 5 &&
            kn_component_contrast(component) > KN_BOLD_CONTRAST &&
            kn_component_height(component) > 6 * stroke);
}

/* Neither a blot, a dash, a trail of specks nor a scribble. It may be many digits that touch. */
static bool could_be_writing(const kn_component *component) {
    float height = kn_component_height(component), width = kn_component_width(component);
    float stroke = kn_component_stroke(component), length = kn_component_length(component);
    bool blot = height < 2.7f * stroke ||
                (width > 0.5f * height && (float)component->area > 0.8f * width * height);
    bool dash =
        width > 12 * height || (width > 1.5f * height && length < 1.1f * width + 0.6f * height);
    bool specks = length < 0.7f * height || (float)component->runs < 0.8f * height;
    return height >= LEAST_HEIGHT && kn_component_contrast(component) > LEAST_CONTRAST && !blot &&
           !dash && !specks && !is_tangle(component);
}

/* It runs into a mass as dark as itself: a table, or a stroke too thick for this level. */
static bool hangs_on(const kn_component *component) {
    float depth = kn_component_depth(component), paper = component->papers / (float)component->runs;
    return paper - (float)component->shade > 0.6f * depth &&
           (float)(component->shade - component->darkest) < 0.35f * depth;
}

/* Three signs of a texture, each scaled so that writing seldom reaches 1. Writing may show one of
 * them, as small print leaves little paper bare, but clutter shows them all. */
static float disorder_of(const kn_candidate *candidate, const kn_plane *grey,
                         const kn_component *component) {
    float depth = kn_component_depth(component);
    float variance = fmaxf(component->depth_squares / (float)component->runs - depth * depth, 0);
    float unevenness = sqrtf(variance) / depth / 0.35f;
    if (is_tight_crop(candidate, component))
        return 2 * unevenness;
    return unevenness + roughness_around(grey, component) / 0.15f +
           (1 - bare_share(candidate, component)) / 0.6f;
}

/* What is unclear, leaves the picture or hangs on to something is doubtful: more often than not it
 * is no digit, so it will need sound neighbours. */
void kn_candidate_filter_components(kn_candidate *candidate, const kn_plane *grey) {
    float writing = 0;
    for (size_t i = 0; i < candidate->component_count; i++) {
        kn_component *component = &candidate->components[i];
        float disorder =
            could_be_writing(component) ? disorder_of(candidate, grey, component) : INFINITY;
        if (disorder > 2.3f) {
            component->runs = 0;
            continue;
        }
        bool distinct = is_sharp(candidate, grey, component) &&
                        kn_component_depth(component) > 1.8f * (float)candidate->noise;
        component->clarity = distinct ? fminf(fmaxf(1.8f - disorder, 0) / 0.6f, 1) : 0;
        component->doubtful =
            component->clarity == 0 || component->at_border || hangs_on(component);
        writing += kn_component_ink(component);
    }
    candidate->tidy = writing > 0.8f * candidate->all_ink;
    kn_candidate_sweep(candidate);
}
