/* A model: a network's cells, its classes, and all that it has learned. */
#ifndef KENYON_MODEL_H
#define KENYON_MODEL_H

#include "kenyon/network.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_CLASSES 256
#define KN_MAX_NAME 63 /* bytes of UTF-8 in a class name; no control characters */
#define KN_MODEL_FORMAT 2

typedef struct kn_model kn_model;

/* Creates an untrained model. Its cells are conditioned on (fitted to) a sample: the first
 * network->sample non-blank frames among the `count` given, each of width * height bytes. A sample
 * of fewer than 256 is filled up with synthetic digits. With no class names the classes are "0" to
 * "9". `network` may be NULL for the defaults. */
KN_API kn_status kn_model_create(const kn_network *network, const uint8_t *frames, size_t count,
                                 const char *const *class_names, uint32_t classes, kn_model **model,
                                 kn_error *error);

KN_API kn_status kn_model_load(const char *path, kn_model **model, kn_error *error);

/* Replaces the file atomically: after a failure or a crash the old one is intact. KN_ERR_CONFLICT
 * if another model has claimed the file, or if it has changed since this one was loaded from it or
 * saved to it. The model is then saved under another name in the same folder, and the message says
 * where. */
KN_API kn_status kn_model_save(const kn_model *model, const char *path, kn_error *error);

/* Locks the file against other writers until the model is freed or claims another, or the process
 * ends. KN_ERR_CONFLICT if another has claimed it, or if it exists and is not what this model was
 * loaded from or saved as. Readers are never blocked. */
KN_API kn_status kn_model_claim(kn_model *model, const char *path, kn_error *error);

/* Saving to and loading from memory, in the file format. Saving needs a buffer of
 * kn_model_max_bytes, and sets `*size` to the bytes used. */
KN_API size_t kn_model_max_bytes(const kn_model *model);
KN_API kn_status kn_model_save_bytes(const kn_model *model, void *bytes, size_t capacity,
                                     size_t *size, kn_error *error);
KN_API kn_status kn_model_load_bytes(const void *bytes, size_t size, kn_model **model,
                                     kn_error *error);

/* Checks that kn_model_save could write to `path`, as before a long run. Leaves no file behind. */
KN_API kn_status kn_model_check_path(const char *path, kn_error *error);

KN_API void kn_model_free(kn_model *model);

KN_API void kn_model_network(const kn_model *model, kn_network *network, size_t size);
KN_API uint32_t kn_model_classes(const kn_model *model);

/* NULL past the last class. The text lives as long as the model. */
KN_API const char *kn_model_class_name(const kn_model *model, uint32_t index);

/* How many frames it has learned from, which is the next frame's sequence number. */
KN_API uint64_t kn_model_sequence(const kn_model *model);
KN_API uint32_t kn_model_lag(const kn_model *model);

/* A hash of the settings, cells, classes, weights and their average. Shown as 16 hex digits. */
KN_API uint64_t kn_model_hash(const kn_model *model);

/* The number of frames in its replay buffer (the stored frames), over all classes. */
KN_API uint64_t kn_model_stored_frames(const kn_model *model);

/* --- Editing, while no pipeline is open on the model --- */

/* The only class cannot be removed, and a model with a detector keeps its ten digits. */
KN_API kn_status kn_model_remove_class(kn_model *model, const char *name, kn_error *error);
KN_API kn_status kn_model_rename_class(kn_model *model, const char *name, const char *new_name,
                                       kn_error *error);

/* Drops the stored frames, so that its file holds no pictures. */
KN_API void kn_model_strip_frames(kn_model *model);

/* Use this when the labels have really changed. It drops the stored frames, and stops a model with
 * a detector from replaying synthetic digits. */
KN_API void kn_model_relearn(kn_model *model);

#ifdef __cplusplus
}
#endif
#endif
