#ifndef KN_PIPELINE_BACKEND_DETECTOR_H
#define KN_PIPELINE_BACKEND_DETECTOR_H

#include "pipeline/backend/settings.h"
#include "stages/detector.h"

/* A reference to the detector, or to a copy that runs where the choices say. NULL gives NULL. */
kn_status kn_detector_as_chosen(kn_detector *detector, const kn_choices *chosen,
                                kn_detector **placed, kn_error *error);

#endif
