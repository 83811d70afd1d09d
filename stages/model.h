/* What a model holds in memory. */
#ifndef KN_STAGES_MODEL_H
#define KN_STAGES_MODEL_H

#include "kenyon/model.h"
#include "stages/examples.h"
#include "stages/plan.h"

typedef struct kn_classes {
    uint32_t count;
    char names[KN_MAX_CLASSES][KN_MAX_NAME + 1];
} kn_classes;

enum { KN_REWARDS_TO_PROVE = 8 };

/* What a learner's answers explore: see pipeline/modes/exploration.h. Zeroed, they do not. */
typedef struct kn_exploration {
    uint32_t wrong_share; /* of the recent verdicts, in 65,536ths */
    /* How many more rewards each class needs before it is no longer explored. */
    uint8_t unproven[KN_MAX_CLASSES];
} kn_exploration;

/* The arrays have room for KN_MAX_CLASSES. */
struct kn_model {
    kn_network network;
    kn_plan plan;
    kn_cells cells;
    int16_t *tanh_table; /* for a rule that `uses_tanh` */
    kn_classes classes;
    uint64_t sequence;
    uint32_t lag;
    int16_t *weights;
    int32_t *average; /* for a rule that `has_average` */
    /* The tables that answer the window which holds `sequence`, and the next one, with the classes
     * that each knows. At lag 0 only the first count is used: the learner's own table answers. */
    int16_t *snapshots[2];
    uint32_t snapshot_classes[2];
    kn_examples stored;     /* as in stages/stored_frames.h */
    uint32_t has_relearned; /* 1 if it has a detector, but drawn digits are not to be replayed */
    kn_exploration exploration, snapshot_explorations[2];
    struct kn_detector *detector;     /* or NULL */
    struct kn_save_guard *save_guard; /* of the files that it was loaded from and saved to */
};

/* A model with no classes, and cells that never fire. */
kn_status kn_model_allocate(const kn_network *network, kn_model **model, kn_error *error);

/* One with the same cells, and no classes. */
kn_status kn_model_allocate_like(const kn_model *original, kn_model **model, kn_error *error);
bool kn_models_share_cells(const kn_model *one, const kn_model *other);

/* The class with this name, or classes->count. */
uint32_t kn_classes_find(const kn_classes *classes, const char *name);
kn_status kn_classes_add(kn_classes *classes, const char *name, kn_error *error);

/* The table of the learner's weights as they are now, and the table that `read` answers from. */
void kn_model_learner_table(const kn_model *model, int16_t *table);
void kn_model_read_table(const kn_model *model, int16_t *table);

#endif
