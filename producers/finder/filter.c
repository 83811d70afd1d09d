/* Judges each mark by itself: could it be writing, or is it a crease, a stain or a piece of the
 * things around the paper? */
#include <math.h>
#include <stdlib.h>

#include "producers/finder/candidate.h"

#define LEAST_HEIGHT 9 /* pixels */
#define LEAST_CONTRAST 0.09f
#define STEPS 17 /* along each side of the walk around a mark */

/* Pixels over which the ink rises from paper to its depth. */
static float edge_width(const kn_mark *mark) {
    return mark->depths / (mark->edges + 1);
}

/* Cloth, wood and gravel leave few tiles bare.  */
static float bare_share(const kn_page *page, const kn_mark *mark) {
    int32_t margin = KN_MAX((mark->bottom - mark->top) / 3, 3 * KN_TILE);
    int32_t left = KN_MAX(mark->left - margin, 0) / KN_TILE;
    int32_t right = KN_MIN((mark->right + margin) / KN_TILE, page->peak.width - 1);
    int32_t bottom = KN_MIN((mark->bottom + margin) / KN_TILE, page->peak.height - 1);
    int32_t faint = (int32_t)(0.3f * kn_mark_depth(mark)), bare = 0, all = 0;
    for (int32_t y = KN_MAX(mark->top - margin, 0) / KN_TILE; y <= bottom; y++) {
        const uint8_t *peaks = kn_plane_row(&page->peak, y);
        for (int32_t x = left; x <= right; x++)
            bare += peaks[x] <= faint;
        all += right + 1 - left;
    }

    return (float)bare / (float)all;
}

/* Whether the picture is cut so close around one mark that it shows nothing of the paper. */
static bool is_tight_crop(const kn_page *page, const kn_mark *mark) {
    return page->mark_count <= 3 && kn_mark_height(mark) > 0.8f * (float)page->ink.height &&
           kn_mark_width(mark) > 0.6f * (float)page->ink.width;
}

static bool is_tangle(const kn_mark *mark) {
    return kn_mark_length(mark) > 3.5f * kn_mark_height(mark) + 4 * kn_mark_width(mark);
}

static bool surrounds(const kn_mark *outer, const kn_mark *inner) {
    int32_t margin = (outer->bottom - outer->top) / 16;
    return inner->left > outer->left + margin && inner->right < outer->right - margin &&
           inner->top > outer->top + margin && inner->bottom < outer->bottom - margin &&
           kn_mark_height(inner) > 0.3f * kn_mark_height(outer) &&
           kn_mark_height(inner) > 3 * kn_mark_stroke(inner) &&
           kn_mark_contrast(inner) > 0.5f * kn_mark_contrast(outer);
}

/* The boxes of a form, or a ring around a digit. The marks are in the order of their tops. */
static bool is_enclosure(const kn_page *page, size_t index) {
    const kn_mark *mark = &page->marks[index];
    if (kn_mark_length(mark) < 1.45f * (kn_mark_width(mark) + kn_mark_height(mark)))
        return false;
    for (size_t i = index + 1; i < page->mark_count && page->marks[i].top < mark->bottom; i++)
        if (surrounds(mark, &page->marks[i]))
            return true;
    return false;
}

