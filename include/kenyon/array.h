/* Converts n-dimensional arrays to frames and pictures. Files, the server and Python all use these
 * rules, which docs/reference/sources.md lists. */
#ifndef KENYON_ARRAY_H
#define KENYON_ARRAY_H

#include "kenyon/picture.h"
#include "kenyon/workers.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_RANK 8

/* An array, described as NumPy describes it. */
typedef struct kn_ndarray {
    const void *elements; /* the first element; need not be aligned */
    const char *dtype;    /* NumPy's name or code, such as "float32" or ">u2" */
    size_t rank;
    const size_t *shape;
    const ptrdiff_t *strides; /* in bytes; NULL for C order */
} kn_ndarray;

typedef enum kn_ink {
    KN_INK_AUTO,  /* not known */
    KN_INK_LIGHT, /* on dark paper, which the network expects */
    KN_INK_DARK   /* on light paper */
} kn_ink;

typedef enum kn_transpose {
    KN_TRANSPOSE_WARN, /* do not transpose, but warn if frames look transposed */
    KN_TRANSPOSE_YES,
    KN_TRANSPOSE_NO
} kn_transpose;

/* How messages name a setting: as a command-line flag, a Python keyword or a JSON key. */
typedef enum kn_spelling { KN_SPELL_FLAG, KN_SPELL_KEYWORD, KN_SPELL_JSON } kn_spelling;

typedef struct kn_array_settings {
    size_t size;
    /* The values that become 0 and 255. If both are 0, each frame's range is inferred. */
    double value_low, value_high;
    uint32_t ink;       /* kn_ink. Dark frames are inverted, and light ones stay as they are */
    uint32_t transpose; /* kn_transpose */
    uint32_t bgr;       /* 1: the channels are in BGR order */
    uint32_t spelling;  /* kn_spelling */
    /* These describe the model that will receive the frames. */
    uint32_t width, height; /* default 28 */
    uint32_t threshold;     /* as in kn_network; default 100 */
    uint32_t model_ink;     /* from kn_model_ink. If light, frames that look dark are inverted */
    kn_workers *workers;    /* a thread pool for large arrays, or NULL */
} kn_array_settings;

typedef struct kn_array_report {
    size_t count;          /* of frames */
    const uint8_t *frames; /* the array's own elements, if they are frames already; else `room` */
    const char *warning;   /* static text that names the setting to change, or NULL */
} kn_array_report;

KN_API void kn_array_defaults(kn_array_settings *settings, size_t size);

/* Converts the array to frames in the buffer `room`, which needs width * height bytes per frame.
 * Each frame is converted independently. If `room` is NULL, the call only checks the array and
 * fills the report, whose `frames` is NULL if a buffer is needed. `settings` may be NULL for the
 * defaults. */
KN_API kn_status kn_array_to_frames(const kn_ndarray *array, const kn_array_settings *settings,
                                    uint8_t *room, kn_array_report *report, size_t size,
                                    kn_error *error);

/* Returns 1 if the data looks like table columns rather than images: neighbouring pixels are no
 * more correlated than distant ones. The network learns little from such data. Examines up to 1,000
 * frames, and returns 0 if there are fewer than 50. */
KN_API uint32_t kn_frames_look_like_table(const uint8_t *frames, size_t count, uint32_t width,
                                          uint32_t height);

/* Converts an array of shape (height, width) or (height, width, 1 to 4 channels) to a grey picture.
 * The ink may be dark or light. */
KN_API kn_status kn_array_to_picture(const kn_ndarray *array, const kn_array_settings *settings,
                                     kn_picture *picture, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
