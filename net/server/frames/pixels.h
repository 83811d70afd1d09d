/* A message's pixels, as an array or a picture, and the frames that they give. */
#ifndef KN_NET_SERVER_FRAMES_PIXELS_H
#define KN_NET_SERVER_FRAMES_PIXELS_H

#include "net/server/frames/shot.h"
#include "net/wire/bytes.h"
#include "net/wire/json.h"
#include "producers/arrays/survey.h"

/* Turns payloads into frames for one model. */
typedef struct kn_pixel_reader {
    kn_array_settings settings; /* before a header has had its say */
    kn_survey recent;           /* of the latest short messages */
    kn_picture picture;
    kn_search *search;                  /* opened for the first picture */
    kn_search_settings search_settings; /* its owner sets the detector for each picture */
    kn_shot *shot;                      /* likewise; NULL unless it is a camera's */
    kn_workers *clock; /* whose stages get the time of pictures, as that of its `worker` */
    uint32_t worker;
} kn_pixel_reader;

kn_status kn_pixel_reader_open(kn_pixel_reader *reader, const kn_model *model, uint64_t max_pixels,
                               kn_workers *workers, kn_error *error);
void kn_pixel_reader_close(kn_pixel_reader *reader);

/* Unless it is open. */
kn_status kn_pixel_reader_open_search(kn_pixel_reader *reader, kn_error *error);

typedef struct kn_pixels {
    const uint8_t *frames; /* in the payload, or in `converted` */
    size_t count;
    bool is_picture;
    kn_search_result searched; /* a picture's digits, until the next read */
    const char *pattern;       /* in the header, or NULL */
    const char *warning;       /* for the reply: static text, or NULL */
} kn_pixels;

/* True if kn_pixels_read may take longer than about a millisecond, as any picture may. */
bool kn_pixels_are_slow(const kn_pixel_reader *reader, const json_t *header, kn_view payload);

kn_status kn_pixels_read(kn_pixel_reader *reader, const json_t *header, kn_view payload,
                         kn_bytes *converted, kn_pixels *pixels, kn_error *error);

/* For the binary form: `pixels` comes with its frames and their count. `converted` is empty, or
 * holds those frames. */
kn_status kn_pixels_read_bytes(kn_pixel_reader *reader, kn_bytes *converted, kn_pixels *pixels,
                               kn_error *error);

#endif
