#include "producers/fields/pupil.h"

#include <stdlib.h>

#include "base/error.h"

enum { MOST_REMEMBERED = 16384, REPLAYS_A_LESSON = 2 };

void kn_pupil_start(kn_pupil *pupil, const kn_detector *detector) {
    if (pupil->detector && pupil->origin == detector->version)
        return;
    kn_pupil_free(pupil);
    *pupil = (kn_pupil){kn_detector_share((kn_detector *)detector), .origin = detector->version};
}

void kn_pupil_free(kn_pupil *pupil) {
    kn_detector_release(pupil->detector);
    kn_window_scratch_free(&pupil->scratch);
    free(pupil->taken.at);
    free(pupil->memory.at);
}

kn_status kn_pupil_learn(kn_pupil *pupil, const kn_lessons *lessons, kn_error *error) {
    const kn_lessons *memory = &pupil->memory;
    kn_lessons *taken = &pupil->taken;
    size_t first = taken->count;
    uint64_t key = kn_key(0, KN_FOR_SHUFFLE, 0);
    KN_TRY(kn_reserve(&taken->at, &taken->capacity,
                      first + (1 + REPLAYS_A_LESSON) * lessons->count + 1, sizeof *taken->at,
                      error));
    for (size_t i = 0; i < lessons->count; i++) {
        taken->at[taken->count++] = lessons->at[i];
        for (size_t replay = 0; memory->count && replay < REPLAYS_A_LESSON; replay++)
            taken->at[taken->count++] =
                memory->at[kn_draw_below(key, pupil->replayed++, (uint32_t)memory->count)];
    }
    return kn_detector_learn(&pupil->detector, taken->at + first, taken->count - first,
                             &pupil->scratch, error);
}

/* Reservoir sampling. The other two networks only pass digits on, and forget little. */
kn_status kn_pupil_remember(kn_pupil *pupil, const kn_lessons *lessons, kn_error *error) {
    kn_lessons *memory = &pupil->memory;
    uint64_t key = kn_key(0, KN_FOR_SHUFFLE, 1);
    KN_TRY(kn_reserve(&memory->at, &memory->capacity,
                      KN_MIN(memory->count + lessons->count + 1, MOST_REMEMBERED),
                      sizeof *memory->at, error));
    for (size_t i = 0; i < lessons->count; i++) {
        if (lessons->at[i].network != KN_CLASSIFIER)
            continue;
        pupil->offered++;
        size_t place = memory->count < MOST_REMEMBERED
                           ? memory->count++
                           : kn_draw_below(key, pupil->offered, pupil->offered);
        if (place < MOST_REMEMBERED)
            memory->at[place] = lessons->at[i];
    }
    return KN_OK;
}
