/* Chooses the digits among the marks, by how much each is like the rest of the writing. */
#include <math.h>

#include "producers/finder/candidate.h"

#define LIGHT_INK 0.6f /* counts for less, being the rarer kind */
#define NEIGHBOURS                                                                                 \
    128 /* marks to either side, in order of height on the page, that give support                 \
         */

static bool is_plain_line(const kn_mark *mark) {
    return kn_mark_length(mark) < 1.3f * hypotf(kn_mark_width(mark), kn_mark_height(mark));
}

/* A drawing, or a tight crop: its digits may touch its edges, but it holds little else. */
static bool is_whole_drawing(const kn_page *page, const kn_mark *mark) {
    float width = (float)page->ink.width, height = (float)page->ink.height;
    float paper = mark->papers / (float)mark->runs;
    bool fills = kn_mark_height(mark) > 0.6f * height;
    bool central = fabsf((float)(mark->left + mark->right) / 2 - width / 2) < 0.2f * width;
    return page->tidy && kn_mark_contrast(mark) > KN_BOLD_CONTRAST &&
           paper - (float)mark->shade < 0.25f * kn_mark_depth(mark) &&
           kn_mark_height(mark) > 0.2f * height &&
           mark->at_border < mark->outline / (fills ? 5 : 10) &&
           (!is_plain_line(mark) || (fills && central));
}

static float weight_of(const kn_page *page, const kn_mark *mark) {
    float weight = kn_mark_contrast(mark) * kn_mark_height(mark) * (is_plain_line(mark) ? 0.5f : 1);
    weight *= mark->clarity;
    if (!mark->doubtful)
        return weight;
    if (is_whole_drawing(page, mark))
        return 0.5f * weight;
    bool beside_shadow = !mark->at_border && !page->light && !is_plain_line(mark) &&
                         kn_mark_length(mark) > 10 * kn_mark_stroke(mark);
    return beside_shadow ? 0.2f * weight : 0;
}

static bool are_alike(const kn_mark *a, const kn_mark *b) {
    return kn_likeness(kn_mark_height(a), kn_mark_height(b)) > 0.6f &&
           kn_likeness(kn_mark_contrast(a), kn_mark_contrast(b)) > 0.6f &&
           kn_likeness(kn_mark_stroke(a), kn_mark_stroke(b)) > 0.5f;
}

static bool are_side_by_side(const kn_mark *a, const kn_mark *b) {
    float height = KN_MAX(kn_mark_height(a), kn_mark_height(b));
    int32_t shared = KN_MIN(a->bottom, b->bottom) - KN_MAX(a->top, b->top);
    int32_t apart = KN_MAX(a->left - b->right, b->left - a->right);
    return (float)shared > 0.4f * height && (float)apart < 6 * height;
}

/* Sums the weights of the marks like this one, and counts the sound ones in line with it. */
static float gather_support(const kn_page *page, size_t index, int32_t *in_line) {
    const kn_mark *mark = &page->marks[index];
    float support = weight_of(page, mark);
    size_t end = KN_MIN(page->mark_count, index + NEIGHBOURS);
    *in_line = 0;
    for (size_t i = index > NEIGHBOURS ? index - NEIGHBOURS : 0; i < end; i++) {
        const kn_mark *other = &page->marks[i];
        if (i == index || other->doubtful || !are_alike(mark, other))
            continue;
        support += weight_of(page, other);
        *in_line += are_side_by_side(mark, other);
    }
    return support;
}

static bool belongs(const kn_mark *mark, const kn_mark *model) {
    float contrast = kn_mark_contrast(mark) / kn_mark_contrast(model);
    float height = kn_mark_height(mark) / kn_mark_height(model);
    if (mark->doubtful)
        return model->doubtful ? are_alike(mark, model) && !is_plain_line(mark)
                               : mark->in_line > 0 && contrast > 0.6f && height > 0.6f;
    if (mark->in_line >= 2 && !is_plain_line(mark))
        return contrast > 0.3f;
    if (mark->in_line >= 1)
        return contrast > 0.45f && height > 0.3f &&
               kn_mark_depth(mark) > 0.25f * kn_mark_depth(model);
    return mark->clarity > 0.6f * model->clarity && contrast > 0.55f && height > 0.45f &&
           height < 2.5f && kn_mark_depth(mark) > 0.4f * kn_mark_depth(model) &&
           kn_likeness(kn_mark_stroke(mark), kn_mark_stroke(model)) > 0.45f;
}

/* The mark with the most support shows what the page's writing is like. */
static const kn_mark *find_model(kn_page *page) {
    const kn_mark *model = NULL;
    float best = 0;
    for (size_t i = 0; i < page->mark_count; i++) {
        kn_mark *mark = &page->marks[i];
        float own = weight_of(page, mark), support = gather_support(page, i, &mark->in_line);
        if (own > 0 && support + own > best) {
            best = support + own;
            model = mark;
        }
    }
    return model;
}

void kn_page_choose_digits(kn_page *page) {
    const kn_mark *model = find_model(page);
    float evidence = 0;
    for (size_t i = 0; i < page->mark_count; i++) {
        kn_mark *mark = &page->marks[i];
        if (model && (mark == model || belongs(mark, model)))
            evidence += weight_of(page, mark) * (float)page->scale;
        else
            mark->runs = 0;
    }
    kn_page_sweep(page);
    page->evidence = evidence * (page->light ? LIGHT_INK : 1);
}
