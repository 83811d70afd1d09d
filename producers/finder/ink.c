/* Tells ink from paper. The paper is what remains when all that is narrower than a window has been
 * closed over, so shadows and the edges of tables count as paper, however sharp they are. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "producers/finder/candidate.h"

#define PAPER_REACH 3 /* tiles: strokes up to about 24 pixels wide are closed over */
#define PEAK_REACH 2
#define LEAST_INK 7 /* grey levels */

/* The quieter tiles are bare paper, and their range is its grain. */
kn_status kn_level_survey(kn_level *level, kn_error *error) {
    kn_grey grey = kn_plane_view(&level->grey);
    KN_TRY(kn_plane_tiles(&grey, &level->darkest, &level->brightest, error));
    uint32_t ranges[256] = {0};
    size_t tiles = (size_t)level->darkest.width * (size_t)level->darkest.height;
    for (size_t i = 0; i < tiles; i += 1 + tiles / 4096)
        ranges[level->brightest.pixels[i] - level->darkest.pixels[i]]++;
    level->noise = KN_MIN(LEAST_INK + 5 * kn_quantile(ranges, 0.1f) / 2, 128);
    return KN_OK;
}

static kn_status resize(kn_candidate *candidate, const kn_plane *grey, kn_error *error) {
    kn_plane *tiled[] = {&candidate->paper, &candidate->peak, &candidate->cut, &candidate->shade,
                         &candidate->spare};
    for (size_t i = 0; i < sizeof tiled / sizeof(kn_plane *); i++)
        KN_TRY(kn_plane_resize(tiled[i], (grey->width + KN_TILE - 1) / KN_TILE,
                               (grey->height + KN_TILE - 1) / KN_TILE, error));
    KN_TRY(kn_reserve(&candidate->scratch, &candidate->scratch_capacity,
                      (size_t)grey->width + KN_TILE, 1, error));
    candidate->slope = 0;
    return kn_plane_resize(&candidate->ink, grey->width, grey->height, error);
}

void kn_candidate_free(kn_candidate *candidate) {
    kn_plane *planes[] = {&candidate->ink, &candidate->paper, &candidate->peak,
                          &candidate->cut, &candidate->shade, &candidate->spare};
    for (size_t i = 0; i < sizeof planes / sizeof(kn_plane *); i++)
        free(planes[i]->pixels);
    free(candidate->runs);
    free(candidate->components);
    free(candidate->scratch);
}

static size_t count_tiles(const kn_candidate *candidate) {
    return (size_t)candidate->paper.width * (size_t)candidate->paper.height;
}

static void subtract(const uint8_t *paper, const uint8_t *grey, uint8_t flip, size_t count,
                     uint8_t *out) {
    for (size_t i = 0; i < count; i++) {
        uint8_t own = paper[i], other = grey[i] ^ flip;
        out[i] = (uint8_t)(own - (other < own ? other : own));
    }
}

static void repeat_tiles(const uint8_t *tiles, size_t count, uint8_t *restrict pixels) {
    for (size_t tile = 0; tile < count; tile++)
        for (size_t i = 0; i < KN_TILE; i++)
            pixels[tile * KN_TILE + i] = tiles[tile];
}

static void subtract_paper(kn_candidate *candidate, const kn_plane *grey, uint8_t flip) {
    uint8_t *wide = candidate->scratch;
    size_t tiles = (size_t)candidate->paper.width;
    for (int32_t y = 0; y < grey->height; y++) {
        const uint8_t *paper = kn_plane_row(&candidate->paper, y / KN_TILE);
        if (y % KN_TILE == 0)
            repeat_tiles(paper, tiles, wide);
        subtract(wide, kn_plane_row(grey, y), flip, (size_t)grey->width,
                 kn_plane_row(&candidate->ink, y));
    }
}

/* Faint ruling falls under the cut near a darker stroke, which parts the two. */
static void set_cuts(kn_candidate *candidate) {
    kn_plane_copy(&candidate->peak, 0, &candidate->cut);
    kn_plane_dilate(&candidate->cut, PEAK_REACH, &candidate->spare);
    uint8_t *cuts = candidate->cut.pixels, noise = (uint8_t)candidate->noise;
    for (size_t i = 0, tiles = count_tiles(candidate); i < tiles; i++) {
        uint8_t cut = (uint8_t)((uint16_t)(cuts[i] * (uint16_t)(KN_CUT_SHARE * 256)) >> 8);
        cuts[i] = cut > noise ? cut : noise;
    }
}

