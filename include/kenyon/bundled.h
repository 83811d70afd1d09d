/* The models that are built into the library. docs/reference/bundled-model.md describes how they
 * were trained. */
#ifndef KENYON_BUNDLED_H
#define KENYON_BUNDLED_H

#include "kenyon/array.h"
#include "kenyon/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Loads the pretrained model, which classifies 28x28 frames as "0" to "9". Each call returns a new
 * copy, which can be trained further. */
KN_API kn_status kn_model_load_bundled(kn_model **model, kn_error *error);

/* Loads a built-in model by name: the current one, or that of release 0.1. */
#define KN_BUNDLED "bundled"
#define KN_BUNDLED_0_1 "bundled-0.1"
KN_API kn_status kn_model_load_builtin(const char *name, kn_model **model, kn_error *error);

/* Gives the kn_ink that the model expects, for the `model_ink` setting of sources and arrays. It is
 * KN_INK_LIGHT for the bundled model, and for one trained from it that has not learned dark ink.
 * Otherwise it is KN_INK_AUTO. This takes some milliseconds, so call it once, before training. */
KN_API kn_status kn_model_ink(const kn_model *model, uint32_t *ink, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
