/* Chooses the digits among the components, by how much each is like the rest of the writing. */
#include <math.h>

#include "producers/finder/candidate.h"

#define LIGHT_INK 0.6f /* counts for less, being the rarer kind */
#define NEIGHBOURS 128 /* to either side, from the top down, that give support */

static bool is_plain_line(const kn_component *component) {
    return kn_component_length(component) <
           1.3f * hypotf(kn_component_width(component), kn_component_height(component));
}

/* A drawing, or a tight crop: its digits may touch its edges, but it holds little else. */
static bool is_whole_drawing(const kn_candidate *candidate, const kn_component *component) {
    float width = (float)candidate->ink.width, height = (float)candidate->ink.height;
    float paper = component->papers / (float)component->runs;
    bool fills = kn_component_height(component) > 0.6f * height;
    bool central =
        fabsf((float)(component->left + component->right) / 2 - width / 2) < 0.2f * width;
    return candidate->tidy && kn_component_contrast(component) > KN_BOLD_CONTRAST &&
           paper - (float)component->shade < 0.25f * kn_component_depth(component) &&
           kn_component_height(component) > 0.2f * height &&
           component->at_border < component->outline / (fills ? 5 : 10) &&
           (!is_plain_line(component) || (fills && central));
}

static float weight_of(const kn_candidate *candidate, const kn_component *component) {
    float weight = kn_component_contrast(component) * kn_component_height(component) *
                   (is_plain_line(component) ? 0.5f : 1);
    weight *= component->clarity;
    if (!component->doubtful)
        return weight;
    if (is_whole_drawing(candidate, component))
        return 0.5f * weight;
    bool beside_shadow = !component->at_border && !candidate->light && !is_plain_line(component) &&
                         kn_component_length(component) > 10 * kn_component_stroke(component);
    return beside_shadow ? 0.2f * weight : 0;
}

static bool are_alike(const kn_component *a, const kn_component *b) {
    return kn_likeness(kn_component_height(a), kn_component_height(b)) > 0.6f &&
           kn_likeness(kn_component_contrast(a), kn_component_contrast(b)) > 0.6f &&
           kn_likeness(kn_component_stroke(a), kn_component_stroke(b)) > 0.5f;
}

static bool are_side_by_side(const kn_component *a, const kn_component *b) {
    float height = KN_MAX(kn_component_height(a), kn_component_height(b));
    int32_t shared = KN_MIN(a->bottom, b->bottom) - KN_MAX(a->top, b->top);
    int32_t apart = KN_MAX(a->left - b->right, b->left - a->right);
    return (float)shared > 0.4f * height && (float)apart < 6 * height;
}

/* Sums the weights of the components like this one, and counts the sound ones in line with it. */
static float gather_support(const kn_candidate *candidate, size_t index, int32_t *in_line) {
    const kn_component *component = &candidate->components[index];
    float support = weight_of(candidate, component);
    size_t end = KN_MIN(candidate->component_count, index + NEIGHBOURS);
    *in_line = 0;
    for (size_t i = index > NEIGHBOURS ? index - NEIGHBOURS : 0; i < end; i++) {
        const kn_component *other = &candidate->components[i];
        if (i == index || other->doubtful || !are_alike(component, other))
            continue;
        support += weight_of(candidate, other);
        *in_line += are_side_by_side(component, other);
    }
    return support;
}

static bool belongs(const kn_component *component, const kn_component *exemplar) {
    float contrast = kn_component_contrast(component) / kn_component_contrast(exemplar);
    float height = kn_component_height(component) / kn_component_height(exemplar);
    if (component->doubtful)
        return exemplar->doubtful ? are_alike(component, exemplar) && !is_plain_line(component)
                                  : component->in_line > 0 && contrast > 0.6f && height > 0.6f;
    if (component->in_line >= 2 && !is_plain_line(component))
        return contrast > 0.3f;
    if (component->in_line >= 1)
        return contrast > 0.45f && height > 0.3f &&
               kn_component_depth(component) > 0.25f * kn_component_depth(exemplar);
    return component->clarity > 0.6f * exemplar->clarity && contrast > 0.55f && height > 0.45f &&
           height < 2.5f && kn_component_depth(component) > 0.4f * kn_component_depth(exemplar) &&
           kn_likeness(kn_component_stroke(component), kn_component_stroke(exemplar)) > 0.45f;
}

/* The component with the most support shows what the candidate's writing is like. */
static const kn_component *find_exemplar(kn_candidate *candidate) {
    const kn_component *exemplar = NULL;
    float best = 0;
    for (size_t i = 0; i < candidate->component_count; i++) {
        kn_component *component = &candidate->components[i];
        float own = weight_of(candidate, component),
              support = gather_support(candidate, i, &component->in_line);
        if (own > 0 && support + own > best) {
            best = support + own;
            exemplar = component;
        }
    }
    return exemplar;
}

void kn_candidate_choose_digits(kn_candidate *candidate) {
    const kn_component *exemplar = find_exemplar(candidate);
    float evidence = 0;
    for (size_t i = 0; i < candidate->component_count; i++) {
        kn_component *component = &candidate->components[i];
        if (exemplar && (component == exemplar || belongs(component, exemplar)))
            evidence += weight_of(candidate, component) * (float)candidate->scale;
        else
            component->runs = 0;
    }
    kn_candidate_sweep(candidate);
    candidate->evidence = evidence * (candidate->light ? LIGHT_INK : 1);
}
