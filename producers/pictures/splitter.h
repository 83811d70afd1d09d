/* Takes encoded pictures from a file or a pipe, which may hold several in a row. */
#ifndef KN_PRODUCERS_PICTURES_SPLITTER_H
#define KN_PRODUCERS_PICTURES_SPLITTER_H

#include "kenyon/picture.h"
#include "producers/io/input.h"

#define KN_MAX_PICTURE_FILE ((size_t)1 << 30)

/* Zero it, and set `input`. */
typedef struct kn_splitter {
    kn_input *input; /* not owned */
    uint64_t offset; /* of `bytes` in the input */
    uint8_t *bytes;
    size_t size, capacity;
    size_t length;        /* of the first picture in `bytes`, once it has been measured */
    bool has_attachments; /* what follows is no picture in its own right, but a depth map or such */
    kn_error end;         /* why no more can be read */
} kn_splitter;

/* Decodes the next picture, or gives KN_ENDED. */
kn_status kn_splitter_next(kn_splitter *self, kn_picture *picture, kn_error *error);

/* Reads on to the second picture's start, to tell whether there is one. */
kn_status kn_splitter_has_several(kn_splitter *self, bool *several, kn_error *error);

void kn_splitter_clear(kn_splitter *self);

/* Decodes a file's first picture. */
kn_status kn_picture_load(kn_picture *picture, const char *path, kn_stop *stop, kn_error *error);

#endif
