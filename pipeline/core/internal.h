/* A listener to all that decides a run's results. It is called with the pipeline's mutex held, so
 * it hears the events in the order in which they took effect. */
#ifndef KN_PIPELINE_CORE_INTERNAL_H
#define KN_PIPELINE_CORE_INTERNAL_H

#include <stdbool.h>

#include "kenyon/pipeline.h"

typedef struct kn_tap kn_tap;
struct kn_tap {
    void (*frames)(kn_tap *tap, const uint8_t *frames, bool is_packed, const uint64_t *tags,
                   size_t count);
    void (*answers)(kn_tap *tap, const kn_answer *answers, size_t count);
    void (*reward)(kn_tap *tap, kn_reward reward); /* only one that is KN_LEARNED */
    void (*class_added)(kn_tap *tap, const char *name);
    void (*synced)(kn_tap *tap, const kn_model *model);
    void (*rehearsed)(kn_tap *tap, uint64_t sequence);
};

#endif
