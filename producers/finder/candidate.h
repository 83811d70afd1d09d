/* A candidate is one way to read a picture: at one scale, with ink either darker or lighter than
 * paper. The finder's steps fill it in, in the order in which they are declared here. */
#ifndef KN_PRODUCERS_FINDER_CANDIDATE_H
#define KN_PRODUCERS_FINDER_CANDIDATE_H

#include "producers/finder/plane.h"

#define KN_NO_RUN (-1)
#define KN_BOLD_CONTRAST 0.27f
#define KN_CUT_SHARE 0.42f /* of the strongest ink nearby, at which a stroke ends */

/* The picture at one scale. */
typedef struct kn_level {
    kn_plane grey, darkest, brightest;
    uint32_t scale;    /* the picture's pixels along one of these */
    uint32_t halvings; /* since the finest level */
    int32_t noise;     /* grey levels by which bare paper may fall short of its estimate */
} kn_level;

/* Ink in row y, from `left` to just before `right`. */
typedef struct kn_run_of_ink {
    int32_t y, left, right;
    int32_t next; /* in the same component */
} kn_run_of_ink;

/* A connected component of ink, and later a whole digit. */
typedef struct kn_component {
    int32_t first, last;              /* of its runs */
    int32_t left, top, right, bottom; /* right and bottom lie just outside */
    int32_t runs, area, outline;
    int32_t at_border;      /* pixels on the picture's edge */
    int32_t darkest, shade; /* the grey of its darkest ink, and of the darkest paper beside it */
    float depths, papers, edges; /* sums over runs: strongest ink, paper, and slope at the ends */
    int32_t in_line;             /* components like it that stand beside it */
    float depth_squares;
    float clarity; /* from 0 for a piece of some texture to 1 for an even stroke on clean paper */
    bool doubtful;
    uint32_t row;
} kn_component;

typedef struct kn_candidate {
    uint32_t scale, halvings;
    int32_t noise;
    bool light;   /* ink */
    kn_plane ink; /* how far each pixel is from paper */
    /* A byte a tile: the paper, the darkest paper nearby, the most ink, and where strokes end. */
    kn_plane paper, shade, peak, cut, spare;
    kn_run_of_ink *runs;
    kn_component *components;
    size_t run_count, run_capacity, component_count, component_capacity;
    uint8_t *scratch; /* each step's own */
    size_t scratch_capacity;
    float boldness; /* of all that could be ink, by area and squared depth */
    float all_ink;  /* in all components, kept or not */
    float evidence; /* how strongly its digits speak for this candidate */
    bool tidy;      /* nearly all of it could be writing */
    float slope;    /* of the rows */
} kn_candidate;

static inline float kn_component_width(const kn_component *component) {
    return (float)(component->right - component->left);
}

static inline float kn_component_height(const kn_component *component) {
    return (float)(component->bottom - component->top);
}

static inline float kn_component_size(const kn_component *component) {
    return KN_MAX(kn_component_width(component), kn_component_height(component));
}

/* The outline is counted in steps along the axes, which overstates a curve by 4 / pi. */
static inline float kn_component_length(const kn_component *component) {
    return 0.4f * (float)component->outline;
}

static inline float kn_component_stroke(const kn_component *component) {
    return (float)component->area / kn_component_length(component);
}

static inline float kn_component_depth(const kn_component *component) {
    return component->depths / (float)component->runs;
}

static inline float kn_component_ink(const kn_component *component) {
    return kn_component_depth(component) * (float)component->area;
}

/* Depth as a share of the paper's brightness, which a shadow leaves nearly as it is. */
static inline float kn_component_contrast(const kn_component *component) {
    return component->depths / (component->papers + 20 * (float)component->runs);
}

/* The smaller over the larger. */
static inline float kn_likeness(float a, float b) {
    return a < b ? a / b : b / a;
}

/* ink.c */
kn_status kn_level_survey(kn_level *level, kn_error *error);
kn_status kn_candidate_find_paper(kn_candidate *candidate, const kn_level *level, bool light,
                                  kn_error *error);
void kn_candidate_lift_ink(kn_candidate *candidate, const kn_level *level);
kn_status kn_candidate_lift_cropped(kn_candidate *candidate, const kn_plane *grey, kn_error *error);
void kn_candidate_free(kn_candidate *candidate);

/* ruling.c */
kn_status kn_candidate_erase_ruling(kn_candidate *candidate, kn_error *error);

/* components.c. Components without runs are dropped by kn_candidate_sweep. */
kn_status kn_candidate_label_components(kn_candidate *candidate, const kn_plane *grey,
                                        kn_error *error);
void kn_component_take_run(kn_candidate *candidate, kn_component *component, int32_t index);
void kn_component_absorb(kn_candidate *candidate, kn_component *component, kn_component *other);
void kn_candidate_sweep(kn_candidate *candidate);

/* filter.c */
void kn_candidate_drop_stains(kn_candidate *candidate);

/* join.c */
void kn_candidate_join_pieces(kn_candidate *candidate);

/* filter.c */
void kn_candidate_filter_components(kn_candidate *candidate, const kn_plane *grey);

/* choose.c */
void kn_candidate_choose_digits(kn_candidate *candidate);

/* compare.c: `best` is no coarser than `trial`. */
bool kn_candidate_beats(const kn_candidate *trial, const kn_candidate *best);
bool kn_candidate_is_certain(const kn_candidate *candidate);

/* split.c */
kn_status kn_candidate_split_neighbours(kn_candidate *candidate, kn_error *error);

/* rows.c */
kn_status kn_candidate_order_rows(kn_candidate *candidate, kn_error *error);

/* frame.c */
void kn_candidate_draw_frame(const kn_candidate *candidate, const kn_component *component,
                             uint32_t width, uint32_t height, uint8_t *frame);

#endif
