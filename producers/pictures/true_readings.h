/* What a table's true readings say of a picture that has been searched: a label for each digit, and
 * lessons for the detector. */
#ifndef KN_PRODUCERS_PICTURES_TRUE_READINGS_H
#define KN_PRODUCERS_PICTURES_TRUE_READINGS_H

#include "producers/numbers/lessons.h"
#include "producers/pictures/feed.h"

/* Among a feed's readings "" says nothing, and this says that a field is empty. */
#define KN_BLANK_READING " "

/* A zeroed one is empty. Free `lessons.at`. */
typedef struct kn_true_readings {
    bool is_given;
    bool is_whole;  /* as many digits were found as they have */
    int8_t *labels; /* the caller's room, one for each digit; -1 for none */
    kn_lessons lessons;
    kn_error misfit; /* why one or more could not be aligned, which is no fault of the source */
} kn_true_readings;

void kn_true_readings_reset(kn_true_readings *truth);

/* `search` has just found these digits, which are a copy. Their hints are marked if they are
 * taught. */
kn_status kn_true_readings_take(kn_true_readings *truth, const kn_feed *feed,
                                const kn_feed_item *item, kn_search *search,
                                const kn_search_settings *settings, const kn_found *found,
                                kn_hint *hints, kn_error *error);

#endif
