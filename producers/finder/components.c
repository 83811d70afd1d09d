/* Cuts the ink into runs, and gathers the runs that touch into marks. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "producers/finder/candidate.h"

/* Most tiles hold no stroke. Lists the others of one row of tiles. `flags` is room for a row. */
static int32_t list_inked_tiles(const kn_page *page, int32_t row, uint8_t *restrict flags,
                                int32_t *restrict tiles) {
    const uint8_t *peak = kn_plane_row(&page->peak, row), *cut = kn_plane_row(&page->cut, row);
    size_t width = (size_t)page->peak.width;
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

/* Until the marks are made, `next` is a run's parent in a union-find forest. */
static void cut_row(kn_page *page, int32_t y, const int32_t *tiles, int32_t count) {
    const uint8_t *ink = kn_plane_row(&page->ink, y), *cut = kn_plane_row(&page->cut, y / KN_TILE);
    kn_run_of_ink *runs = page->runs;
    int32_t total = (int32_t)page->run_count, right = -1, width = page->ink.width;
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
    page->run_count = (size_t)total;
}

static int32_t root_of(kn_run_of_ink *runs, int32_t run) {
    while (runs[run].next != run)
        run = runs[run].next = runs[runs[run].next].next;
    return run;
}

/* The earlier root wins, so a mark's root is its first run. */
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

static kn_status cut_runs(kn_page *page, kn_error *error) {
    KN_TRY(kn_reserve(&page->scratch, &page->scratch_capacity,
                      (size_t)page->peak.width * sizeof(int32_t), 1, error));
    int32_t *tiles = (int32_t *)page->scratch, count = 0, above = 0;
    page->run_count = 0;
    for (int32_t y = 0; y < page->ink.height; y++) {
        int32_t first = (int32_t)page->run_count;
        if (y % KN_TILE == 0)
            count = list_inked_tiles(page, y / KN_TILE, page->spare.pixels, tiles);
        KN_TRY(kn_reserve(&page->runs, &page->run_capacity,
                          page->run_count + (size_t)count * KN_TILE, sizeof *page->runs, error));
        cut_row(page, y, tiles, count);
        link_rows(page->runs, above, first, (int32_t)page->run_count);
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
static int32_t bare_pixels(const kn_page *page, kn_run_of_ink run, int32_t y) {
    if (y < 0 || y >= page->ink.height)
        return run.right - run.left;
    const uint8_t *ink = kn_plane_row(&page->ink, y), *cut = kn_plane_row(&page->cut, y / KN_TILE);
    int32_t count = 0;
    for (int32_t x = run.left; x < run.right; x++)
        count += ink[x] <= cut[(uint32_t)x / KN_TILE];
    return count;
}

void kn_mark_take_run(kn_page *page, kn_mark *mark, int32_t index) {
    page->runs[index].next = KN_NO_RUN;
    kn_run_of_ink run = page->runs[index];
    const uint8_t *ink = kn_plane_row(&page->ink, run.y);
    const uint8_t *paper = kn_plane_row(&page->paper, run.y / KN_TILE);
    const uint8_t *shade = kn_plane_row(&page->shade, run.y / KN_TILE);
    int32_t length = run.right - run.left, deepest = run.left;
    for (int32_t x = run.left; x < run.right; x++)
        deepest = ink[x] > ink[deepest] ? x : deepest;
    int32_t tile = deepest / KN_TILE;
    bool along_border = run.y == 0 || run.y == page->ink.height - 1;
    kn_mark own = {
        .first = index,
        .last = index,
        .left = run.left,
        .top = run.y,
        .right = run.right,
        .bottom = run.y + 1,
        .runs = 1,
        .area = length,
        .outline = 2 + bare_pixels(page, run, run.y - 1) + bare_pixels(page, run, run.y + 1),
        .at_border = along_border ? length : (run.left == 0) + (run.right == page->ink.width),
        .darkest = paper[tile] - ink[deepest],
        .shade = KN_MIN(shade[run.left / KN_TILE], shade[(run.right - 1) / KN_TILE]),
        .depths = ink[deepest],
        .depth_squares = (float)(ink[deepest] * ink[deepest]),
        .papers = paper[tile],
    };
    kn_mark_absorb(page, mark, &own);
}

void kn_mark_absorb(kn_page *page, kn_mark *mark, kn_mark *other) {
    if (mark->runs == 0) {
        *mark = *other;
    } else {
        page->runs[mark->last].next = other->first;
        mark->last = other->last;
        mark->left = KN_MIN(mark->left, other->left);
        mark->top = KN_MIN(mark->top, other->top);
        mark->right = KN_MAX(mark->right, other->right);
        mark->bottom = KN_MAX(mark->bottom, other->bottom);
        mark->runs += other->runs;
        mark->area += other->area;
        mark->outline += other->outline;
        mark->at_border += other->at_border;
        mark->darkest = KN_MIN(mark->darkest, other->darkest);
        mark->shade = KN_MIN(mark->shade, other->shade);
        mark->depths += other->depths;
        mark->depth_squares += other->depth_squares;
        mark->papers += other->papers;
        mark->edges += other->edges;
    }
    other->runs = 0;
}

kn_status kn_page_trace_marks(kn_page *page, const kn_plane *grey, kn_error *error) {
    KN_TRY(cut_runs(page, error));
    KN_TRY(kn_reserve(&page->scratch, &page->scratch_capacity, page->run_count * sizeof(int32_t), 1,
                      error));
    int32_t *mark_of = (int32_t *)page->scratch;
    page->mark_count = 0;
    for (int32_t run = 0; run < (int32_t)page->run_count; run++) {
        int32_t parent = page->runs[run].next;
        mark_of[run] = parent == run ? (int32_t)page->mark_count++ : mark_of[parent];
    }
    KN_TRY(kn_reserve(&page->marks, &page->mark_capacity, page->mark_count + 1, sizeof(kn_mark),
                      error));
    memset(page->marks, 0, page->mark_count * sizeof(kn_mark));
    for (int32_t run = 0; run < (int32_t)page->run_count; run++) {
        kn_mark *mark = &page->marks[mark_of[run]];
        kn_mark_take_run(page, mark, run);
        mark->edges += slope_at_ends(grey, page->runs[run]);
    }
    return KN_OK;
}

void kn_page_sweep(kn_page *page) {
    size_t kept = 0;
    for (size_t i = 0; i < page->mark_count; i++)
        if (page->marks[i].runs)
            page->marks[kept++] = page->marks[i];
    page->mark_count = kept;
}
