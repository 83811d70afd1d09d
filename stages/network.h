/* A network is input planes, a kind of cell and a learning rule. Each has a table here, which is
 * defined in one file beside its scalar reference. Other code asks the tables, and names none. */
#ifndef KN_STAGES_NETWORK_H
#define KN_STAGES_NETWORK_H

#include "stages/engine.h"
#include "stages/ops.h"
#include "stages/rules.h"

/* --- Input planes: a frame's bytes to bits --- */

typedef struct kn_planes {
    /* Frames that are kept for later are packed, if the host has them so. Otherwise they stay as
     * they came: the bits are larger than the pixels, and tell less of the picture. */
    bool keeps_packed;
    /* Refuses settings that are within their own limits, but not for these planes. */
    kn_status (*check)(const kn_network *network, kn_error *error);
    /* Fills in the fields of the plan that only these planes use. */
    void (*plan)(const kn_network *network, kn_plan *plan);
    /* The scalar reference. */
    void (*binarize)(const kn_plan *plan, const uint8_t *frame, uint64_t *packed);
    /* A frame that looks like the one that was packed. `packed` needs no alignment. */
    void (*unpack)(const kn_plan *plan, const uint8_t *packed, uint8_t *frame);
} kn_planes;

/* --- Cell kinds: bits to activity --- */

/* What a model file holds of the cells. The kernels rely on no value being over `most`. */
typedef struct kn_stored_cells {
    uint16_t *values;
    size_t count;
    uint32_t most;
} kn_stored_cells;

typedef struct kn_cell_kind {
    const char *name;
    /* Or NULL. Refuses settings that are within their own limits, but too much for this kind. */
    kn_status (*check)(const kn_network *network, uint32_t inputs, kn_error *error);
    /* Allocates cells that never fire. The model frees them, also after a failure. */
    kn_status (*create)(kn_model *model, kn_error *error);
    /* Fits the cells to a sample of packed frames. */
    kn_status (*condition)(kn_model *model, const kn_ops *ops, const uint64_t *packed,
                           uint32_t frames, kn_error *error);
    kn_stored_cells (*stored)(const kn_model *model);
    /* Puts the scalar reference into this kind's entries. */
    void (*fill_reference)(kn_ops *ops);
} kn_cell_kind;

/* --- Rules: lessons to weights --- */

/* What a rule works on, on the CPU. */
typedef struct kn_learner {
    const kn_plan *plan;
    const kn_ops *ops;
    const int16_t *tanh_table;
    void *arrays[KN_ARRAYS]; /* by kn_array */
} kn_learner;

/* What is asked for each frame or weight is a flag, so that those loops make no indirect call. */
typedef struct kn_rule {
    const char *name;
    uint32_t default_lag;
    bool uses_tanh;   /* scores sum the weights' tanh; otherwise the weights are their own table */
    bool has_average; /* the model keeps a running average of the weights */
    bool label_punishes_winner; /* a label that names another class also counts as "wrong" */
    bool guards_rewards;        /* a winner that is far enough ahead is not rewarded */
    bool can_rehearse;          /* lessons stop changing weights once a frame is learned */
    bool learns_by_overlap;     /* so several threads can learn at once: see local_team.h */
    bool answers_ahead; /* few frames give a lesson, so at lag 0 the GPU answers several at once */
    /* Or NULL. Gives a new model's weights their first values, in place of zeros. */
    void (*start)(kn_model *model);
    /* On the CPU. `activity` and `lessons` start at the span's first frame. */
    void (*learn)(const kn_learner *learner, kn_span span, const uint32_t *activity,
                  const kn_lesson *lessons);
    /* Writes the table that `read` answers from. */
    void (*read_table)(const kn_model *model, int16_t *table);
    /* No weight can be further from zero, at the model's sequence. */
    int32_t (*weight_bound)(const kn_model *model);
    /* The winner's lead, for each active cell, that multiplies the odds by 256. */
    float (*confidence_unit)(const kn_plan *plan, bool learning, bool is_early);
    /* Puts the scalar reference into this rule's entries. */
    void (*fill_reference)(kn_ops *ops);
} kn_rule;

/* --- The tables, and which of them a network has --- */

extern const kn_planes kn_grey_planes, kn_edge_planes, *const kn_plane_kinds[KN_PLANE_KINDS];
extern const kn_cell_kind kn_local_cells, kn_paper_cells, *const kn_cell_kinds[KN_CELL_KINDS];
extern const kn_rule kn_local_rule, kn_paper_rule, *const kn_rules[KN_RULES];

static inline kn_planes_id kn_planes_for(const kn_network *network) {
    return network->edges ? KN_PLANES_EDGE : KN_PLANES_GREY;
}

static inline const kn_planes *kn_planes_of(const kn_plan *plan) {
    return kn_plane_kinds[plan->planes];
}

static inline const kn_cell_kind *kn_cell_kind_of(const kn_plan *plan) {
    return kn_cell_kinds[plan->cell_kind];
}

static inline const kn_rule *kn_rule_of(const kn_plan *plan) {
    return kn_rules[plan->rule];
}

/* What a reward teaches a model of two or more classes. */
static inline kn_lesson kn_lesson_for(const kn_plan *plan, kn_reward reward, kn_result result) {
    const kn_rule *rule = kn_rule_of(plan);
    kn_lesson lesson = {KN_NO_CLASS, KN_NO_CLASS};
    if (reward.verdict == KN_NONE)
        return lesson;
    bool named_another = reward.verdict == KN_LABEL && reward.class_index != result.winner;
    if (named_another)
        lesson.up = (int16_t)reward.class_index;
    if (reward.verdict == KN_WRONG || (named_another && rule->label_punishes_winner))
        lesson.down = (int16_t)result.winner;
    else if (!named_another && (!rule->guards_rewards || kn_paper_guard_allows(plan, result)))
        lesson.up = (int16_t)result.winner;
    return lesson;
}

/* --- Settings --- */

/* The index-th setting as 64 bits: an integer's value, or a real's IEEE pattern. */
uint64_t kn_setting_bits(const kn_network *network, size_t index);
void kn_setting_from_bits(kn_network *network, size_t index, uint64_t bits);

/* Copies the caller's settings over the defaults, and checks them. */
kn_status kn_network_take(kn_network *ours, const kn_network *theirs, kn_error *error);

/* Fills the caller's struct, of `size` bytes, so that kn_network_take finds the same planes. */
void kn_network_give(kn_network *theirs, size_t size, const kn_network *ours);

/* `network` has passed kn_network_check. */
void kn_plan_make(const kn_network *network, kn_plan *plan);

/* --- The steps of the `local` rule that a team of learners takes too --- */

/* The update that a lesson comes to, on these scores; empty if none is due. */
kn_lesson kn_local_decide(const kn_plan *plan, uint64_t sequence, const int32_t *scores,
                          uint32_t classes, uint32_t active, kn_lesson lesson);

/* Clips and averages `count` weights, at the tick that the span ends with. */
void kn_local_tick(const kn_learner *learner, kn_span span, size_t first, size_t count);

#endif
