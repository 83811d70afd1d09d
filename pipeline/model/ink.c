/* Whether a model is known to take light ink on dark. A model file does not say, so the bundled
 * model's descendants are told by their cells, and are tried on drawn digits. */
#include "kenyon/bundled.h"

#include <zlib.h>

#include "base/error.h"
#include "base/system.h"
#include "producers/arrays/polarity.h"
#include "producers/pen/pen.h"
#include "stages/answering.h"
#include "stages/network.h"

/* Learning never changes the cells. A test holds these to the built-in files. */
typedef struct ancestor {
    uint32_t cells, taps_crc;
    uint32_t most_dark_digits; /* of the trial's that it gets, also after light lessons */
} ancestor;

/* Edges tell a little of a dark digit too. */
static const ancestor ancestors[] = {{17408, 0x01FB89E5, 38}, {47104, 0xB76DF7BA, 6}};

enum { DIGITS = 10, TRIALS = 64, TRIAL_SEED = 1 };

typedef struct trial {
    const kn_model *model;
    const ancestor *ancestor;
    kn_ops ops;
    kn_cell_layer layer;
    int16_t *table;
    uint64_t *packed;
    uint32_t *activity;
    void *scratch;
} trial;

static const ancestor *find_ancestor(const kn_model *model) {
    const kn_plan *plan = &model->plan;
    size_t size = (size_t)plan->cells * (plan->on + plan->off) * sizeof *model->cells.taps;
    for (const ancestor *each = ancestors; each < ancestors + KN_COUNT(ancestors); each++)
        if (plan->cell_kind == KN_CELLS_LOCAL && plan->cells == each->cells &&
            crc32_z(0, (const uint8_t *)model->cells.taps, size) == each->taps_crc)
            return each;
    return NULL;
}

static void fire_on_dark_digits(const trial *t, uint32_t digits[TRIALS]) {
    const kn_plan *plan = &t->model->plan;
    for (size_t i = 0; i < TRIALS; i++) {
        uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
        digits[i] = kn_pen_draw(TRIAL_SEED, i, plan->width, plan->height, frame);
        kn_invert(frame, plan->pixels, 0);
        t->ops.binarize(plan, frame, t->packed + i * plan->rows);
    }
    for (uint32_t first = 0; first < TRIALS; first += t->layer.tile_frames)
        t->ops.cells[plan->cell_kind].fire(&t->layer, t->packed + (size_t)first * plan->rows,
                                           KN_MIN(t->layer.tile_frames, TRIALS - first), 0,
                                           plan->padded_cells,
                                           t->activity + (size_t)first * plan->words, t->scratch);
}

static uint32_t answer(const trial *t, size_t frame) {
    const kn_plan *plan = &t->model->plan;
    kn_scorer scorer = {plan, &t->ops, t->table, t->model->classes.count, false};
    return kn_score_tier(&scorer, KN_MAIN_TIER, t->activity + frame * plan->words, 0).winner;
}

/* More right answers than its ancestor's, or classes of the user's, come from dark lessons. */
static bool has_learned_dark_ink(const trial *t) {
    uint32_t digits[TRIALS], known = 0;
    fire_on_dark_digits(t, digits);
    for (size_t i = 0; i < TRIALS; i++) {
        uint32_t given = answer(t, i);
        known += given == digits[i] || given >= DIGITS;
    }
    return known > t->ancestor->most_dark_digits;
}

static kn_status run_trial(trial *t, uint32_t *ink, kn_error *error) {
    const kn_plan *plan = &t->model->plan;
    KN_TRY(kn_ops_vector(&t->ops, "auto", error));
    KN_TRY(t->ops.cells[plan->cell_kind].prepare(&t->layer, error));
    t->table = kn_alloc(kn_weight_count(plan, t->model->classes.count) * sizeof *t->table);
    t->packed = kn_alloc(TRIALS * (size_t)plan->rows * sizeof *t->packed);
    t->activity = kn_alloc(TRIALS * (size_t)plan->words * sizeof *t->activity);
    t->scratch = kn_alloc(t->layer.scratch_bytes);
    if (!t->table || !t->packed || !t->activity || !t->scratch)
        return KN_FAIL_MEMORY(error, "trying a model");
    kn_model_read_table(t->model, t->table);
    *ink = has_learned_dark_ink(t) ? KN_INK_AUTO : KN_INK_LIGHT;
    return KN_OK;
}

kn_status kn_model_ink(const kn_model *model, uint32_t *ink, kn_error *error) {
    *ink = KN_INK_AUTO;
    const ancestor *found = find_ancestor(model);
    if (!found)
        return KN_OK;
    trial t = {
        .model = model, .ancestor = found, .layer = {.plan = &model->plan, .cells = &model->cells}};
    kn_status status = run_trial(&t, ink, error);
    kn_free(t.layer.prepared);
    kn_free(t.table);
    kn_free(t.packed);
    kn_free(t.activity);
    kn_free(t.scratch);
    return status;
}
