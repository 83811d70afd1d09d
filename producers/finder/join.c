/* Joins the pieces of broken digits: a pen that skipped, the loose bar of a 5, a dotted stroke. */
#include <math.h>
#include <stdlib.h>

#include "producers/finder/candidate.h"

#define SAMPLES 96 /* runs of each component between which a gap is measured */
#define PASSES 4
#define LOOK_AHEAD 512 /* components: bounds the work on a picture of speckles */

static int32_t sample_runs(const kn_candidate *candidate, const kn_component *component,
                           const kn_component *near, int32_t reach, kn_run_of_ink *samples) {
    int32_t count = 0, seen = 0, every = 1;
    for (int32_t at = component->first; at != KN_NO_RUN; at = candidate->runs[at].next) {
        kn_run_of_ink run = candidate->runs[at];
        if (run.y < near->top - reach || run.y >= near->bottom + reach ||
            run.right < near->left - reach || run.left > near->right + reach || seen++ % every)
            continue;
        samples[count++] = run;
        if (count < SAMPLES)
            continue;
        count /= 2;
        every *= 2;
        for (int32_t i = 1; i < count; i++)
            samples[i] = samples[2 * i];
    }
    return count;
}

static bool is_within(const kn_candidate *candidate, const kn_component *a, const kn_component *b,
                      float reach) {
    kn_run_of_ink ours[SAMPLES], theirs[SAMPLES];
    int32_t our_count = sample_runs(candidate, a, b, (int32_t)reach + 1, ours);
    int32_t their_count = our_count ? sample_runs(candidate, b, a, (int32_t)reach + 1, theirs) : 0;
    for (int32_t i = 0; i < our_count; i++)
        for (int32_t j = 0; j < their_count; j++) {
            int32_t apart = KN_MAX(ours[i].left - theirs[j].right, theirs[j].left - ours[i].right);
            float x = (float)KN_MAX(apart, 0),
                  y = (float)KN_MAX(abs(ours[i].y - theirs[j].y) - 1, 0);
            if (x * x + y * y <= reach * reach)
                return true;
        }
    return false;
}

/* The widest gap across which two components are one digit, or a negative one if they cannot be.
 * `usual` is the height of the candidate's digits, or 0 if it has too few to tell. */
static float widest_gap(const kn_component *tall, const kn_component *other, float usual) {
    float height = (float)(KN_MAX(tall->bottom, other->bottom) - KN_MIN(tall->top, other->top));
    float width = (float)(KN_MAX(tall->right, other->right) - KN_MIN(tall->left, other->left));
    float shared_width = kn_component_width(tall) + kn_component_width(other) - width;
    float shared_height = kn_component_height(tall) + kn_component_height(other) - height;
    float stroke = KN_MAX(kn_component_stroke(tall), kn_component_stroke(other));
    float whole = KN_MAX(height, usual);
    if (kn_component_size(other) < 3 * stroke &&
        kn_component_height(other) < 0.4f * kn_component_height(tall))
        return KN_MAX(stroke, 0.1f * height); /* a dot */
    if (width > 1.7f * whole && width > 1.2f * kn_component_width(tall))
        return kn_component_size(other) < 3 * stroke ? stroke : -1;
    if (shared_height < 0.5f * kn_component_height(other)) { /* one above the other */
        if (usual > 0 && height > 1.45f * usual && kn_component_height(other) > 0.6f * usual)
            return -1;
        bool flat =
            kn_component_height(other) < 0.35f * height ||
            (kn_component_width(other) > 1.2f * kn_component_height(other) && shared_width > 0);
        return (flat ? 0.22f : 0.12f) * whole;
    }
    bool inside = shared_width > 0.8f * kn_component_width(other) &&
                  kn_component_height(other) < 0.7f * whole;
    if (inside || kn_component_height(other) < 0.45f * whole)
        return 0.25f * whole;
    bool nested = shared_width > 0.5f * KN_MIN(kn_component_width(tall), kn_component_width(other));
    if (kn_component_height(other) < 0.7f * whole && width < whole)
        return (nested ? 0.18f : 0.1f) * whole;
    return width < (nested ? 1.0f : 0.75f) * whole ? (nested ? 0.09f : 0.05f) * whole : -1;
}

