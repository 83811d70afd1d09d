/* Decides between two readings of one picture. */
#include "producers/finder/candidate.h"

#define COARSER_BY 1.4f /* how much more evidence a coarser page needs */
#define COMPARED 128    /* marks of each page, at most */

/* What a page's marks hold of those of a finer page. */
typedef struct overlap {
    float share;  /* of the finer marks, that lie inside a coarser one */
    float ink;    /* of those coarser marks, over that of the finer ones in them */
    float height; /* likewise */
    float stroke; /* the coarser marks' stroke width, over the finer ones' height */
} overlap;

static bool holds(const kn_page *coarse, const kn_mark *outer, const kn_page *fine,
                  const kn_mark *inner) {
    int32_t ratio = 2 * (int32_t)(coarse->scale / fine->scale);
    int32_t x = (inner->left + inner->right) / ratio, y = (inner->top + inner->bottom) / ratio;
    return x >= outer->left && x < outer->right && y >= outer->top && y < outer->bottom;
}

static overlap compare(const kn_page *coarse, const kn_page *fine) {
    size_t count = KN_MIN(fine->mark_count, COMPARED);
    float held = 0, inner_ink = 0, outer_ink = 0, heights = 0, strokes = 0;
    float ratio = (float)coarse->scale / (float)fine->scale;
    for (size_t i = 0; i < KN_MIN(coarse->mark_count, COMPARED); i++) {
        const kn_mark *outer = &coarse->marks[i];
        float before = held;
        for (const kn_mark *inner = fine->marks; inner < fine->marks + count; inner++)
            if (holds(coarse, outer, fine, inner)) {
                held++;
                inner_ink += kn_mark_ink(inner);
                heights += ratio * kn_mark_height(outer) / kn_mark_height(inner);
                strokes += ratio * kn_mark_stroke(outer) / kn_mark_height(inner);
            }
        outer_ink += held > before ? ratio * ratio * kn_mark_ink(outer) : 0;
    }
    if (held == 0)
        return (overlap){0};
    return (overlap){held / (float)count, outer_ink / inner_ink, heights / held, strokes / held};
}

bool kn_page_beats(const kn_page *trial, const kn_page *best) {
    if (best->mark_count == 0 || trial->scale == best->scale)
        return trial->evidence > best->evidence;
    overlap found = compare(trial, best);
    bool same_place = found.share > 0.7f, same_ink = trial->light == best->light;
    /* The finer page saw only the thin parts of thick digits. */
    if (same_place && same_ink && found.ink > 1.3f && found.height < 3)
        return trial->evidence > 0.4f * best->evidence;
    /* The coarser page sees the sheet, or the board, that the digits are on. */
    if (same_place && !same_ink && found.stroke > 1.2f)
        return trial->evidence > 16 * best->evidence;
    return trial->evidence > COARSER_BY * best->evidence;
}

/* Several slender, clear digits, and little else. */
bool kn_page_is_certain(const kn_page *page) {
    size_t sure = 0;
    for (size_t i = 0; i < page->mark_count; i++) {
        const kn_mark *mark = &page->marks[i];
        sure += !mark->doubtful && mark->clarity == 1 &&
                kn_mark_length(mark) > 10 * kn_mark_stroke(mark);
    }
    return page->tidy && sure >= 3;
}
