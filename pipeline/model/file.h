/* What the bundled model needs of model files, beyond kenyon/model.h. */
#ifndef KN_PIPELINE_MODEL_FILE_H
#define KN_PIPELINE_MODEL_FILE_H

#include <stdio.h>

#include "kenyon/model.h"

/* As kn_model_save, but far slower, for a file of about half the size. */
kn_status kn_model_save_small(const kn_model *model, const char *path, kn_error *error);

/* Reads to the file's end. `path` starts the messages. */
kn_status kn_model_read(FILE *file, const char *path, kn_model **model, kn_error *error);

#endif
