#include "pipeline/modes/detection.h"

#include <string.h>

#include "base/error.h"

/* From this confidence on, the detector's digit stands against any other. */
#define SURE_OF_DIGIT 0.9F

/* From these on a symbol stands: in a frame of the network's kind, and in a window. */
#define SURE_OF_SYMBOL 0.5F
#define SURE_OF_SYMBOL_IN_WINDOW 0.9F

static bool is_for_network(kn_hint hint) {
    return hint.flags & (KN_HINT_CUT_OUT | KN_HINT_MAY_BE_SYMBOL);
}

static bool network_stands(kn_hint hint, const kn_answer *answer) {
    if (answer->class_index >= KN_DETECTOR_DIGITS)
        return answer->confidence >=
               (is_for_network(hint) ? SURE_OF_SYMBOL : SURE_OF_SYMBOL_IN_WINDOW);
    return (hint.flags & KN_HINT_CUT_OUT) && answer->confidence > hint.confidence &&
           (answer->class_index == hint.digit || hint.confidence < SURE_OF_DIGIT);
}

void kn_apply_hints(kn_flow *flow, kn_span span, kn_answer *answers) {
    kn_batch *batch = &flow->batches[span.slot];
    for (size_t i = 0, frame = span.first; batch->has_hints && i < span.count; i++, frame++) {
        kn_hint hint = batch->hints[frame];
        batch->answerers[frame] = KN_BY_NETWORK;
        if (!(hint.flags & KN_HINT_READ))
            continue;
        bool stands = network_stands(hint, &answers[i]),
             agrees = answers[i].class_index == hint.digit;
        kn_answerer answerer = stands || (agrees && is_for_network(hint)) ? KN_BY_BOTH
                               : is_for_network(hint)                     ? KN_OVERRULED
                                                                          : KN_BY_DETECTOR;
        batch->answerers[frame] =
            (uint8_t)(answerer | (hint.flags & KN_HINT_TAUGHT ? KN_TAUGHT_APART : 0));
        if (stands)
            continue;
        flow->engine->slots[span.slot].results[frame] =
            (kn_result){(int32_t)(hint.confidence * KN_HINT_CERTAINTY), .winner = hint.digit,
                        .is_early = KN_RESULT_OF_HINT};
        answers[i].class_index = hint.digit;
        answers[i].confidence = hint.confidence;
    }
}

kn_lesson kn_lesson_for_network(kn_lesson lesson, uint8_t answerer) {
    answerer &= ~KN_TAUGHT_APART;
    if (answerer >= KN_OVERRULED)
        lesson.down = KN_NO_CLASS; /* the network did not give that answer */
    if (answerer == KN_BY_DETECTOR && lesson.up < KN_DETECTOR_DIGITS)
        lesson.up = KN_NO_CLASS;
    return lesson;
}

kn_status kn_teach_detector(kn_flow *flow, const kn_window_lesson *lessons, size_t count,
                            kn_error *error) {
    KN_TRY(kn_detector_learn(&flow->detector, lessons, count, &flow->window_scratch, error));
    KN_TELL(flow->taps, window_lessons, lessons, count);
    return KN_OK;
}

kn_status kn_teach_detector_frame(kn_flow *flow, const uint8_t *frame, kn_lesson lesson,
                                  uint8_t answerer, kn_error *error) {
    /* One step is small, and a person who corrects a digit expects it to stay corrected. */
    enum { STEPS = 4 };
    kn_window_lesson steps[STEPS];
    if (answerer == KN_BY_NETWORK || (answerer & KN_TAUGHT_APART) || kn_lesson_is_empty(lesson) ||
        kn_local_subject(lesson) >= KN_DETECTOR_DIGITS)
        return KN_OK;
    steps[0] = (kn_window_lesson){KN_CLASSIFIER, (uint8_t)(KN_ZERO + kn_local_subject(lesson)),
                                  .is_denial = lesson.up == KN_NO_CLASS, .step = 2 * KN_STEP_UNIT};
    memcpy(steps[0].window, frame, KN_WINDOW_PIXELS);
    for (size_t step = 1; step < STEPS; step++)
        steps[step] = steps[0];
    return kn_teach_detector(flow, steps, STEPS, error);
}
