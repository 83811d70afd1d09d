#include "producers/numbers/chain.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/finder/candidate.h"

/* The best chain that ends at a candidate. */
typedef struct kn_link {
    float score;
    int32_t before; /* or NO_LINK */
    uint32_t end;
} chain_link;

enum { NO_LINK = -1 };

#define WIDEST_GAP 2.0F /* heights */

/* Boxes clash if they share so much of the smaller. Neighbours may share a little more across. */
#define CLASH_DOWN 0.3F
#define CLASH_ACROSS 0.35F
#define MOST_OVERLAP 0.55F

/* Far fainter ink is an unlit segment's. */
#define LEAST_INK_LIKENESS 0.15F

/* How far neighbours may differ for nothing, and what each unit beyond costs, in log-odds. */
#define FREE_HEIGHT 0.1F
#define HEIGHT_COST 8.0F
#define FREE_RISE 0.06F
#define RISE_COST 10.0F
#define FREE_OVERLAP 0.1F
#define OVERLAP_COST 12.0F
#define FREE_GAP 0.6F
#define GAP_COST 2.5F
#define SLANT_COST 4.0F
#define INK_COST 12.0F

/* With a pattern, what it costs to be small, and to be far from the middle. */
#define SMALLNESS_COST 4.0F
#define OFF_CENTRE_COST 10.0F

/* A candidate's log-odds: the least that joins a chain, and what it gains by having neighbours. */
#define LEAST_ODDS (-5.0F)
#define NEIGHBOUR_GAIN 1.2F
#define SURE_ODDS 6.0F

void kn_chains_free(kn_chains *chains) {
    free(chains->digits.at);
    free(chains->at);
    free(chains->open.at);
    free(chains->links);
}

/* --- Pairs --- */

static float distance_across(const kn_glyph_box *left, const kn_glyph_box *right) {
    return right->x - left->x + (left->slant + right->slant) / 2 * (right->y - left->y);
}

float kn_gap_between(const kn_glyph_box *left, const kn_glyph_box *right) {
    return distance_across(left, right) - (left->width + right->width) / 2;
}

float kn_usual_width(const kn_glyph *digits, size_t count) {
    float widths = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        widths += digits[i].box.width;
        squares += digits[i].box.width * digits[i].box.width;
    }
    return squares / widths;
}

/* A stroke is seldom nearer to another than this makes it. */
static float room_of(const kn_glyph_box *box) {
    return fmaxf(box->width, 0.3F * box->height);
}

/* As a share of the narrower. */
static float overlap_across(const kn_glyph_box *a, const kn_glyph_box *b) {
    float shared = (room_of(a) + room_of(b)) / 2 - fabsf(distance_across(a, b));
    return shared / fminf(room_of(a), room_of(b));
}

/* Whether both cannot be digits. */
static bool boxes_clash(const kn_glyph_box *a, const kn_glyph_box *b) {
    float shared = (a->height + b->height) / 2 - fabsf(a->y - b->y);
    return shared > CLASH_DOWN * fminf(a->height, b->height) && overlap_across(a, b) > CLASH_ACROSS;
}

bool kn_clashes_with_any(const kn_glyph_box *box, const kn_glyphs *digits) {
    for (size_t i = 0; i < digits->count; i++)
        if (boxes_clash(box, &digits->at[i].box))
            return true;
    return false;
}

static float contrast_of(const kn_glyph *glyph) {
    return glyph->range.brightest - glyph->range.darkest + 1;
}

float kn_ink_likeness(const kn_glyph *a, const kn_glyph *b) {
    return fmaxf(kn_likeness(contrast_of(a), contrast_of(b)),
                 kn_likeness(contrast_of(a) / (a->range.brightest + 10),
                             contrast_of(b) / (b->range.brightest + 10)));
}

static float excess(float value, float free_up_to) {
    return fmaxf(value - free_up_to, 0);
}

static float link_cost(const kn_glyph *before, const kn_glyph *after) {
    const kn_glyph_box *left = &before->box, *right = &after->box;
    float height = (left->height + right->height) / 2, distance = distance_across(left, right);
    float rise = fabsf(right->y - left->y), heights = kn_likeness(left->height, right->height);
    if (left->is_light != right->is_light || rise > 0.4F * height + 0.15F * distance ||
        heights < 0.42F || distance <= 0)
        return INFINITY;
    float gap = kn_gap_between(left, right) / height, overlap = overlap_across(left, right);
    if (kn_ink_likeness(before, after) < LEAST_INK_LIKENESS || gap > WIDEST_GAP ||
        overlap > MOST_OVERLAP)
        return INFINITY;
    float wide = fmaxf(left->width, right->width) / height;
    return HEIGHT_COST * excess(1 - heights, FREE_HEIGHT) +
           RISE_COST * excess(rise - 0.08F * distance, FREE_RISE * height) / height +
           OVERLAP_COST * excess(overlap, FREE_OVERLAP) +
           GAP_COST * excess(gap, fmaxf(FREE_GAP, wide)) +
           SLANT_COST * excess(fabsf(left->slant - right->slant), 0.15F) +
           INK_COST * excess(0.5F, kn_ink_likeness(before, after));
}

