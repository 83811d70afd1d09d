/* Small models and streams, and one thread that plays a stream through a pipeline. */
#ifndef KN_TESTS_RIG_H
#define KN_TESTS_RIG_H

#include <stdbool.h>

#include "kenyon/kenyon.h"

/* Drawn digits, with a blank, a full and a noisy frame now and then. */
typedef struct rig_stream {
    uint8_t *frames;
    uint32_t *digits;
    size_t count, pixels;
} rig_stream;

/* `changes` is such as "cells=700 deskew=0". */
kn_network rig_network(kn_net net, const char *changes);
rig_stream rig_stream_make(const kn_network *network, size_t count);
void rig_stream_free(rig_stream *stream);

/* Its classes are "0", "1" and so on. */
kn_model *rig_model(const kn_network *network, uint32_t classes);

/* A judge with every habit: mostly right or wrong, at times silent, at times naming the class. A
 * digit past the model's classes is named, and so added, from frame RIG_NEW_CLASSES_FROM on. */
#define RIG_NEW_CLASSES_FROM 50
kn_verdict rig_verdict(uint64_t sequence, uint32_t digit, uint32_t answer, uint32_t classes);

kn_pipeline_settings rig_settings(const char *backend, const char *schedule, uint32_t lag);

/* Plays frames `first` to `end`, in batches of ragged sizes, and syncs. Writes answers[first...].
 */
void rig_play(kn_model *model, const kn_pipeline_settings *settings, const rig_stream *stream,
              size_t first, size_t end, kn_answer *answers);

void rig_assert_same_answers(const kn_answer *got, const kn_answer *wanted, size_t count);

#endif
