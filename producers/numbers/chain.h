/* Chains: runs of candidates that stand side by side, as the digits of a number do. A chain's score
 * is the sum of its digits' log-odds, less what is odd about each pair of neighbours. */
#ifndef KN_PRODUCERS_NUMBERS_CHAIN_H
#define KN_PRODUCERS_NUMBERS_CHAIN_H

#include "producers/numbers/candidates.h"

typedef struct kn_chain {
    uint32_t first, count; /* among the digits */
    float score;
} kn_chain;

/* A zeroed one is empty. */
typedef struct kn_chains {
    kn_glyphs digits; /* chain by chain, from left to right */
    kn_chain *at;
    size_t count, capacity;
    kn_glyphs open; /* working memory from here on */
    struct kn_link *links;
    size_t link_capacity;
} kn_chains;

void kn_chains_free(kn_chains *chains);

/* Chains that do not overlap, the best first, whose scores are over `least`. */
kn_status kn_find_chains(const kn_glyphs *candidates, float least, kn_chains *chains,
                         kn_error *error);

/* What the one chain must be like. */
typedef struct kn_wanted {
    uint32_t least, most;  /* digits */
    const uint8_t *digits; /* or NULL; with them, `least` and `most` are their count */
} kn_wanted;

/* The best such chain, if there is any. */
kn_status kn_find_best_chain(const kn_glyphs *candidates, const kn_wanted *wanted,
                             const kn_grey *picture, kn_chains *chains, kn_error *error);

kn_status kn_add_lone_chain(kn_chains *chains, const kn_glyph *glyph, kn_error *error);

/* Drops the chains whose count has been set to 0. */
void kn_chains_sweep(kn_chains *chains);

/* The space between two neighbours' ink, along their mean slant. */
float kn_gap_between(const kn_glyph_box *left, const kn_glyph_box *right);

/* The mean width, weighted by width, so that 1s count for little. */
float kn_usual_width(const kn_glyph *digits, size_t count);

/* Whether the box overlaps one of the digits too much to be a digit too. */
bool kn_clashes_with_any(const kn_glyph_box *box, const kn_glyphs *digits);

/* The weaker ink over the stronger. A shadow lowers the contrast, and glare the relative contrast,
 * so the nearer of those counts. */
float kn_ink_likeness(const kn_glyph *a, const kn_glyph *b);

#endif
