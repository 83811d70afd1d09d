/* Cuts the ink into runs, and gathers the runs that touch into components. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "producers/finder/candidate.h"

/* Most tiles hold no stroke. Lists the others of one row of tiles. `flags` is room for a row. */
static int32_t list_inked_tiles(const kn_candidate *candidate, int32_t row, uint8_t *restrict flags,
                                int32_t *restrict tiles) {
    const uint8_t *peak = kn_plane_row(&candidate->peak, row),
                  *cut = kn_plane_row(&candidate->cut, row);
    size_t width = (size_t)candidate->peak.width;
    for (size_t tile = 0; tile < width; tile++)
        flags[tile] = peak[tile] > cut[tile];
    int32_t count = 0;
    for (size_t tile = 0; tile < width; tile++) {
        const uint8_t *next = flags[tile] ? flags + tile : memchr(flags + tile, 1, width - tile);
        if (!next)
            break;
        tile = (size_t)(next - flags);
        tiles[count++] = (int32_t)tile;
    }
    return count;
}

/* Until the components are made, `next` is a run's parent in a union-find forest. */
static void cut_row(kn_candidate *candidate, int32_t y, const int32_t *tiles, int32_t count) {
    const uint8_t *ink = kn_plane_row(&candidate->ink, y),
                  *cut = kn_plane_row(&candidate->cut, y / KN_TILE);
    kn_run_of_ink *runs = candidate->runs;
    int32_t total = (int32_t)candidate->run_count, right = -1, width = candidate->ink.width;
    for (int32_t i = 0; i < count; i++) {
        int32_t first = tiles[i] * KN_TILE, end = KN_MIN(first + KN_TILE, width),
                least = cut[tiles[i]];
        for (int32_t x = first; x < end; x++) {
            if (ink[x] <= least)
                continue;
            if (x != right) {
                runs[total] = (kn_run_of_ink){y, x, x, total};
                total++;
            }
            runs[total - 1].right = right = x + 1;
        }
    }
    candidate->run_count = (size_t)total;
}

static int32_t root_of(kn_run_of_ink *runs, int32_t run) {
    while (runs[run].next != run)
        run = runs[run].next = runs[runs[run].next].next;
    return run;
}

/* The earlier root wins, so a component's root is its first run. */
static void link_rows(kn_run_of_ink *runs, int32_t above, int32_t first, int32_t end) {
    for (int32_t own = first; above < first && own < end;) {
        if (runs[above].left <= runs[own].right && runs[own].left <= runs[above].right) {
            int32_t a = root_of(runs, above), b = root_of(runs, own);
            runs[KN_MAX(a, b)].next = KN_MIN(a, b);
        }
        if (runs[above].right < runs[own].right)
            above++;
        else
            own++;
    }
}

static kn_status cut_runs(kn_candidate *candidate, kn_error *error) {
    KN_TRY(kn_reserve(&candidate->scratch, &candidate->scratch_capacity,
                      (size_t)candidate->peak.width * sizeof(int32_t), 1, error));
    int32_t *tiles = (int32_t *)candidate->scratch, count = 0, above = 0;
    candidate->run_count = 0;
    for (int32_t y = 0; y < candidate->ink.height; y++) {
        int32_t first = (int32_t)candidate->run_count;
        if (y % KN_TILE == 0)
            count = list_inked_tiles(candidate, y / KN_TILE, candidate->spare.pixels, tiles);
        KN_TRY(kn_reserve(&candidate->runs, &candidate->run_capacity,
                          candidate->run_count + (size_t)count * KN_TILE, sizeof *candidate->runs,
                          error));
        cut_row(candidate, y, tiles, count);
        link_rows(candidate->runs, above, first, (int32_t)candidate->run_count);
        above = first;
    }
    return KN_OK;
}

static float slope_at_ends(const kn_plane *grey, kn_run_of_ink run) {
    const uint8_t *above = kn_plane_row(grey, KN_MAX(run.y - 1, 0)),
                  *own = kn_plane_row(grey, run.y);
    const uint8_t *below = kn_plane_row(grey, KN_MIN(run.y + 1, grey->height - 1));
    float sum = 0;
    for (int end = 0; end < 2; end++) {
        int32_t x = end ? run.right - 1 : run.left, down = below[x] - above[x];
        int32_t across = own[KN_MIN(x + 1, grey->width - 1)] - own[KN_MAX(x - 1, 0)];
        sum += sqrtf((float)(across * across + down * down));
    }
    return sum / 4;
}

