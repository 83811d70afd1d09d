/* Candidates for digits: proposed on the grid, aligned, and classified. */
#ifndef KN_PRODUCERS_NUMBERS_CANDIDATES_H
#define KN_PRODUCERS_NUMBERS_CANDIDATES_H

#include "producers/numbers/windows.h"

typedef struct kn_glyph {
    kn_glyph_box box;
    float odds; /* the log-odds that it is a digit, by the last network that saw it */
    /* From the classifier. */
    float outputs[KN_CLASSIFIER_KINDS]; /* log-probabilities */
    uint8_t digit;
    kn_grey_range range;
    bool is_final;  /* another look would add nothing */
    uint16_t marks; /* the KN_HINT_ flags of what stands before it */
    uint32_t chain, row;
} kn_glyph;

/* A zeroed one is empty. */
typedef struct kn_glyphs {
    kn_glyph *at;
    size_t count, capacity;
} kn_glyphs;

kn_status kn_glyphs_add(kn_glyphs *glyphs, const kn_glyph *glyph, kn_error *error);

/* So many windows are scored at once. */
enum { KN_WINDOW_BATCH = 1024 };

/* A detector at work on a picture. Zero it, and set the detector. */
typedef struct kn_scene {
    const kn_detector *detector;
    kn_pyramid pyramid;
    kn_grid grid;
    kn_window_scratch scratch;
    uint8_t windows[KN_WINDOW_BATCH * KN_WINDOW_PIXELS];
    kn_scores scores[KN_WINDOW_BATCH];
} kn_scene;

void kn_scene_free(kn_scene *scene);

/* Scores the first `count` of the scene's windows. */
kn_status kn_scene_score(kn_scene *scene, kn_window_role role, size_t count, kn_error *error);

/* Adds the proposals of the grid, as it has been laid, whose odds are over `least`. */
kn_status kn_propose(kn_scene *scene, float least, kn_glyphs *glyphs, kn_error *error);

/* Moves each box nearer to its digit, and drops those whose odds are not over `least`. */
kn_status kn_align(kn_scene *scene, float least, kn_glyphs *glyphs, kn_error *error);

kn_status kn_classify(kn_scene *scene, kn_glyph *glyphs, size_t count, kn_error *error);

void kn_glyph_take_scores(kn_glyph *glyph, const kn_scores *scores);

/* How much it speaks for the way that the picture is turned. */
float kn_upright_evidence(const kn_glyph *glyph);

/* Sets `digit` and `odds` from the outputs. */
void kn_glyph_decide(kn_glyph *glyph);

/* For a chain that must spell a text: the odds of any digit, less how unlikely this one is. */
float kn_glyph_spelling_odds(const kn_glyph *glyph, uint32_t digit);

/* Whether two boxes give nearly the same window: to within `pixels` of it. */
bool kn_boxes_agree(const kn_glyph_box *a, const kn_glyph_box *b, float pixels);

/* Of those that agree so, keeps the one with the best odds; and then at most `most`. */
void kn_drop_repeats(kn_glyphs *glyphs, float pixels, size_t most);

#endif
