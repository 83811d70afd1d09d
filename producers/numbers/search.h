/* A search's working memory, for the files that hold its public calls. */
#ifndef KN_PRODUCERS_NUMBERS_SEARCH_H
#define KN_PRODUCERS_NUMBERS_SEARCH_H

#include "producers/fields/state.h"
#include "producers/numbers/lessons.h"
#include "producers/numbers/view.h"

struct kn_search {
    uint32_t width, height;
    kn_finder *finder; /* for frames of that size */
    kn_picture_view view;
    kn_scan scan;
    uint8_t *frames;
    kn_box *boxes;
    kn_hint *hints;
    size_t frame_capacity, box_capacity, hint_capacity;
    kn_glyphs aligned;
    kn_lessons lessons;
    kn_field_state fields;
};

/* Checks the arguments of a public call. `taken` gets the settings. */
kn_status kn_search_check(kn_search *search, const kn_grey *picture,
                          const kn_search_settings *settings, kn_search_settings *taken,
                          kn_error *error);

/* For so many frames, boxes and hints. */
kn_status kn_search_make_room(kn_search *search, size_t count, kn_error *error);

kn_status kn_search_with_finder(kn_search *search, const kn_grey *picture, kn_search_result *result,
                                kn_error *error);
kn_status kn_search_with_detector(kn_search *search, const kn_grey *picture,
                                  const kn_search_settings *settings, kn_search_result *result,
                                  kn_error *error);

#endif
