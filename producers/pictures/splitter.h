/* Takes encoded pictures from a file, a pipe or a connection, which may hold several in a row.
 * What lies between them is passed over: padding, or the headers of a multipart stream. */
#ifndef KN_PRODUCERS_PICTURES_SPLITTER_H
#define KN_PRODUCERS_PICTURES_SPLITTER_H

#include "kenyon/picture.h"
#include "producers/io/input.h"

#define KN_MAX_PICTURE_FILE ((size_t)1 << 30)
#define KN_SIGNATURE_BYTES 11 /* the pictures of one PNG, BMP or PNM video share so many */

/* Gives 1 to `most` bytes, or KN_ENDED. */
typedef kn_status (*kn_fetch)(void *context, uint8_t *bytes, size_t most, size_t *got,
                              kn_error *error);

/* Zero it, and set `input`, or else the three members after it. */
typedef struct kn_splitter {
    kn_input *input; /* not owned */
    kn_fetch fetch;
    void *context;
    const char *name;
    /* If set, it is asked once a video's picture has come. True passes that over, with KN_AGAIN. */
    bool (*is_unwanted)(void *reader);
    void *reader;
    bool is_video;   /* a damaged picture does not end it, and pixels need not be square */
    uint64_t taken;  /* pictures, with the damaged ones */
    bool has_lost;   /* the last call failed for one damaged picture, and the next goes on */
    uint64_t offset; /* of `bytes` in the input */
    uint8_t *bytes;
    size_t size, capacity;
    size_t length;        /* of the first picture in `bytes`, once it has been measured */
    bool has_attachments; /* what follows is no picture in its own right, but a depth map or such */
    uint8_t signature[KN_SIGNATURE_BYTES]; /* the latest sound picture's start */
    const char *codec_kind;                /* the latest picture's, if a module decodes it */
    kn_error end;                          /* why no more can be read */
} kn_splitter;

/* True if the bytes start with a boundary or, as from many ESP32 cameras, with a part's header. */
bool kn_starts_as_multipart(const uint8_t *head, size_t size);

/* Decodes the next picture, or gives KN_ENDED. */
kn_status kn_splitter_next(kn_splitter *self, kn_picture *picture, kn_error *error);

/* True if a decoder's fault costs a video only that picture. */
static inline bool kn_is_damage(kn_status status) {
    return status == KN_ERR_FORMAT || status == KN_ERR_LIMIT;
}

/* A video's picture, for another thread to decode. Zero it before its first use. */
typedef struct kn_encoded {
    uint8_t *bytes;
    size_t size;
    const char *video; /* its name, which lasts as long as the splitter's input */
    uint64_t number;
} kn_encoded;

/* Instead of kn_splitter_next, for an input that is never waited for. False if the pictures after
 * this one could be split otherwise, were it damaged: it must then be decoded first. */
bool kn_splitter_hand_over(kn_splitter *self, kn_encoded *encoded);
kn_status kn_encoded_decode(const kn_encoded *encoded, kn_picture *picture, kn_error *error);
void kn_encoded_clear(kn_encoded *encoded);

/* Reads on to the second picture's start, to tell whether there is one, and sets `is_video`. Of a
 * TIFF file, all is then in `bytes`. */
kn_status kn_splitter_has_several(kn_splitter *self, bool *several, kn_error *error);

void kn_splitter_clear(kn_splitter *self);

#endif
