/* A page is one way to read a picture: at one scale, with ink either darker or lighter than paper.
 * The finder's steps fill it in, in the order in which they are declared here. */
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
    int32_t next; /* in the same mark */
} kn_run_of_ink;

/* Connected ink, and later a whole digit. */
typedef struct kn_mark {
    int32_t first, last;              /* of its runs */
    int32_t left, top, right, bottom; /* right and bottom lie just outside */
    int32_t runs, area, outline;
    int32_t at_border;      /* pixels on the picture's edge */
    int32_t darkest, shade; /* the grey of its darkest ink, and of the darkest paper beside it */
    float depths, papers, edges; /* sums over runs: strongest ink, paper, and slope at the ends */
    int32_t in_line;             /* marks like it that stand beside it */
    float depth_squares;
    float clarity; /* from 0 for a piece of some texture to 1 for an even stroke on clean paper */
    bool doubtful;
    uint32_t row;
} kn_mark;

typedef struct kn_page {
    uint32_t scale, halvings;
    int32_t noise;
    bool light;   /* ink */
    kn_plane ink; /* how far each pixel is from paper */
    /* A byte a tile: the paper, the darkest paper nearby, the most ink, and where strokes end. */
    kn_plane paper, shade, peak, cut, spare;
    kn_run_of_ink *runs;
    kn_mark *marks;
    size_t run_count, run_capacity, mark_count, mark_capacity;
    uint8_t *scratch; /* each step's own */
    size_t scratch_capacity;
    float boldness; /* of all that could be ink, by area and squared depth */
    float all_ink;  /* in all marks, kept or not */
    float evidence; /* how strongly its digits speak for this page */
    bool tidy;      /* nearly all of it could be writing */
    float slope;    /* of the rows */
} kn_page;

static inline float kn_mark_width(const kn_mark *mark) {
    return (float)(mark->right - mark->left);
}

static inline float kn_mark_height(const kn_mark *mark) {
    return (float)(mark->bottom - mark->top);
}

static inline float kn_mark_size(const kn_mark *mark) {
    return KN_MAX(kn_mark_width(mark), kn_mark_height(mark));
}

/* The outline is counted in steps along the axes, which overstates a curve by 4 / pi. */
static inline float kn_mark_length(const kn_mark *mark) {
    return 0.4f * (float)mark->outline;
}

static inline float kn_mark_stroke(const kn_mark *mark) {
    return (float)mark->area / kn_mark_length(mark);
}

static inline float kn_mark_depth(const kn_mark *mark) {
    return mark->depths / (float)mark->runs;
}

static inline float kn_mark_ink(const kn_mark *mark) {
    return kn_mark_depth(mark) * (float)mark->area;
}

/* Depth as a share of the paper's brightness, which a shadow leaves nearly as it is. */
static inline float kn_mark_contrast(const kn_mark *mark) {
    return mark->depths / (mark->papers + 20 * (float)mark->runs);
}

/* The smaller over the larger. */
static inline float kn_likeness(float a, float b) {
    return a < b ? a / b : b / a;
}

/* ink.c */
kn_status kn_level_survey(kn_level *level, kn_error *error);
kn_status kn_page_find_paper(kn_page *page, const kn_level *level, bool light, kn_error *error);
void kn_page_lift_ink(kn_page *page, const kn_level *level);
kn_status kn_page_lift_cropped(kn_page *page, const kn_plane *grey, kn_error *error);
void kn_page_free(kn_page *page);

/* ruling.c */
kn_status kn_page_erase_ruling(kn_page *page, kn_error *error);

/* marks.c. Marks without runs are dropped by kn_page_sweep. */
kn_status kn_page_trace_marks(kn_page *page, const kn_plane *grey, kn_error *error);
void kn_mark_take_run(kn_page *page, kn_mark *mark, int32_t index);
void kn_mark_absorb(kn_page *page, kn_mark *mark, kn_mark *other);
void kn_page_sweep(kn_page *page);

/* appraise.c */
void kn_page_drop_stains(kn_page *page);

/* join.c */
void kn_page_join_pieces(kn_page *page);

/* appraise.c */
void kn_page_appraise_marks(kn_page *page, const kn_plane *grey);

/* choose.c */
void kn_page_choose_digits(kn_page *page);

/* contest.c: `best` is no coarser than `trial`. */
bool kn_page_beats(const kn_page *trial, const kn_page *best);
bool kn_page_is_certain(const kn_page *page);

/* split.c */
kn_status kn_page_split_neighbours(kn_page *page, kn_error *error);

/* rows.c */
kn_status kn_page_order_rows(kn_page *page, kn_error *error);

/* frame.c */
void kn_page_draw_frame(const kn_page *page, const kn_mark *mark, uint32_t width, uint32_t height,
                        uint8_t *frame);

#endif
