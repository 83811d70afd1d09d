/* What a search keeps for fields. A zeroed one is empty. */
#ifndef KN_PRODUCERS_FIELDS_STATE_H
#define KN_PRODUCERS_FIELDS_STATE_H

#include <stdlib.h>

#include "producers/fields/pupil.h"
#include "producers/fields/registration.h"

typedef struct kn_digit_list {
    uint8_t *frames;
    kn_box *boxes;
    kn_hint *hints;
    size_t count, frame_capacity, box_capacity, hint_capacity;
} kn_digit_list;

typedef struct kn_field_state {
    kn_registration registration;
    kn_pose pose;                    /* of the last picture */
    kn_plane cutouts[KN_MAX_FIELDS]; /* likewise */
    size_t cutout_count;
    kn_plane spare;
    kn_digit_list found, reread;
    kn_pupil pupil;
    uint8_t true_digits[KN_MAX_READING];
} kn_field_state;

static inline void kn_digit_list_free(kn_digit_list *list) {
    free(list->frames);
    free(list->boxes);
    free(list->hints);
}

static inline void kn_field_state_free(kn_field_state *state) {
    for (size_t i = 0; i < KN_MAX_FIELDS; i++)
        free(state->cutouts[i].pixels);
    free(state->registration.coarse.pixels);
    free(state->registration.fine.pixels);
    free(state->spare.pixels);
    kn_pupil_free(&state->pupil);
    kn_digit_list_free(&state->found);
    kn_digit_list_free(&state->reread);
}

#endif