/* The pixels of row y, over a run's columns, that are no stroke. */
static int32_t bare_pixels(const kn_candidate *candidate, kn_run_of_ink run, int32_t y) {
    if (y < 0 || y >= candidate->ink.height)
        return run.right - run.left;
    const uint8_t *ink = kn_plane_row(&candidate->ink, y),
                  *cut = kn_plane_row(&candidate->cut, y / KN_TILE);
    int32_t count = 0;
    for (int32_t x = run.left; x < run.right; x++)
        count += ink[x] <= cut[(uint32_t)x / KN_TILE];
    return count;
}

void kn_component_take_run(kn_candidate *candidate, kn_component *component, int32_t index) {
    candidate->runs[index].next = KN_NO_RUN;
    kn_run_of_ink run = candidate->runs[index];
    const uint8_t *ink = kn_plane_row(&candidate->ink, run.y);
    const uint8_t *paper = kn_plane_row(&candidate->paper, run.y / KN_TILE);
    const uint8_t *shade = kn_plane_row(&candidate->shade, run.y / KN_TILE);
    int32_t length = run.right - run.left, deepest = run.left;
    for (int32_t x = run.left; x < run.right; x++)
        deepest = ink[x] > ink[deepest] ? x : deepest;
    int32_t tile = deepest / KN_TILE;
    bool along_border = run.y == 0 || run.y == candidate->ink.height - 1;
    kn_component own = {
        .first = index,
        .last = index,
        .left = run.left,
        .top = run.y,
        .right = run.right,
        .bottom = run.y + 1,
        .runs = 1,
        .area = length,
        .outline =
            2 + bare_pixels(candidate, run, run.y - 1) + bare_pixels(candidate, run, run.y + 1),
        .at_border = along_border ? length : (run.left == 0) + (run.right == candidate->ink.width),
        .darkest = paper[tile] - ink[deepest],
        .shade = KN_MIN(shade[run.left / KN_TILE], shade[(run.right - 1) / KN_TILE]),
        .depths = ink[deepest],
        .depth_squares = (float)(ink[deepest] * ink[deepest]),
        .papers = paper[tile],
    };
    kn_component_absorb(candidate, component, &own);
}

void kn_component_absorb(kn_candidate *candidate, kn_component *component, kn_component *other) {
    if (component->runs == 0) {
        *component = *other;
    } else {
        candidate->runs[component->last].next = other->first;
        component->last = other->last;
        component->left = KN_MIN(component->left, other->left);
        component->top = KN_MIN(component->top, other->top);
        component->right = KN_MAX(component->right, other->right);
        component->bottom = KN_MAX(component->bottom, other->bottom);
        component->runs += other->runs;
        component->area += other->area;
        component->outline += other->outline;
        component->at_border += other->at_border;
        component->darkest = KN_MIN(component->darkest, other->darkest);
        component->shade = KN_MIN(component->shade, other->shade);
        component->depths += other->depths;
        component->depth_squares += other->depth_squares;
        component->papers += other->papers;
        component->edges += other->edges;
    }
    other->runs = 0;
}

kn_status kn_candidate_label_components(kn_candidate *candidate, const kn_plane *grey,
                                        kn_error *error) {
    KN_TRY(cut_runs(candidate, error));
    KN_TRY(kn_reserve(&candidate->scratch, &candidate->scratch_capacity,
                      candidate->run_count * sizeof(int32_t), 1, error));
    int32_t *component_of = (int32_t *)candidate->scratch;
    candidate->component_count = 0;
    for (int32_t run = 0; run < (int32_t)candidate->run_count; run++) {
        int32_t parent = candidate->runs[run].next;
        component_of[run] =
            parent == run ? (int32_t)candidate->component_count++ : component_of[parent];
    }
    KN_TRY(kn_reserve(&candidate->components, &candidate->component_capacity,
                      candidate->component_count + 1, sizeof(kn_component), error));
    memset(candidate->components, 0, candidate->component_count * sizeof(kn_component));
    for (int32_t run = 0; run < (int32_t)candidate->run_count; run++) {
        kn_component *component = &candidate->components[component_of[run]];
        kn_component_take_run(candidate, component, run);
        component->edges += slope_at_ends(grey, candidate->runs[run]);
    }
    return KN_OK;
}

void kn_candidate_sweep(kn_candidate *candidate) {
    size_t kept = 0;
    for (size_t i = 0; i < candidate->component_count; i++)
        if (candidate->components[i].runs)
            candidate->components[kept++] = candidate->components[i];
    candidate->component_count = kept;
}
