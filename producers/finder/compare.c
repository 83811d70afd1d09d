/* Decides between two readings of one picture. */
#include "producers/finder/candidate.h"

#define COARSER_BY 1.4f /* how much more evidence a coarser candidate needs */
#define COMPARED 128    /* components of each candidate, at most */

/* What a candidate's components hold of those of a finer candidate. */
typedef struct overlap {
    float share;  /* of the finer components, that lie inside a coarser one */
    float ink;    /* of those coarser components, over that of the finer ones in them */
    float height; /* likewise */
    float stroke; /* the coarser components' stroke width, over the finer ones' height */
} overlap;

static bool holds(const kn_candidate *coarse, const kn_component *outer, const kn_candidate *fine,
                  const kn_component *inner) {
    int32_t ratio = 2 * (int32_t)(coarse->scale / fine->scale);
    int32_t x = (inner->left + inner->right) / ratio, y = (inner->top + inner->bottom) / ratio;
    return x >= outer->left && x < outer->right && y >= outer->top && y < outer->bottom;
}

static overlap compare(const kn_candidate *coarse, const kn_candidate *fine) {
    size_t count = KN_MIN(fine->component_count, COMPARED);
    float held = 0, inner_ink = 0, outer_ink = 0, heights = 0, strokes = 0;
    float ratio = (float)coarse->scale / (float)fine->scale;
    for (size_t i = 0; i < KN_MIN(coarse->component_count, COMPARED); i++) {
        const kn_component *outer = &coarse->components[i];
        float before = held;
        for (const kn_component *inner = fine->components; inner < fine->components + count;
             inner++)
            if (holds(coarse, outer, fine, inner)) {
                held++;
                inner_ink += kn_component_ink(inner);
                heights += ratio * kn_component_height(outer) / kn_component_height(inner);
                strokes += ratio * kn_component_stroke(outer) / kn_component_height(inner);
            }
        outer_ink += held > before ? ratio * ratio * kn_component_ink(outer) : 0;
    }
    if (held == 0)
        return (overlap){0};
    return (overlap){held / (float)count, outer_ink / inner_ink, heights / held, strokes / held};
}

bool kn_candidate_beats(const kn_candidate *trial, const kn_candidate *best) {
    if (best->component_count == 0 || trial->scale == best->scale)
        return trial->evidence > best->evidence;
    overlap found = compare(trial, best);
    bool same_place = found.share > 0.7f, same_ink = trial->light == best->light;
    /* The finer candidate saw only the thin parts of thick digits. */
    if (same_place && same_ink && found.ink > 1.3f && found.height < 3)
        return trial->evidence > 0.4f * best->evidence;
    /* The coarser candidate sees the sheet, or the board, that the digits are on. */
    if (same_place && !same_ink && found.stroke > 1.2f)
        return trial->evidence > 16 * best->evidence;
    return trial->evidence > COARSER_BY * best->evidence;
}

/* Several slender, clear digits, and little else. */
bool kn_candidate_is_certain(const kn_candidate *candidate) {
    size_t sure = 0;
    for (size_t i = 0; i < candidate->component_count; i++) {
        const kn_component *component = &candidate->components[i];
        sure += !component->doubtful && component->clarity == 1 &&
                kn_component_length(component) > 10 * kn_component_stroke(component);
    }
    return candidate->tidy && sure >= 3;
}
