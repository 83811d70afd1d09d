/* The models that are built into the library. docs/reference/bundled-model.md tells how they were
 * made. */
#ifndef KENYON_BUNDLED_H
#define KENYON_BUNDLED_H

#include "kenyon/array.h"
#include "kenyon/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reads 28 by 28 frames as "0" to "9". Each call gives a new copy, which may go on learning. */
KN_API kn_status kn_model_load_bundled(kn_model **model, kn_error *error);

/* The same by name: today's model, or the one that release 0.1 had. */
#define KN_BUNDLED "bundled"
#define KN_BUNDLED_0_1 "bundled-0.1"
KN_API kn_status kn_model_load_builtin(const char *name, kn_model **model, kn_error *error);

/* Gives a kn_ink, for the `model_ink` of sources and arrays. It is light for the bundled model, and
 * for one that went on from it unless it has learned dark ink; otherwise it is not known. Takes
 * some milliseconds: ask once, before the model learns. */
KN_API kn_status kn_model_ink(const kn_model *model, uint32_t *ink, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