/* A piece is a stroke or two. What winds about in a small space is a digit of another size. */
static bool is_writing_beside(const kn_component *small, const kn_component *large) {
    return kn_component_size(small) < 0.3f * kn_component_size(large) &&
           kn_component_size(small) > 5 * kn_component_stroke(small) &&
           (kn_component_length(small) > 1.6f * kn_component_size(small) ||
            kn_component_size(small) < 0.15f * kn_component_size(large));
}

static bool are_one_digit(const kn_candidate *candidate, const kn_component *a,
                          const kn_component *b, float usual, float share) {
    const kn_component *tall = kn_component_height(a) >= kn_component_height(b) ? a : b,
                       *other = tall == a ? b : a;
    if (kn_likeness(kn_component_contrast(a), kn_component_contrast(b)) < 0.4f ||
        is_writing_beside(other, tall))
        return false;
    /* Something large must not swallow the digits near it, nor a digit the specks. */
    float own_reach = tall->at_border ? kn_component_stroke(other)
                                      : kn_component_size(other) + 2 * kn_component_stroke(other);
    float reach = share * fminf(widest_gap(tall, other, usual), own_reach);
    int32_t across = KN_MAX(a->left - b->right, b->left - a->right);
    int32_t down = KN_MAX(a->top - b->bottom, b->top - a->bottom);
    return reach > 0 && (float)KN_MAX(across, down) <= reach && is_within(candidate, a, b, reach);
}

/* The median height, by length of stroke, of the components that could be whole digits. */
static float usual_height(const kn_candidate *candidate) {
    uint32_t counts[256] = {0}, upright = 0;
    float unit = (float)candidate->ink.height / 255;
    for (size_t i = 0; i < candidate->component_count; i++) {
        const kn_component *component = &candidate->components[i];
        if (component->at_border ||
            kn_component_height(component) < 4 * kn_component_stroke(component) ||
            kn_component_width(component) > 2 * kn_component_height(component))
            continue;
        counts[KN_MIN((int32_t)(kn_component_height(component) / unit + 0.5f), 255)] +=
            (uint32_t)(kn_component_length(component) * kn_component_contrast(component));
        upright++;
    }
    return upright >= 4 ? unit * (float)kn_quantile(counts, 0.5f) : 0;
}

static int by_top(const void *first, const void *second) {
    const kn_component *a = first, *b = second;
    return a->top != b->top ? a->top - b->top : a->first - b->first;
}

static void join_pass(kn_candidate *candidate, float share) {
    float usual = usual_height(candidate);
    qsort(candidate->components, candidate->component_count, sizeof *candidate->components, by_top);
    for (size_t i = 0; i < candidate->component_count; i++) {
        kn_component *component = &candidate->components[i];
        size_t end = KN_MIN(candidate->component_count, i + LOOK_AHEAD);
        for (size_t j = i + 1; component->runs && j < end; j++) {
            kn_component *other = &candidate->components[j];
            float near =
                KN_MAX(usual, KN_MAX(kn_component_size(component), kn_component_size(other)));
            int32_t apart =
                KN_MAX(other->top - component->bottom,
                       KN_MAX(component->left - other->right, other->left - component->right));
            if (other->runs && (float)apart < near &&
                are_one_digit(candidate, component, other, usual, share))
                kn_component_absorb(candidate, component, other);
        }
    }
    kn_candidate_sweep(candidate);
}

/* The narrowest gaps close first, so that a piece goes to the nearer of two digits. */
void kn_candidate_join_pieces(kn_candidate *candidate) {
    for (int pass = 1; pass <= PASSES; pass++)
        join_pass(candidate, fminf((float)pass / (PASSES - 1), 1));
}
