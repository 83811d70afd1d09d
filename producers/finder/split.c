/* Splits digits that touch. A component that is too wide for one is cut where a straight line,
 * upright or leaning, meets the least ink and leaves a whole digit's height on either side. */
#include <math.h>

#include "base/error.h"
#include "producers/finder/candidate.h"

#define PLACES 24 /* tried across a component */

typedef struct cut {
    float x, lean; /* at the component's middle row, and to the right for each row up */
} cut;

static int32_t column_of(cut line, const kn_component *component, int32_t y) {
    return (int32_t)(line.x +
                     line.lean * ((float)(component->top + component->bottom) / 2 - (float)y));
}

/* A bit for each of 64 bands down the component: those that row y lies in. */
static uint64_t bands_of(const kn_component *component, int32_t y) {
    int32_t height = component->bottom - component->top, first = (y - component->top) * 64 / height;
    int32_t last = ((y + 1 - component->top) * 64 - 1) / height;
    return (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
}

/* The ink on the line in stroke widths, or infinity if either side is too slight for a digit.
 * Neighbours seldom touch twice, while a line through one digit meets it two or three times. */
static float cost_of(const kn_candidate *candidate, const kn_component *component, cut line) {
    uint64_t left = 0, right = 0, met = 0;
    int32_t crossed = 0, left_area = 0;
    for (int32_t at = component->first; at != KN_NO_RUN; at = candidate->runs[at].next) {
        kn_run_of_ink run = candidate->runs[at];
        int32_t x = column_of(line, component, run.y);
        uint64_t bands = bands_of(component, run.y);
        bool crosses = run.left <= x && run.right > x;
        left |= run.left < x ? bands : 0;
        right |= run.right > x ? bands : 0;
        met |= crosses ? bands : 0;
        crossed += crosses;
        left_area += kn_clamp(x, run.left, run.right) - run.left;
    }
    int shorter = KN_MIN(__builtin_popcountll(left), __builtin_popcountll(right));
    float lighter =
        (float)KN_MIN(left_area, component->area - left_area) / kn_component_stroke(component);
    /* A chain of digits that stand at different levels is higher than any of them. */
    int least = kn_component_width(component) > 1.8f * kn_component_height(component) ? 38 : 45;
    if (shorter < least || lighter < 0.8f * kn_component_height(component))
        return INFINITY;
    int meetings = __builtin_popcountll(met & ~(met << 1));
    return (float)crossed / kn_component_stroke(component) + 2.2f * (float)KN_MAX(meetings - 1, 0);
}

/* Cuts off the leftmost of as many digits as the component has room for. */
static float find_cut(const kn_candidate *candidate, const kn_component *component,
                      float digit_width, cut *best) {
    static const float leans[] = {0, 0.15f, 0.3f, -0.15f};
    float width = kn_component_width(component), least = INFINITY;
    float share = width / fmaxf(2, floorf(width / digit_width + 0.5f));
    for (size_t i = 0; i < KN_COUNT(leans); i++)
        for (int place = 0; place <= PLACES; place++) {
            float off = 1.2f * ((float)place / PLACES - 0.5f);
            cut line = {(float)component->left + share * (1 + off), leans[i]};
            float cost = cost_of(candidate, component, line) + 3 * off * off + fabsf(leans[i]);
            if (cost < least) {
                least = cost;
                *best = line;
            }
        }
    return least;
}

static kn_status divide(kn_candidate *candidate, size_t index, cut line, kn_error *error) {
    kn_component whole = candidate->components[index], sides[2] = {0};
    for (int32_t at = whole.first, next; at != KN_NO_RUN; at = next) {
        kn_run_of_ink run = candidate->runs[at];
        int32_t x = column_of(line, &whole, run.y);
        next = run.next;
        if (run.left < x && x < run.right) {
            KN_TRY(kn_reserve(&candidate->runs, &candidate->run_capacity, candidate->run_count + 1,
                              sizeof run, error));
            candidate->runs[candidate->run_count++] =
                (kn_run_of_ink){run.y, x, run.right, KN_NO_RUN};
            kn_component_take_run(candidate, &sides[1], (int32_t)candidate->run_count - 1);
            candidate->runs[at].right = x;
        }
        kn_component_take_run(candidate, &sides[run.left >= x], at);
    }
    KN_TRY(kn_reserve(&candidate->components, &candidate->component_capacity,
                      candidate->component_count + 1, sizeof whole, error));
    candidate->components[index] = sides[0];
    candidate->components[candidate->component_count++] = sides[1];
    return KN_OK;
}

/* The mean width over height of those that are surely one digit and no 1; 0 without two. */
static float usual_shape(const kn_candidate *candidate) {
    float sum = 0, count = 0;
    for (size_t i = 0; i < candidate->component_count; i++) {
        float shape = kn_component_width(&candidate->components[i]) /
                      kn_component_height(&candidate->components[i]);
        if (shape > 0.4f && shape < 1.15f) {
            sum += shape;
            count++;
        }
    }
    return count >= 2 ? sum / count : 0;
}

/* Whether another digit stands within a sixth of a height of this one. */
static bool is_crowded(const kn_candidate *candidate, const kn_component *component) {
    for (const kn_component *other = candidate->components;
         other < candidate->components + candidate->component_count; other++)
        if (other != component && other->top < component->bottom &&
            other->bottom > component->top &&
            6 * KN_MAX(other->left - component->right, component->left - other->right) <
                component->bottom - component->top)
            return true;
    return false;
}

/* Over 1 for a component that is too wide, or has too much stroke, for one digit. Writers who leave
 * room between their digits get the benefit of the doubt. */
static float excess_of(const kn_candidate *candidate, const kn_component *component, float usual) {
    float shape = kn_component_width(component) / kn_component_height(component);
    if (shape < 0.85f)
        return 0;
    float winding = kn_component_length(component) / kn_component_height(component) / 3.6f;
    if (is_crowded(candidate, component))
        return fmaxf(winding, shape / 1.02f);
    return fmaxf(winding / 1.15f, shape / (usual > 0 ? fmaxf(1.65f * usual, 1.1f) : 1.4f));
}

/* The greater the excess, the more ink a cut may cross. The left part is looked at again. */
kn_status kn_candidate_split_neighbours(kn_candidate *candidate, kn_error *error) {
    float usual = usual_shape(candidate);
    for (size_t i = 0;
         i < candidate->component_count && candidate->component_count <= KN_MAX_FOUND;) {
        const kn_component *component = &candidate->components[i];
        float excess = excess_of(candidate, component, usual);
        float digit_width =
            (usual > 0 ? fminf(usual, 0.75f) : 0.7f) * kn_component_height(component);
        cut line = {0};
        if (excess > 1 && find_cut(candidate, component, digit_width, &line) < 2 + 8 * (excess - 1))
            KN_TRY(divide(candidate, i, line, error));
        else
            i++;
    }
    return KN_OK;
}
