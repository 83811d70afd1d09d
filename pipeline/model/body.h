/* A model as the bytes inside its file. docs/model-format.md gives the layout. */
#ifndef KN_PIPELINE_MODEL_BODY_H
#define KN_PIPELINE_MODEL_BODY_H

#include "stages/model.h"

/* Returns the body's size, and writes it unless `bytes` is NULL. */
size_t kn_model_encode(const kn_model *model, uint8_t *bytes);

/* Trusts nothing in the bytes. The message names the cause, not the file. */
kn_status kn_model_decode(const uint8_t *bytes, size_t size, kn_model **model, kn_error *error);

#endif
