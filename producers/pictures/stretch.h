/* Makes the pixels of a video or a fax square. */
#ifndef KN_PRODUCERS_PICTURES_STRETCH_H
#define KN_PRODUCERS_PICTURES_STRETCH_H

#include "kenyon/picture.h"

/* `aspect` is a pixel's width over its height, or 0 if that is unknown. One side grows, so no
 * detail is lost. */
kn_status kn_picture_stretch(kn_picture *picture, double aspect, const char *name, kn_error *error);

#endif
