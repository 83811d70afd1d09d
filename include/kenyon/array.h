/* From the arrays that people have to frames and pictures. Files, the server and Python all go
 * through these rules. docs/reference/sources.md lists them. */
#ifndef KENYON_ARRAY_H
#define KENYON_ARRAY_H

#include "kenyon/picture.h"
#include "kenyon/workers.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_RANK 8

/* As NumPy describes one. */
typedef struct kn_ndarray {
    const void *elements; /* the first; need not be aligned */
    const char *dtype;    /* NumPy's name or code, such as "float32" or ">u2" */
    size_t rank;
    const size_t *shape;
    const ptrdiff_t *strides; /* in bytes; NULL for C order */
} kn_ndarray;

typedef enum kn_ink {
    KN_INK_AUTO,  /* not known */
    KN_INK_LIGHT, /* on dark paper, as the network takes it */
    KN_INK_DARK   /* on light paper */
} kn_ink;

typedef enum kn_transpose {
    KN_TRANSPOSE_WARN, /* no; but frames that look transposed get a warning */
    KN_TRANSPOSE_YES,
    KN_TRANSPOSE_NO
} kn_transpose;

/* How a warning or an error names a setting. */
typedef enum kn_spelling { KN_SPELL_FLAG, KN_SPELL_KEYWORD, KN_SPELL_JSON } kn_spelling;

typedef struct kn_array_settings {
    size_t size;
    /* The values that become 0 and 255. Both 0: each frame's own values choose. */
    double value_low, value_high;
    uint32_t ink;       /* kn_ink. Dark frames are inverted, and light ones stay as they are */
    uint32_t transpose; /* kn_transpose */
    uint32_t bgr;       /* 1: blue is the first of the colours */
    uint32_t spelling;  /* kn_spelling */
    /* Of the model that gets the frames. */
    uint32_t width, height; /* default 28 */
    uint32_t threshold;     /* as in kn_network; default 100 */
    uint32_t model_ink;     /* from kn_model_ink. If light, frames that look dark are inverted */
    kn_workers *workers;    /* to share the work on many frames; may be NULL */
} kn_array_settings;

typedef struct kn_array_report {
    size_t count;          /* of frames */
    const uint8_t *frames; /* the array's own elements, if they are frames already; else `room` */
    const char *warning;   /* static text that names the setting to change, or NULL */
} kn_array_report;

KN_API void kn_array_defaults(kn_array_settings *settings, size_t size);

/* Makes frames in `room`, which holds width * height bytes for each. A frame never depends on the
 * others. With NULL for `room` it checks the array and fills the report, whose `frames` is then
 * NULL if room is needed. `settings` may be NULL for the defaults. */
KN_API kn_status kn_array_to_frames(const kn_ndarray *array, const kn_array_settings *settings,
                                    uint8_t *room, kn_array_report *report, size_t size,
                                    kn_error *error);

/* 1 if neighbouring pixels vary together no more than distant ones do, as the columns of a table.
 * The cells then learn little. It looks at up to 1,000 frames, and gives 0 for under 50. */
KN_API uint32_t kn_frames_look_like_table(const uint8_t *frames, size_t count, uint32_t width,
                                          uint32_t height);

/* For the shape (height, width), or with 1 to 4 channels last. A picture may have either ink. */
KN_API kn_status kn_array_to_picture(const kn_ndarray *array, const kn_array_settings *settings,
                                     kn_picture *picture, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
