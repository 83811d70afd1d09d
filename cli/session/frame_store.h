/* A source's labelled frames in memory. */
#ifndef KN_CLI_SESSION_FRAME_STORE_H
#define KN_CLI_SESSION_FRAME_STORE_H

#include "cli/session/input.h"

typedef struct frame_store {
    uint8_t *frames;
    int32_t *classes; /* the model's */
    size_t pixels, count, capacity;
} frame_store;

/* Reads the source to its end. Its labels must be the model's classes. Free the
 * store whatever the outcome. */
outcome frame_store_load(frame_store *store, const input *in, const kn_model *model);
void frame_store_free(frame_store *store);

#endif
