/* Parts digits that touch. A mark that is too wide for one is cut where a straight line, upright or
 * leaning, meets the least ink and leaves a whole digit's height on either side. */
#include <math.h>

#include "base/error.h"
#include "producers/finder/candidate.h"

#define PLACES 24 /* tried across a mark */

typedef struct cut {
    float x, lean; /* at the mark's middle row, and to the right for each row up */
} cut;

static int32_t column_of(cut line, const kn_mark *mark, int32_t y) {
    return (int32_t)(line.x + line.lean * ((float)(mark->top + mark->bottom) / 2 - (float)y));
}

/* A bit for each of 64 bands down the mark: those that row y lies in. */
static uint64_t bands_of(const kn_mark *mark, int32_t y) {
    int32_t height = mark->bottom - mark->top, first = (y - mark->top) * 64 / height;
    int32_t last = ((y + 1 - mark->top) * 64 - 1) / height;
    return (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
}

/* The ink on the line in stroke widths, or infinity if either side is too slight for a digit.
 * Neighbours seldom touch twice, while a line through one digit meets it two or three times. */
static float cost_of(const kn_page *page, const kn_mark *mark, cut line) {
    uint64_t left = 0, right = 0, met = 0;
    int32_t crossed = 0, left_area = 0;
    for (int32_t at = mark->first; at != KN_NO_RUN; at = page->runs[at].next) {
        kn_run_of_ink run = page->runs[at];
        int32_t x = column_of(line, mark, run.y);
        uint64_t bands = bands_of(mark, run.y);
        bool crosses = run.left <= x && run.right > x;
        left |= run.left < x ? bands : 0;
        right |= run.right > x ? bands : 0;
        met |= crosses ? bands : 0;
        crossed += crosses;
        left_area += kn_clamp(x, run.left, run.right) - run.left;
    }
    int shorter = KN_MIN(__builtin_popcountll(left), __builtin_popcountll(right));
    float lighter = (float)KN_MIN(left_area, mark->area - left_area) / kn_mark_stroke(mark);
    /* A chain of digits that stand at different levels is higher than any of them. */
    int least = kn_mark_width(mark) > 1.8f * kn_mark_height(mark) ? 38 : 45;
    if (shorter < least || lighter < 0.8f * kn_mark_height(mark))
        return INFINITY;
    int meetings = __builtin_popcountll(met & ~(met << 1));
    return (float)crossed / kn_mark_stroke(mark) + 2.2f * (float)KN_MAX(meetings - 1, 0);
}

/* Cuts off the leftmost of as many digits as the mark has room for. */
static float find_cut(const kn_page *page, const kn_mark *mark, float digit_width, cut *best) {
    static const float leans[] = {0, 0.15f, 0.3f, -0.15f};
    float width = kn_mark_width(mark), least = INFINITY;
    float share = width / fmaxf(2, floorf(width / digit_width + 0.5f));
    for (size_t i = 0; i < KN_COUNT(leans); i++)
        for (int place = 0; place <= PLACES; place++) {
            float off = 1.2f * ((float)place / PLACES - 0.5f);
            cut line = {(float)mark->left + share * (1 + off), leans[i]};
            float cost = cost_of(page, mark, line) + 3 * off * off + fabsf(leans[i]);
            if (cost < least) {
                least = cost;
                *best = line;
            }
        }
    return least;
}

static kn_status divide(kn_page *page, size_t index, cut line, kn_error *error) {
    kn_mark whole = page->marks[index], sides[2] = {0};
    for (int32_t at = whole.first, next; at != KN_NO_RUN; at = next) {
        kn_run_of_ink run = page->runs[at];
        int32_t x = column_of(line, &whole, run.y);
        next = run.next;
        if (run.left < x && x < run.right) {
            KN_TRY(kn_reserve(&page->runs, &page->run_capacity, page->run_count + 1, sizeof run,
                              error));
            page->runs[page->run_count++] = (kn_run_of_ink){run.y, x, run.right, KN_NO_RUN};
            kn_mark_take_run(page, &sides[1], (int32_t)page->run_count - 1);
            page->runs[at].right = x;
        }
        kn_mark_take_run(page, &sides[run.left >= x], at);
    }
    KN_TRY(
        kn_reserve(&page->marks, &page->mark_capacity, page->mark_count + 1, sizeof whole, error));
    page->marks[index] = sides[0];
    page->marks[page->mark_count++] = sides[1];
    return KN_OK;
}

/* The mean width over height of the marks that are surely one digit and no 1; 0 without two. */
static float usual_shape(const kn_page *page) {
    float sum = 0, count = 0;
    for (size_t i = 0; i < page->mark_count; i++) {
        float shape = kn_mark_width(&page->marks[i]) / kn_mark_height(&page->marks[i]);
        if (shape > 0.4f && shape < 1.15f) {
            sum += shape;
            count++;
        }
    }
    return count >= 2 ? sum / count : 0;
}

/* Whether another digit stands within a sixth of a height of this one. */
static bool is_crowded(const kn_page *page, const kn_mark *mark) {
    for (const kn_mark *other = page->marks; other < page->marks + page->mark_count; other++)
        if (other != mark && other->top < mark->bottom && other->bottom > mark->top &&
            6 * KN_MAX(other->left - mark->right, mark->left - other->right) <
                mark->bottom - mark->top)
            return true;
    return false;
}

/* Over 1 for a mark that is too wide, or has too much stroke, for one digit. Writers who leave
 * room between their digits get the benefit of the doubt. */
static float excess_of(const kn_page *page, const kn_mark *mark, float usual) {
    float shape = kn_mark_width(mark) / kn_mark_height(mark);
    if (shape < 0.85f)
        return 0;
    float winding = kn_mark_length(mark) / kn_mark_height(mark) / 3.6f;
    if (is_crowded(page, mark))
        return fmaxf(winding, shape / 1.02f);
    return fmaxf(winding / 1.15f, shape / (usual > 0 ? fmaxf(1.65f * usual, 1.1f) : 1.4f));
}

/* The greater the excess, the more ink a cut may cross. The left part is looked at again. */
kn_status kn_page_split_neighbours(kn_page *page, kn_error *error) {
    float usual = usual_shape(page);
    for (size_t i = 0; i < page->mark_count && page->mark_count <= KN_MAX_FOUND;) {
        const kn_mark *mark = &page->marks[i];
        float excess = excess_of(page, mark, usual);
        float digit_width = (usual > 0 ? fminf(usual, 0.75f) : 0.7f) * kn_mark_height(mark);
        cut line = {0};
        if (excess > 1 && find_cut(page, mark, digit_width, &line) < 2 + 8 * (excess - 1))
            KN_TRY(divide(page, i, line, error));
        else
            i++;
    }
    return KN_OK;
}