static float boldness_of(const kn_candidate *candidate) {
    uint64_t sum = 0;
    uint8_t noise = (uint8_t)candidate->noise;
    for (int32_t y = 0; y < candidate->peak.height; y++) {
        const uint8_t *peaks = kn_plane_row(&candidate->peak, y);
        uint32_t row_sum = 0;
        for (int32_t x = 0; x < candidate->peak.width; x++) {
            uint8_t over = (uint8_t)(peaks[x] - (noise < peaks[x] ? noise : peaks[x]));
            row_sum += (uint16_t)(over * over);
        }
        sum += row_sum;
    }
    return (float)sum * (float)candidate->scale * (float)candidate->scale;
}

kn_status kn_candidate_find_paper(kn_candidate *candidate, const kn_level *level, bool light,
                                  kn_error *error) {
    KN_TRY(resize(candidate, &level->grey, error));
    candidate->scale = level->scale;
    candidate->halvings = level->halvings;
    candidate->noise = level->noise;
    candidate->light = light;
    uint8_t flip = light ? 255 : 0;
    kn_plane_copy(light ? &level->darkest : &level->brightest, flip, &candidate->paper);
    kn_plane_dilate(&candidate->paper, PAPER_REACH, &candidate->spare);
    /* One tile further, or the dark half of a tile on a shadow's edge would be ink. */
    kn_plane_erode(&candidate->paper, PAPER_REACH + 1, &candidate->spare);
    const kn_plane *inkiest = light ? &level->brightest : &level->darkest;
    subtract(candidate->paper.pixels, inkiest->pixels, flip, count_tiles(candidate),
             candidate->peak.pixels);
    candidate->boldness = boldness_of(candidate);
    return KN_OK;
}

void kn_candidate_lift_ink(kn_candidate *candidate, const kn_level *level) {
    subtract_paper(candidate, &level->grey, candidate->light ? 255 : 0);
    kn_plane_copy(&candidate->paper, 0, &candidate->shade);
    kn_plane_erode(&candidate->shade, PEAK_REACH, &candidate->spare);
    set_cuts(candidate);
}

/* A tight crop's ink may fill most of it and much of its edge, but seldom its corners. */
static int32_t border_grey(const kn_plane *grey) {
    uint32_t counts[256] = {0};
    int32_t right = grey->width - 1, bottom = grey->height - 1;
    for (int32_t x = 0; x <= right; x++) {
        counts[kn_plane_at(grey, x, 0)]++;
        counts[kn_plane_at(grey, x, bottom)]++;
    }
    for (int32_t y = 0; y <= bottom; y++) {
        counts[kn_plane_at(grey, 0, y)]++;
        counts[kn_plane_at(grey, right, y)]++;
    }
    for (int32_t corner = 0; corner < 4; corner++)
        counts[kn_plane_at(grey, corner % 2 * right, corner / 2 * bottom)] +=
            (uint32_t)(right + bottom) / 2;
    return kn_quantile(counts, 0.5f);
}

kn_status kn_candidate_lift_cropped(kn_candidate *candidate, const kn_plane *grey,
                                    kn_error *error) {
    KN_TRY(resize(candidate, grey, error));
    uint32_t counts[256] = {0};
    for (size_t i = 0; i < (size_t)grey->width * (size_t)grey->height; i++)
        counts[grey->pixels[i]]++;
    int32_t paper = border_grey(grey);
    int32_t darker = paper - kn_quantile(counts, 0.001f);
    int32_t lighter = kn_quantile(counts, 0.999f) - paper;
    uint8_t flip = lighter > darker ? 255 : 0;
    int32_t cut = (int32_t)(KN_CUT_SHARE * (float)KN_MAX(darker, lighter));
    size_t tiles = count_tiles(candidate);
    memset(candidate->paper.pixels, paper ^ flip, tiles);
    memset(candidate->peak.pixels, 255, tiles);
    memset(candidate->cut.pixels, KN_MAX(cut, 2 * LEAST_INK), tiles);
    memset(candidate->shade.pixels, paper ^ flip, tiles);
    subtract_paper(candidate, grey, flip);
    return KN_OK;
}
