/* What the library asks of the video module, which alone links FFmpeg. */
#ifndef KN_PRODUCERS_VIDEO_DECODER_H
#define KN_PRODUCERS_VIDEO_DECODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kenyon/status.h"

#define KN_VIDEO_MODULE_FILE "libkenyon-video.so"
#define KN_VIDEO_MODULE_SYMBOL "kn_video_module_3" /* the number changes with this header */

typedef struct kn_decoder kn_decoder;

/* As V4L2 has it. 0 is unknown. */
typedef struct kn_camera_mode {
    uint32_t width, height;
    uint32_t fourcc;
    uint32_t pictures, seconds; /* the rate */
} kn_camera_mode;

/* What lasts from one connection to the next. It starts as in kn_source_settings. */
typedef struct kn_connection_settings {
    uint32_t camera_width, camera_height;
    char *camera_format, *camera_rate;
    /* The first connection sets it, so that a camera which is plugged in again goes on as before.
     */
    kn_camera_mode camera_mode;
    bool verifies_tls;
    char *tls_ca;
} kn_connection_settings;

typedef struct kn_decoder_input {
    const char *address; /* a URL or a camera; NULL to use `read` */
    bool is_camera;
    bool is_transport_stream; /* from mid-packet, FFmpeg may take one for the bare video in it */
    kn_connection_settings *settings;
    uint32_t threads; /* with more than one, pictures come late and damage gives KN_AGAIN */
    int64_t size;     /* of what `read` gives, or -1 if it can be read only in order */
    /* Gives 1 to `most` bytes; 0 at the end, and -1 for a fault. */
    int (*read)(void *context, uint64_t offset, uint8_t *bytes, int most);
    /* Asked during every wait, which ends if it is true. */
    bool (*should_stop)(void *context);
    /* Shown the start of an HTTP body. If it is true, the body is left undecoded for `fetch`. */
    bool (*claims_body)(void *context, const uint8_t *head, size_t size, bool is_multipart);
    void *context;
} kn_decoder_input;

/* It lasts until the decoder's next call. */
typedef struct kn_decoded {
    const uint8_t *pixels; /* grey */
    uint32_t width, height;
    size_t stride;
    uint32_t orientation; /* as in EXIF */
    double seconds;       /* when to show it, from the first picture on */
    double pixel_aspect;  /* width over height, before it is turned; 0 if unknown */
} kn_decoded;

typedef struct kn_decoder_fault {
    int code; /* an errno value, or 0 */
    char text[640];
    kn_status refusal; /* if it is not KN_OK, the module has found the cause and `text` gives it */
} kn_decoder_fault;

typedef enum kn_extent {
    KN_EXTENT_LIVE,
    KN_EXTENT_FINITE,
    KN_EXTENT_UNKNOWN /* an HTTP body without a length or a duration may be either */
} kn_extent;

typedef struct kn_video_module {
    /* `input` must outlast the decoder. NULL for a fault, which must be zeroed before. */
    kn_decoder *(*open)(const kn_decoder_input *input, kn_decoder_fault *fault);
    /* KN_OK, KN_ENDED, or KN_ERR_FORMAT with the fault. After KN_AGAIN it can only be closed. */
    kn_status (*next)(kn_decoder *decoder, kn_decoded *picture, kn_decoder_fault *fault);
    /* Instead of `next`, for a body that was claimed: as the input's `read`. */
    int (*fetch)(kn_decoder *decoder, uint8_t *bytes, int most, kn_decoder_fault *fault);
    kn_extent (*extent)(const kn_decoder *decoder);
    /* True once something has been passed over as damaged or missing. */
    bool (*met_damage)(const kn_decoder *decoder);
    void (*close)(kn_decoder *decoder);
} kn_video_module;

#endif
