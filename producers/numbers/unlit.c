#include "producers/numbers/unlit.h"

#include <math.h>

#include "base/error.h"
#include "producers/finder/candidate.h"
#include "producers/numbers/cuts.h"

/* Unlit segments have at most this share of the lit ones' ink. Where nothing is lit, they have at
 * most this share of the brightness. */
#define BESIDE_LIT 0.25F
#define ALONE 0.2F

/* With the greys of its own box. Its window's may be those of a lit neighbour. */
static kn_glyph with_own_ink(const kn_grey *picture, kn_glyph glyph) {
    float width = fmaxf(0.7F * glyph.box.width, 0.1F * glyph.box.height);
    float height = 0.8F * glyph.box.height;
    kn_box box = {(uint32_t)fmaxf(glyph.box.x - width / 2, 0),
                  (uint32_t)fmaxf(glyph.box.y - height / 2, 0), (uint32_t)width + 1,
                  (uint32_t)height + 1, 0};
    kn_grey_range range = kn_range_in(picture, &box);
    glyph.range = range.brightest >= range.darkest ? range : glyph.range;
    return glyph;
}

static float contrast_of(const kn_glyph *glyph) {
    return glyph->range.brightest - glyph->range.darkest;
}

static bool is_faint_beside(const kn_glyph *glyph, const kn_glyph *lit) {
    return kn_ink_likeness(glyph, lit) < BESIDE_LIT && contrast_of(glyph) < contrast_of(lit);
}

static bool is_faint(const kn_glyph *glyph) {
    return contrast_of(glyph) < ALONE * glyph->range.brightest;
}

static bool shares_row(const kn_glyph *a, const kn_glyph *b) {
    return fabsf(a->box.y - b->box.y) < 0.5F * b->box.height &&
           kn_likeness(a->box.height, b->box.height) > 0.4F;
}

/* A chain's boldest digit, and whether it or any other is a faint 8. */
typedef struct row {
    kn_glyph boldest;
    bool has_unlit, is_all_unlit;
} row;

static row judge(const kn_grey *picture, const kn_glyph *digits, size_t count) {
    row seen = {.boldest = with_own_ink(picture, *digits)};
    kn_glyph faintest_eight = {.range = {0, UINT8_MAX}};
    size_t eights = 0;
    for (size_t i = 0; i < count; i++) {
        kn_glyph own = with_own_ink(picture, digits[i]);
        seen.boldest = contrast_of(&own) > contrast_of(&seen.boldest) ? own : seen.boldest;
        eights += own.digit == 8;
        if (own.digit == 8 && contrast_of(&own) < contrast_of(&faintest_eight))
            faintest_eight = own;
    }
    seen.is_all_unlit = count > 1 && 2 * eights >= count && is_faint(&seen.boldest);
    seen.has_unlit = eights && is_faint_beside(&faintest_eight, &seen.boldest);
    return seen;
}

kn_status kn_drop_unlit(const kn_grey *picture, const kn_chains *chains, kn_glyphs *candidates,
                        kn_glyphs *unlit, kn_error *error) {
    for (const kn_chain *chain = chains->at; chain < KN_END(chains->at, chains->count); chain++) {
        const kn_glyph *digits = chains->digits.at + chain->first;
        size_t eight = 0, kept = 0;
        while (eight < chain->count && digits[eight].digit != 8)
            eight++;
        row seen = eight < chain->count ? judge(picture, digits, chain->count) : (row){0};
        if (!seen.has_unlit && !seen.is_all_unlit)
            continue;
        for (const kn_glyph *each = candidates->at;
             each < KN_END(candidates->at, candidates->count); each++) {
            bool is_near = shares_row(each, &seen.boldest);
            kn_glyph own = is_near ? with_own_ink(picture, *each) : *each;
            if (is_near &&
                (seen.is_all_unlit ? is_faint(&own) : is_faint_beside(&own, &seen.boldest)))
                KN_TRY(kn_glyphs_add(unlit, each, error));
            else
                candidates->at[kept++] = *each;
        }
        candidates->count = kept;
    }
    return KN_OK;
}
