/* The detector: three networks of `edge` cells that look at windows of a picture. The first
 * proposes where digits are, the second fits a box to each, and the third says what is there. */
#ifndef KN_STAGES_DETECTOR_H
#define KN_STAGES_DETECTOR_H

#include "kenyon/numbers.h"
#include "stages/ops.h"

typedef enum kn_window_role { KN_PROPOSER, KN_ALIGNER, KN_CLASSIFIER, KN_ROLES } kn_window_role;

/* The proposer's windows lie on a grid. The others' are cut around a box, and look like frames. */
enum { KN_GRID_WIDTH = 24, KN_GRID_HEIGHT = 20, KN_WINDOW_SIDE = 28 };
enum { KN_WINDOW_PIXELS = KN_WINDOW_BYTES };

/* A model with a detector has them as its first classes. */
enum { KN_DETECTOR_DIGITS = 10 };

/* A network's first outputs are log-odds, and the rest say how to move the box. */
enum { KN_NOTHING };
enum { KN_DARK_DIGIT = 1, KN_LIGHT_DIGIT, KN_PROPOSER_KINDS };
enum { KN_ANY_DIGIT = 1, KN_ALIGNER_KINDS };
enum { KN_ZERO = 1, KN_POINT = KN_ZERO + 10, KN_MINUS, KN_LETTER, KN_CLASSIFIER_KINDS };
extern const uint32_t kn_kinds_of_role[KN_ROLES];
enum { KN_MOVE_X, KN_MOVE_Y, KN_MOVE_HEIGHT, KN_MOVE_WIDTH, KN_MOVE_SLANT, KN_MOVES };

/* A score of so much is 1. */
#define KN_SCORE_UNIT 1024

/* So that the difference of two scores fits 32 bits. */
enum { KN_MOST_WINDOW_CELLS = 131072, KN_MOST_BIAS = 1 << 24 };

typedef struct kn_scores {
    int32_t of[KN_CLASS_GROUP];
} kn_scores;

typedef struct kn_window_network {
    kn_network settings;
    kn_plan plan;
    kn_cells cells;
    int16_t *table; /* one group of outputs */
    kn_scores bias;
    uint8_t *rates; /* how often each cell fires, in 256ths */
    kn_cell_layer layer;
} kn_window_network;

/* One thread's working memory. A zeroed one is empty. */
typedef struct kn_window_scratch {
    void *memory;
    size_t capacity;
    void *device_state;
    void (*close_device)(void *device_state);
} kn_window_scratch;

void kn_window_scratch_free(kn_window_scratch *scratch);

typedef kn_status kn_window_scorer(const kn_detector *detector, kn_window_role role,
                                   const uint8_t *windows, size_t count, kn_scores *scores,
                                   kn_window_scratch *scratch, kn_error *error);

/* A GPU that scores in the CPU's place. A zeroed one is none. */
typedef struct kn_window_device {
    uint64_t card; /* KN_CARD */
    kn_window_scorer *score;
} kn_window_device;

/* It does not change while it is shared, so each reference is a snapshot. */
struct kn_detector {
    uint32_t references; /* atomic, by the builtins that CUDA's compiler knows too */
    kn_ops ops;
    kn_window_device device;
    uint64_t version, cells_version; /* unique numbers, for a device's copies */
    uint64_t lessons;                /* since it was loaded */
    kn_window_network networks[KN_ROLES];
};

/* --- One network --- */

/* `edge` cells for this role's windows. Of the settings, only those of planes and cells count. */
void kn_window_defaults(kn_network *settings, kn_window_role role);

/* With cells that never fire. Free it after a failure too. */
kn_status kn_window_network_create(kn_window_network *network, const kn_network *settings,
                                   kn_error *error);
/* After the taps have been filled in or changed. */
kn_status kn_window_network_prepare(kn_window_network *network, const kn_ops *ops, kn_error *error);
void kn_window_network_free(kn_window_network *network);

/* Fires the cells for up to layer.tile_frames windows. `*activity` lies in the scratch. */
kn_status kn_window_network_fire(const kn_window_network *network, const kn_ops *ops,
                                 const uint8_t *windows, uint32_t count, kn_window_scratch *scratch,
                                 const uint32_t **activity, kn_error *error);

void kn_window_network_score(const kn_window_network *network, const kn_ops *ops,
                             const uint32_t *activity, kn_scores *scores);

/* --- All three --- */

/* Its networks are still to be created. It scores with this processor's best kernels. */
kn_status kn_detector_create(kn_detector **detector, kn_error *error);
kn_detector *kn_detector_share(kn_detector *detector);
bool kn_detector_is_shared(const kn_detector *detector);

/* `kernels` is a name for kn_ops_named. */
kn_status kn_detector_copy(const kn_detector *from, const char *kernels, kn_window_device device,
                           kn_detector **copy, kn_error *error);

/* `need` names what a model without one cannot do. */
kn_status kn_fail_without_detector(const char *need, kn_error *error);

kn_window_scorer kn_detector_score;

static inline bool kn_hint_is_sound(const kn_hint *hint) {
    return hint->digit <= 9 && hint->confidence >= 0 && hint->confidence <= 1;
}

/* --- detector_rule.c --- */

/* A lesson's `step` of so much is 1. */
enum { KN_STEP_UNIT = 32 };

bool kn_window_lesson_is_sound(const kn_window_lesson *lesson);

/* If the detector is shared, the caller's reference is first changed for one to a copy. */
kn_status kn_detector_learn(kn_detector **detector, const kn_window_lesson *lessons, size_t count,
                            kn_window_scratch *scratch, kn_error *error);

#endif
