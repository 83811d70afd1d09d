#include "producers/numbers/marks.h"

#include <math.h>

#include "base/error.h"
#include "kenyon/numbers.h"

/* In heights from the digit's edge. A display's sign may stand a whole place away. */
static const float to_the_left[] = {0.15F, 0.32F, 0.52F, 0.75F, 1.0F, 1.3F};
static const float to_the_right[] = {0.3F, 0.55F};

enum { TOUCHING = 3 }; /* of those to the left: what lies there belongs with the digit */
enum { MOST_IN_A_GAP = 7 };

/* The log-odds that a mark needs. */
#define FOR_MINUS 2.0F
#define FOR_POINT 0.0F
#define FOR_FURTHER_POINT 3.0F
#define FOR_LEADING_POINT 5.0F
#define FOR_PARTING_LETTER 3.0F

/* A letter beside a chain costs it up to the first; half of that at the second's odds. */
#define LETTER_COST 7.0F
#define FOR_LETTER 1.0F

static kn_glyph_box probe_like(const kn_glyph_box *box) {
    kn_glyph_box probe = *box;
    probe.width = fmaxf(box->width, 0.6F * box->height);
    return probe;
}

static float unit_of(const kn_glyph_box *box) {
    return fmaxf(box->height, 1.3F * box->width);
}

static size_t probes_between(const kn_glyph_box *left, const kn_glyph_box *right) {
    float step = 2.6F * fmaxf(kn_step_across(left), kn_step_across(right));
    return (size_t)kn_clamp((int32_t)(kn_gap_between(left, right) / step + 1.5F), 1, MOST_IN_A_GAP);
}

static kn_status add_end_probes(const kn_glyph_box *end, bool is_left, kn_glyphs *probes,
                                kn_error *error) {
    for (size_t i = 0; i < (is_left ? KN_COUNT(to_the_left) : KN_COUNT(to_the_right)); i++) {
        kn_glyph probe = {.box = probe_like(end)};
        float away = end->width / 2 + (is_left ? to_the_left : to_the_right)[i] * unit_of(end);
        probe.box.x += is_left ? -away : away;
        KN_TRY(kn_glyphs_add(probes, &probe, error));
    }
    return KN_OK;
}

kn_status kn_add_probes(const kn_glyph *before, const kn_glyph *after, kn_glyphs *probes,
                        kn_error *error) {
    if (!before || !after) {
        const kn_glyph *end = before ? before : after;
        return end ? add_end_probes(&end->box, !before, probes, error) : KN_OK;
    }
    const kn_glyph_box *left = &before->box, *right = &after->box;
    float gap = kn_gap_between(left, right);
    /* After the point, a display's digits may be smaller. */
    bool is_even = right->height > 0.85F * left->height;
    kn_glyph probe = {.box = probe_like(is_even ? left : right)};
    if (is_even) {
        probe.box.y = (left->y + right->y) / 2;
        probe.box.height = (left->height + right->height) / 2;
        probe.box.width = fmaxf(probe.box.width, right->width);
        probe.box.slant = (left->slant + right->slant) / 2;
    }
    float edge = left->x + left->width / 2 - probe.box.slant * (probe.box.y - left->y);
    for (size_t i = 0, count = probes_between(left, right); i < count; i++) {
        probe.box.x = edge + gap * ((float)i + 0.5F) / (float)count;
        KN_TRY(kn_glyphs_add(probes, &probe, error));
    }
    return KN_OK;
}

float kn_mark_odds(const kn_glyph *probe, size_t output) {
    float other = -INFINITY;
    for (size_t i = 0; i < KN_CLASSIFIER_KINDS; i++)
        other = i == output ? other : fmaxf(other, probe->outputs[i]);
    return probe->outputs[output] - other;
}

typedef struct sighting {
    float odds;
    size_t place;
} sighting;

bool kn_has_ink_of_mark(const kn_glyph *probe, size_t output, const kn_glyph *digit) {
    return output != KN_MINUS || kn_ink_likeness(probe, digit) > 0.4F;
}

static sighting best_of(const kn_glyph *probes, size_t count, size_t output,
                        const kn_glyph *digit) {
    sighting best = {-INFINITY, 0};
    for (size_t i = 0; i < count; i++) {
        float odds = kn_mark_odds(&probes[i], output);
        if (odds > best.odds && kn_has_ink_of_mark(&probes[i], output, digit))
            best = (sighting){odds, i};
    }
    return best;
}