/* Beyond some odds, the classifier is wrong no less often. */
static float gain_of(float odds) {
    return NEIGHBOUR_GAIN + odds - 0.75F * excess(odds, SURE_ODDS);
}

/* --- Dynamic programming --- */

static int from_left(const void *first, const void *second) {
    const kn_glyph_box *a = &((const kn_glyph *)first)->box, *b = &((const kn_glyph *)second)->box;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

static kn_status start(const kn_glyphs *candidates, float least_odds, size_t states,
                       kn_chains *chains, kn_error *error) {
    kn_glyphs *open = &chains->open;
    chains->count = chains->digits.count = open->count = 0;
    for (size_t i = 0; i < candidates->count; i++)
        if (candidates->at[i].odds > least_odds)
            KN_TRY(kn_glyphs_add(open, &candidates->at[i], error));
    if (open->count)
        qsort(open->at, open->count, sizeof *open->at, from_left);
    return kn_reserve(&chains->links, &chains->link_capacity, open->count * states + 1,
                      sizeof(chain_link), error);
}

/* The first of the candidates that could stand before this one. */
static size_t first_within_reach(const kn_glyphs *open, size_t last) {
    const kn_glyph_box *box = &open->at[last].box;
    size_t first = last;
    while (first > 0 && box->x - open->at[first - 1].box.x < 2 * (WIDEST_GAP + 1) * box->height)
        first--;
    return first;
}

/* The links of a candidate are `states` in a row. */
static kn_status add_chain(kn_chains *chains, int32_t last, size_t states, kn_error *error) {
    kn_glyphs *digits = &chains->digits;
    kn_chain chain = {(uint32_t)digits->count, 0, chains->links[last].score};
    for (int32_t at = last; at != NO_LINK; at = chains->links[at].before, chain.count++)
        KN_TRY(kn_glyphs_add(digits, &chains->open.at[(size_t)at / states], error));
    qsort(digits->at + chain.first, chain.count, sizeof *digits->at, from_left);
    KN_TRY(kn_reserve(&chains->at, &chains->capacity, chains->count + 1, sizeof chain, error));
    chains->at[chains->count++] = chain;
    return KN_OK;
}

static void link_freely(const kn_glyphs *open, chain_link *links) {
    for (size_t last = 0; last < open->count; last++) {
        chain_link best = {0, NO_LINK, (uint32_t)last};
        for (size_t i = first_within_reach(open, last); i < last; i++) {
            float score = links[i].score - link_cost(&open->at[i], &open->at[last]);
            if (score > best.score)
                best = (chain_link){score, (int32_t)i, (uint32_t)last};
        }
        best.score += gain_of(open->at[last].odds);
        links[last] = best;
    }
}

static int by_score(const void *first, const void *second) {
    const chain_link *a = first, *b = second;
    return a->score != b->score ? (a->score < b->score ? 1 : -1)
                                : (a->end > b->end) - (a->end < b->end);
}

static bool is_closed(const kn_glyph *glyph) {
    return isinf(glyph->odds);
}

static bool is_intact(const kn_chains *chains, int32_t last) {
    while (last != NO_LINK && !is_closed(&chains->open.at[last]))
        last = chains->links[last].before;
    return last == NO_LINK;
}

/* Closes what clashes with the newest chain, and what it passes over between its digits. */
static void close_around(kn_chains *chains) {
    const kn_chain *chain = &chains->at[chains->count - 1];
    const kn_glyph *digits = chains->digits.at + chain->first;
    for (uint32_t i = 0; i < chain->count; i++) {
        kn_glyph_box gap = digits[i].box;
        if (i + 1 < chain->count) {
            gap.width = fmaxf(kn_gap_between(&gap, &digits[i + 1].box), 0);
            gap.x += (digits[i].box.width + gap.width) / 2;
        }
        for (kn_glyph *glyph = chains->open.at; glyph < KN_END(chains->open.at, chains->open.count);
             glyph++)
            if (boxes_clash(&digits[i].box, &glyph->box) || boxes_clash(&gap, &glyph->box))
                glyph->odds = -INFINITY;
    }
}

/* A chain that has lost a digit to a better one may still beat those near it, so they wait. */
static bool must_wait(const kn_chains *chains, const chain_link *ends, size_t rank) {
    const kn_glyph_box *box = &chains->open.at[ends[rank].end].box;
    for (size_t better = 0; better < rank; better++) {
        const kn_glyph *other = &chains->open.at[ends[better].end];
        if (!is_closed(other) && fabsf(other->box.y - box->y) < other->box.height + box->height)
            return true;
    }
    return false;
}

static kn_status take_best_chains(kn_chains *chains, float least, kn_error *error) {
    kn_glyphs *open = &chains->open;
    chain_link *ends = chains->links + open->count;
    link_freely(open, chains->links);
    for (size_t i = 0; i < open->count; i++)
        ends[i] = chains->links[i];
    qsort(ends, open->count, sizeof *ends, by_score);
    for (size_t rank = 0; rank < open->count && ends[rank].score > least; rank++) {
        if (!is_intact(chains, (int32_t)ends[rank].end) || must_wait(chains, ends, rank))
            continue;
        KN_TRY(add_chain(chains, (int32_t)ends[rank].end, 1, error));
        close_around(chains);
    }
    size_t kept = 0;
    for (size_t i = 0; i < open->count; i++)
        if (!is_closed(&open->at[i]))
            open->at[kept++] = open->at[i];
    open->count = kept;
    return KN_OK;
}

kn_status kn_find_chains(const kn_glyphs *candidates, float least, kn_chains *chains,
                         kn_error *error) {
    KN_TRY(start(candidates, LEAST_ODDS, 2, chains, error));
    for (size_t before = SIZE_MAX; chains->count != before;) {
        before = chains->count;
        KN_TRY(take_best_chains(chains, least, error));
    }
    return KN_OK;
}

/* --- One chain of a given kind --- */

/* Whoever names a pattern has framed the number: it is large, and near the middle. */
static float prominence(const kn_glyph_box *box, const kn_wanted *wanted, const kn_grey *picture) {
    float width = (float)picture->width, height = (float)picture->height;
    float off =
        fabsf(box->y / height - 0.5F) + (wanted->most == 1 ? fabsf(box->x / width - 0.5F) : 0);
    return SMALLNESS_COST * logf(fminf(box->height / height / 0.5F, 1)) -
           OFF_CENTRE_COST * excess(off, 0.12F);
}

/* The state is how many digits came before. */
static void link_in_states(const kn_glyphs *open, const kn_wanted *wanted, const kn_grey *picture,
                           chain_link *links) {
    size_t states = wanted->most;
    for (size_t last = 0; last < open->count; last++) {
        const kn_glyph *glyph = &open->at[last];
        chain_link *own = links + last * states;
        for (size_t state = 0; state < states; state++)
            own[state] = (chain_link){state ? -INFINITY : prominence(&glyph->box, wanted, picture),
                                      NO_LINK, (uint32_t)last};
        for (size_t i = first_within_reach(open, last); i < last && states > 1; i++) {
            float cost = link_cost(&open->at[i], glyph);
            for (size_t state = 1; state < states && !isinf(cost); state++) {
                size_t before = i * states + state - 1;
                if (links[before].score - cost > own[state].score)
                    own[state] =
                        (chain_link){links[before].score - cost, (int32_t)before, (uint32_t)last};
            }
        }
        for (size_t state = 0; state < states; state++)
            own[state].score +=
                gain_of(wanted->digits ? kn_glyph_spelling_odds(glyph, wanted->digits[state])
                                       : glyph->odds);
    }
}

kn_status kn_find_best_chain(const kn_glyphs *candidates, const kn_wanted *wanted,
                             const kn_grey *picture, kn_chains *chains, kn_error *error) {
    size_t states = wanted->most;
    KN_TRY(start(candidates, -INFINITY, states, chains, error));
    link_in_states(&chains->open, wanted, picture, chains->links);
    int32_t best = NO_LINK;
    for (size_t at = 0; at < chains->open.count * states; at++)
        if (at % states + 1 >= wanted->least &&
            chains->links[at].score > (best == NO_LINK ? -INFINITY : chains->links[best].score))
            best = (int32_t)at;
    if (best == NO_LINK)
        return KN_OK;
    return add_chain(chains, best, states, error);
}

kn_status kn_add_lone_chain(kn_chains *chains, const kn_glyph *glyph, kn_error *error) {
    KN_TRY(kn_reserve(&chains->at, &chains->capacity, chains->count + 1, sizeof(kn_chain), error));
    chains->at[chains->count++] = (kn_chain){(uint32_t)chains->digits.count, 1, glyph->odds};
    return kn_glyphs_add(&chains->digits, glyph, error);
}

void kn_chains_sweep(kn_chains *chains) {
    size_t kept = 0, digits = 0;
    for (size_t i = 0; i < chains->count; i++) {
        kn_chain chain = chains->at[i];
        if (chain.count == 0)
            continue;
        chains->at[kept++] = (kn_chain){(uint32_t)digits, chain.count, chain.score};
        for (uint32_t place = 0; place < chain.count; place++)
            chains->digits.at[digits++] = chains->digits.at[chain.first + place];
    }
    chains->count = kept;
    chains->digits.count = digits;
}
