/* A tap hears what decides a run's results. It is called with the pipeline's mutex held, so it
 * hears the events in the order in which they took effect. */
#ifndef KN_PIPELINE_MODES_TAP_H
#define KN_PIPELINE_MODES_TAP_H

#include <stdbool.h>

#include "kenyon/numbers.h"
#include "stages/plan.h"

/* What a journal must know of a lesson beside its classes. Both are KN_NO_CLASS or 0 for the lesson
 * of a plain reward. */
typedef struct kn_lesson_note {
    int16_t withdrawn;   /* the class that an amended verdict had given the frame */
    uint16_t is_made_up; /* 1: it is no reward, so it is not stored */
} kn_lesson_note;

#define KN_PLAIN_LESSON ((kn_lesson_note){KN_NO_CLASS, 0})
#define KN_MADE_UP_LESSON ((kn_lesson_note){KN_NO_CLASS, 1})

/* A pipeline has gone on from another model, whose file this is. */
typedef struct kn_restoration {
    const uint8_t *file;
    size_t size;
    bool keeps_classes; /* those that the model lacked were added again */
} kn_restoration;

/* All but `start` and `class_added` may be NULL. */
typedef struct kn_tap kn_tap;
struct kn_tap {
    kn_status (*start)(kn_tap *tap, kn_error *error); /* once nothing else can refuse it */
    /* `hints` may be NULL. */
    void (*frames)(kn_tap *tap, const uint8_t *frames, bool is_packed, const uint64_t *tags,
                   const kn_hint *hints, size_t count);
    void (*answers)(kn_tap *tap, const kn_answer *answers, size_t count);
    void (*reward)(kn_tap *tap, kn_reward reward); /* only one that is KN_LEARNED */
    void (*class_added)(kn_tap *tap, const char *name);
    void (*synced)(kn_tap *tap, const kn_model *model);
    void (*rehearsed)(kn_tap *tap, uint64_t sequence);
    void (*taught_detector)(kn_tap *tap, const kn_window_lesson *lessons, size_t count);
    /* What rewards and rehearsals come to, in the learner's order: one for each of its sequences.
     */
    void (*lesson)(kn_tap *tap, const uint8_t *frame, bool is_packed, kn_lesson lesson,
                   kn_lesson_note note);
    /* The same for the detector: all its lessons, those from rewards too. */
    void (*window_lessons)(kn_tap *tap, const kn_window_lesson *lessons, size_t count);
    void (*restored)(kn_tap *tap, kn_restoration restoration);
    kn_tap *next;
};

/* Tells an event to each tap of a list. */
#define KN_TELL(taps, event, ...)                                                                  \
    for (kn_tap *tap_ = (taps); tap_; tap_ = tap_->next)                                           \
    (tap_->event ? tap_->event(tap_, __VA_ARGS__) : (void)0)

#endif
