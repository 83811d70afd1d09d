/* A picture as it is searched: shrunk if it is large, and perhaps turned. */
#ifndef KN_PRODUCERS_NUMBERS_VIEW_H
#define KN_PRODUCERS_NUMBERS_VIEW_H

#include "producers/numbers/windows.h"

/* Clockwise. */
typedef struct kn_turn {
    float cosine, sine;
} kn_turn;

/* A zeroed one is empty. */
typedef struct kn_picture_view {
    kn_grey original, upright, grey; /* `upright` is only shrunk */
    uint32_t factor;
    kn_turn turn;
    kn_plane shrunk, turned;
} kn_picture_view;

kn_turn kn_quarter_turn(uint32_t quarters);

/* The turn that levels rows of this slope. */
kn_turn kn_levelling_turn(float slope);

/* To the nearest. */
uint8_t kn_quarters_of(kn_turn turn);

kn_status kn_view_open(kn_picture_view *view, const kn_grey *picture, kn_error *error);

/* From the upright picture. */
kn_status kn_view_turn(kn_picture_view *view, kn_turn turn, kn_error *error);
void kn_view_free(kn_picture_view *view);

/* Around a glyph of the view, in the original's pixels. */
kn_box kn_view_locate(const kn_picture_view *view, const kn_glyph_box *glyph);

#endif
