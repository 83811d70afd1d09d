/* A cutout: one field as an upright picture of its own, with a margin. The margin keeps a digit
 * whole that runs over the field's edge, and shows a ruled line for what it is. */
#ifndef KN_PRODUCERS_FIELDS_CUTOUT_H
#define KN_PRODUCERS_FIELDS_CUTOUT_H

#include "producers/numbers/search.h"

/* `pose` places the corners in the picture. `map` gets the way from the cutout to the picture. */
kn_status kn_cut_field(const kn_grey *picture, const kn_field *field, const kn_homography *pose,
                       kn_plane *cutout, kn_plane *spare, kn_homography *map, kn_error *error);

/* Keeps the scans that follow to this cutout's field. NULL ends that. */
void kn_confine_scan(kn_scan *scan, const kn_grey *cutout);

/* Adds the digits of the field's one number, or else a mark or two if it is not empty. The settings
 * have been checked, and have the field's pattern. */
kn_status kn_read_cutout(kn_search *search, const kn_grey *cutout,
                         const kn_search_settings *settings, kn_digit_list *list, kn_error *error);

/* --- teaching.c: as kn_search_align_field, for a cutout and settings with its pattern --- */

kn_status kn_align_cutout(kn_search *search, const kn_grey *cutout,
                          const kn_search_settings *settings, const char *text,
                          kn_alignment *alignment, kn_error *error);

/* --- search.c: as kn_search_picture for settings with fields, from a pose that it updates --- */

kn_status kn_search_following(kn_search *search, const kn_grey *picture,
                              const kn_search_settings *settings, kn_pose *pose,
                              kn_search_result *result, kn_error *error);

#endif