void kn_page_drop_stains(kn_page *page) {
    page->all_ink = 0;
    for (size_t i = 0; i < page->mark_count; i++) {
        kn_mark *mark = &page->marks[i];
        bool faint = kn_mark_depth(mark) < 1.3f * (float)page->noise ||
                     kn_mark_contrast(mark) < 0.6f * LEAST_CONTRAST;
        page->all_ink += kn_mark_ink(mark);
        bool along_border = mark->at_border > mark->outline / 4;
        if (mark->area < 4 || faint || along_border || is_tangle(mark) ||
            (!is_tight_crop(page, mark) && bare_share(page, mark) < 0.2f) || is_enclosure(page, i))
            mark->runs = 0;
    }
    kn_page_sweep(page);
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

/* How much the grey changes on a walk around the mark, for each unit of its depth. The largest
 * changes may be ruling or neighbours, so they are left out, and the sides count for less. */
static float roughness_around(const kn_plane *grey, const kn_mark *mark) {
    int32_t margin = (mark->bottom - mark->top) / 8 + 2;
    int32_t left = mark->left - margin, width = mark->right + margin - left;
    int32_t top = mark->top - margin, height = mark->bottom + margin - top;
    uint32_t changes[256] = {0};
    for (int32_t side = 0; side < 2; side++) {
        walk(grey, left, top + side * height, width, 0, 2, changes);
        walk(grey, left + side * width, top, 0, height, 1, changes);
    }
    return (float)kn_quantile(changes, 0.65f) / kn_mark_depth(mark);
}

/* Whether the mark ends after (x, y), in the direction given, without a step in the picture. */
static bool fades_out(const kn_page *page, const kn_plane *grey, int32_t x, int32_t y,
                      int32_t across, int32_t down, int32_t least_step) {
    int32_t next_x = x + across, next_y = y + down;
    int32_t cut = kn_plane_at(&page->cut, next_x / KN_TILE, next_y / KN_TILE);
    int32_t step =
        kn_plane_at(grey, next_x + across, next_y + down) - kn_plane_at(grey, x - across, y - down);
    return kn_plane_at(&page->ink, next_x, next_y) <= cut && abs(step) < least_step;
}

/* From afar a sheet on a table is a mark too, but one that in places just fades into shade. */
static bool has_edges_all_round(const kn_page *page, const kn_plane *grey, const kn_mark *mark) {
    int32_t least = (int32_t)(0.3f * kn_mark_depth(mark)), fading = 0;
    for (int32_t at = mark->first; at != KN_NO_RUN; at = page->runs[at].next) {
        kn_run_of_ink run = page->runs[at];
        fading += fades_out(page, grey, run.left, run.y, -1, 0, least) +
                  fades_out(page, grey, run.right - 1, run.y, 1, 0, least);
        for (int32_t x = run.left; x < run.right; x++)
            fading += fades_out(page, grey, x, run.y, 0, -1, least) +
                      fades_out(page, grey, x, run.y, 0, 1, least);
    }
    return fading < mark->outline * 3 / 10;
}

/* A soft shadow looks sharp from afar, so a coarse level takes only strokes too thick for the finer
 * ones, and only with edges that are sharp for their width. */
static bool is_sharp(const kn_page *page, const kn_plane *grey, const kn_mark *mark) {
    float edge = edge_width(mark), stroke = kn_mark_stroke(mark);
    if (page->halvings == 0)
        return edge < KN_MAX(6, 0.6f * stroke);
    if (page->halvings > 2 && !has_edges_all_round(page, grey, mark))
        return false;
    return (stroke > 4 && edge < 0.65f * stroke) ||
           (page->halvings <= 2 && edge < 5 && kn_mark_contrast(mark) > KN_BOLD_CONTRAST &&
            kn_mark_height(mark) > 6 * stroke);
}

/* Neither a blot, a dash, a trail of specks nor a scribble. It may be many digits that touch. */
static bool could_be_writing(const kn_mark *mark) {
    float height = kn_mark_height(mark), width = kn_mark_width(mark);
    float stroke = kn_mark_stroke(mark), length = kn_mark_length(mark);
    bool blot = height < 2.7f * stroke ||
                (width > 0.5f * height && (float)mark->area > 0.8f * width * height);
    bool dash =
        width > 12 * height || (width > 1.5f * height && length < 1.1f * width + 0.6f * height);
    bool specks = length < 0.7f * height || (float)mark->runs < 0.8f * height;
    return height >= LEAST_HEIGHT && kn_mark_contrast(mark) > LEAST_CONTRAST && !blot && !dash &&
           !specks && !is_tangle(mark);
}

/* It runs into a mass as dark as itself: a table, or a stroke too thick for this level. */
static bool hangs_on(const kn_mark *mark) {
    float depth = kn_mark_depth(mark), paper = mark->papers / (float)mark->runs;
    return paper - (float)mark->shade > 0.6f * depth &&
           (float)(mark->shade - mark->darkest) < 0.35f * depth;
}

/* Three signs of a texture, each scaled so that writing seldom reaches 1. Writing may show one of
 * them, as small print leaves little paper bare, but clutter shows them all. */
static float disorder_of(const kn_page *page, const kn_plane *grey, const kn_mark *mark) {
    float depth = kn_mark_depth(mark);
    float variance = fmaxf(mark->depth_squares / (float)mark->runs - depth * depth, 0);
    float unevenness = sqrtf(variance) / depth / 0.35f;
    if (is_tight_crop(page, mark))
        return 2 * unevenness;
    return unevenness + roughness_around(grey, mark) / 0.15f + (1 - bare_share(page, mark)) / 0.6f;
}

/* What is unclear, leaves the picture or hangs on to something is doubtful: more often than not it
 * is no digit, so it will need sound neighbours. */
void kn_page_appraise_marks(kn_page *page, const kn_plane *grey) {
    float writing = 0;
    for (size_t i = 0; i < page->mark_count; i++) {
        kn_mark *mark = &page->marks[i];
        float disorder = could_be_writing(mark) ? disorder_of(page, grey, mark) : INFINITY;
        if (disorder > 2.3f) {
            mark->runs = 0;
            continue;
        }
        bool distinct =
            is_sharp(page, grey, mark) && kn_mark_depth(mark) > 1.8f * (float)page->noise;
        mark->clarity = distinct ? fminf(fmaxf(1.8f - disorder, 0) / 0.6f, 1) : 0;
        mark->doubtful = mark->clarity == 0 || mark->at_border || hangs_on(mark);
        writing += kn_mark_ink(mark);
    }
    page->tidy = writing > 0.8f * page->all_ink;
    kn_page_sweep(page);
}