/* What a letter beside it takes from a chain's score. */
static float cost_of_letter(const kn_glyph *probes, size_t count, const kn_glyph *digit) {
    return LETTER_COST / (1 + expf(FOR_LETTER - best_of(probes, count, KN_LETTER, digit).odds));
}

/* After a letter, a dash is a hyphen and a dot is a full stop. */
static uint16_t leading_marks(const kn_glyph *probes, const kn_glyph *digit) {
    size_t count = KN_COUNT(to_the_left);
    sighting minus = best_of(probes, count, KN_MINUS, digit),
             point = best_of(probes, 2, KN_POINT, digit);
    size_t beyond = KN_MIN(minus.place + 3, count);
    bool has_minus = minus.odds > FOR_MINUS && best_of(probes, beyond, KN_LETTER, digit).odds < 2;
    bool has_point =
        point.odds > FOR_LEADING_POINT && best_of(probes, count, KN_LETTER, digit).odds < 0;
    return (uint16_t)((has_minus ? KN_HINT_AFTER_MINUS : 0) |
                      (has_point ? KN_HINT_AFTER_POINT : 0));
}

/* A sign between two digits parts their numbers. It is the second's own if it is nearer to that. */
static uint16_t parting_marks(const kn_glyph *probes, size_t count, const kn_glyph *digit) {
    sighting minus = best_of(probes, count, KN_MINUS, digit);
    if (count > 1 && minus.odds > FOR_MINUS + 1)
        return KN_HINT_STARTS_NUMBER |
               (count == MOST_IN_A_GAP && minus.place > count / 2 ? KN_HINT_AFTER_MINUS : 0);
    return count > 1 && best_of(probes, count, KN_LETTER, digit).odds > FOR_PARTING_LETTER
               ? KN_HINT_STARTS_NUMBER
               : 0;
}

/* Among faint digits, specks are mostly noise. After even digits, smaller ones are decimals. */
static float point_prior(const kn_chain *chain, const kn_glyph *digits, size_t place) {
    float odds = 0, height = digits[place - 1].box.height, unevenness = 0;
    for (size_t i = 0; i < chain->count; i++) {
        odds += digits[i].odds / (float)chain->count;
        unevenness = fmaxf(unevenness, i < place ? fabsf(digits[i].box.height / height - 1) : 0);
    }
    bool drops = place > 2 && unevenness < 0.15F && digits[place].box.height < 0.75F * height;
    return (drops ? 5.0F : 0) - 0.7F * fmaxf(8 - odds, 0);
}

/* Most numbers have one point, so the likeliest needs less evidence than any further one. Returns
 * the probes of the next chain. */
static const kn_glyph *read_chain(kn_chain *chain, kn_glyph *digits, const kn_glyph *probes) {
    sighting likeliest = {FOR_POINT, 0};
    digits->marks = leading_marks(probes, digits);
    chain->score -= cost_of_letter(probes + 1, TOUCHING - 1, digits);
    probes += KN_COUNT(to_the_left);
    for (size_t i = 1; i < chain->count; i++) {
        size_t count = probes_between(&digits[i - 1].box, &digits[i].box);
        float odds =
            best_of(probes, count, KN_POINT, &digits[i]).odds + point_prior(chain, digits, i);
        digits[i].marks = parting_marks(probes, count, &digits[i]);
        if (!digits[i].marks && odds > likeliest.odds)
            likeliest = (sighting){odds, i};
        if (!digits[i].marks && odds > FOR_FURTHER_POINT)
            digits[i].marks = KN_HINT_AFTER_POINT;
        probes += count;
    }
    if (likeliest.place)
        digits[likeliest.place].marks = KN_HINT_AFTER_POINT;
    chain->score -= cost_of_letter(probes, KN_COUNT(to_the_right), &digits[chain->count - 1]);
    return probes + KN_COUNT(to_the_right);
}

kn_status kn_read_marks(kn_scene *scene, kn_chains *chains, kn_glyphs *probes, kn_error *error) {
    probes->count = 0;
    for (const kn_chain *chain = chains->at; chain < KN_END(chains->at, chains->count); chain++) {
        const kn_glyph *digits = chains->digits.at + chain->first;
        for (size_t i = 0; i <= chain->count; i++)
            KN_TRY(kn_add_probes(i ? &digits[i - 1] : NULL, i < chain->count ? &digits[i] : NULL,
                                 probes, error));
    }
    KN_TRY(kn_classify(scene, probes->at, probes->count, error));
    const kn_glyph *next = probes->at;
    for (kn_chain *chain = chains->at; chain < KN_END(chains->at, chains->count); chain++)
        next = read_chain(chain, chains->digits.at + chain->first, next);
    return KN_OK;
}
