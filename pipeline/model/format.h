/* Model files, beyond kenyon/model.h. docs/reference/model-format.md gives the layout. */
#ifndef KN_PIPELINE_MODEL_FORMAT_H
#define KN_PIPELINE_MODEL_FORMAT_H

#include <stdbool.h>
#include <stdio.h>

#include "stages/model.h"

/* As kn_model_save, but far slower, for a file of about half the size. */
kn_status kn_model_save_small(const kn_model *model, const char *path, kn_error *error);

/* Reads to the file's end. `path` starts the messages. */
kn_status kn_model_read(FILE *file, const char *path, kn_model **model, kn_error *error);

/* False too if the file cannot be loaded. */
bool kn_model_is_saved_at(const kn_model *model, const char *path);

/* If `model` is the bundled one and `hash` an earlier release's, it becomes that one. */
kn_status kn_model_take_earlier_bundled(kn_model *model, uint64_t hash, kn_error *error);

/* --- The body: a model as the bytes inside its file --- */

uint32_t kn_model_format(const kn_model *model);

/* Returns the body's size, and writes it unless `bytes` is NULL. */
size_t kn_model_encode(const kn_model *model, uint8_t *bytes);

/* Trusts nothing in the bytes. The message names the cause, not the file. */
kn_status kn_model_decode(uint32_t format, const uint8_t *bytes, size_t size, kn_model **model,
                          kn_error *error);

/* The CRC-32 of a model's body, which covers its place in the stream and its snapshots too. */
kn_status kn_model_checksum(const kn_model *model, uint32_t *checksum, kn_error *error);

#endif
