/* A mode decides when frames are answered and learned, and from which weights. Its ops run with the
 * pipeline's mutex held, and all but `open`, `load` and `store` fail only when the engine does. */
#ifndef KN_PIPELINE_MODES_MODE_H
#define KN_PIPELINE_MODES_MODE_H

#include "pipeline/modes/flow.h"

typedef kn_status kn_mode_step(kn_flow *flow, kn_error *error);

typedef struct kn_mode_ops {
    /* Of `flow->mode_state`. Either may be NULL. */
    kn_mode_step *open;
    void (*close)(void *mode_state);

    /* Gives the engine the model's weights, once the flow has been restarted. */
    kn_mode_step *load;

    /* Before a buffer's cells are posted; may be NULL. */
    kn_mode_step *before_encoding;

    /* Posts all the work that the cursors allow, and frees the buffers that are spent. */
    kn_mode_step *advance;

    /* Sees a span that is being polled, without the mutex; may be NULL. */
    void (*keep)(kn_flow *flow, kn_span span);

    /* --- The rest are for the modes that learn --- */

    kn_judgement judgement_after[KN_LABEL + 1]; /* by kn_verdict */

    /* How a frame was answered, while it can take a reward. */
    kn_result (*result_of)(kn_flow *flow, uint64_t sequence);

    /* Takes a reward that is news, with KN_AMENDS if it replaces one. The frame still has its
     * earlier judgement. */
    kn_status (*take_reward)(kn_flow *flow, kn_reward reward, kn_error *error);
    kn_mode_step *after_rewards;

    /* The last of `flow->classes` is new. */
    kn_mode_step *add_class;

    /* As `advance`, but holds no lesson back for company. */
    kn_mode_step *drain;

    /* Writes the weights into the model, once the learner is idle. */
    kn_mode_step *store;
} kn_mode_ops;

extern const kn_mode_ops kn_reading_mode, kn_exact_mode, kn_live_mode;

#endif
