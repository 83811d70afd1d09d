/* Registration: finds where a picture shows what a reference picture does. */
#ifndef KN_PRODUCERS_FIELDS_REGISTRATION_H
#define KN_PRODUCERS_FIELDS_REGISTRATION_H

#include "producers/fields/landmarks.h"

typedef struct kn_reference {
    uint32_t width, height;
    kn_landmarks coarse, fine;
} kn_reference;

kn_status kn_reference_make(kn_reference *reference, const kn_grey *picture, const kn_field *fields,
                            size_t count, kn_error *error);

/* Where the reference lies in a picture. A zeroed one is not known. */
typedef struct kn_pose {
    kn_homography map;
    bool is_known;
} kn_pose;

/* Working memory. A zeroed one is empty. */
typedef struct kn_registration {
    kn_plane coarse, fine;
} kn_registration;

/* A pose that is known, from an earlier picture, is tried first. Without a match that pose stays,
 * or else the map only scales. `may_turn` also tries quarter turns and steeper angles. */
kn_status kn_register(kn_registration *memory, const kn_reference *reference,
                      const kn_grey *picture, bool may_turn, kn_pose *pose, bool *is_matched,
                      kn_error *error);

#endif
