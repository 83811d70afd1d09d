/* A hunt as an animated SVG: the whole map, and the longest walks close up. */
#ifndef KN_STUDIES_HUNTERS_STUDY_PICTURE_H
#define KN_STUDIES_HUNTERS_STUDY_PICTURE_H

#include "studies/hunters/hunters.h"

/* Refuses a name that promises another format. */
kn_status hunters_picture_check(const char *path, kn_error *error);

kn_status hunters_picture_write(const char *path, const hunters_map *map, kn_error *error);

#endif
