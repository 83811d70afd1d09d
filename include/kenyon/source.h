/* Sources of frames: data files, pictures, folders, video, cameras, pipes and `pen`. One thread
 * reads a source at a time. docs/reference/sources.md has the kinds and their limits. */
#ifndef KENYON_SOURCE_H
#define KENYON_SOURCE_H

#include <stddef.h>
#include <stdint.h>

#include "kenyon/array.h"
#include "kenyon/numbers.h"
#include "kenyon/picture.h"
#include "kenyon/status.h"
#include "kenyon/workers.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_ENDLESS UINT64_MAX
#define KN_UNCOUNTED (UINT64_MAX - 1) /* there may be an end, but only reading finds it */
#define KN_NO_LABEL (-1)

typedef struct kn_source kn_source;

/* A source is one or more parts, read one after another, all of one frame size. */
typedef struct kn_source_part {
    const char *name;   /* a path, a URL, "-" for standard input, or "pen" */
    const char *labels; /* a path or "-"; NULL for the part's own labels, if it has any */
} kn_source_part;

typedef enum kn_shuffle {
    KN_SHUFFLE_NEVER,
    KN_SHUFFLE_SORTED, /* when the labels come in long runs and no part is a pipe */
    KN_SHUFFLE_ALWAYS
} kn_shuffle;

typedef enum kn_normalise {
    KN_NORMALISE_NEVER, /* except arrays and tables of a size that no model supports */
    KN_NORMALISE_OTHER_SIZES,
    KN_NORMALISE_ALWAYS
} kn_normalise;

typedef enum kn_label_column { KN_COLUMN_AUTO, KN_COLUMN_FIRST, KN_COLUMN_LAST } kn_label_column;

/* Whether the certificate of an https or rtsps source is verified. */
typedef enum kn_tls_check {
    KN_TLS_WARN, /* not verified, with a warning, unless `tls_ca` is set */
    KN_TLS_VERIFY,
    KN_TLS_NO_VERIFY
} kn_tls_check;

#define KN_FROM_PICTURE 1u
#define KN_FROM_VIDEO 2u /* the picture follows the one before it in time */
/* The picture has a true reading, with as many digits as were found. */
#define KN_FROM_WHOLE_READING 4u
#define KN_FROM_PAGES 8u /* the picture is one of several separate pages in its file or pipe */

/* Where a frame came from. The fields after `label` are 0 unless the frame was found in a
 * picture. */
typedef struct kn_origin {
    uint64_t index; /* within its part, from 0 */
    uint32_t part;
    int32_t label;                /* for kn_source_label_name, or KN_NO_LABEL */
    uint64_t picture;             /* within its part, from 0; dropped and skipped ones count */
    uint16_t x, y, width, height; /* the box, in the upright picture's pixels */
    uint16_t row;                 /* its line of text, from 0; or its field's index */
    uint16_t place, digits;       /* its index among the picture's digits, and their count */
    uint16_t flags;               /* KN_FROM_ bits */
    uint64_t track;               /* left 0, for the caller to fill from a kn_tracker */
    union {
        uint64_t reserved;
        kn_hint hint; /* for kn_pipeline_submit_hinted and kn_next_reading */
    };
} kn_origin;

typedef enum kn_notice {
    KN_NOTICE_CHOICE,  /* how a file was interpreted */
    KN_NOTICE_WARNING, /* such as a lost connection */
    KN_NOTICE_SKIPPED  /* some input could not be read, and the rest will be */
} kn_notice;

/* Each may be NULL. They are called from within kn_source_open, _sample and _read, on that thread,
 * and their arguments are valid until they return. */
typedef void (*kn_notice_hook)(void *context, kn_notice kind, const char *message);
/* Once for each picture, before its digits are given. `origin` lacks the index, label and box. */
typedef void (*kn_picture_hook)(void *context, const kn_picture *picture, const kn_origin *origin);
/* Receives every frame that kn_source_read gives. */
typedef void (*kn_frames_hook)(void *context, const uint8_t *frames, size_t count);

typedef struct kn_source_settings {
    size_t size;
    uint64_t seed;
    /* The sequence number of the first frame delivered. Together with the seed it determines `pen`
     * and each pass's shuffle, so a stream that is stopped and resumed is the same stream. */
    uint64_t sequence;
    uint64_t skip;  /* frames dropped from the start, counted over all passes; default 0 */
    uint64_t limit; /* frames delivered at most; default KN_ENDLESS */
    uint32_t passes;
    uint32_t shuffle;       /* kn_shuffle; default never */
    uint32_t width, height; /* of the frames, unless a file sets the size; default 28 */
    uint32_t normalise;     /* kn_normalise. Unless it is never, files do not set the size */
    uint32_t augment;       /* 1: distort each frame, determined by the seed and its sequence */
    uint32_t training;      /* 1: pick the training split of an .npz file or a folder */
    uint32_t label_column;  /* kn_label_column, for tables */
    const char *array;      /* the name of the frames in an .npz file; NULL to let it be chosen */
    /* If these are set, files and pipes hold pictures without any header. */
    uint32_t raw_width, raw_height;
    const char *raw_format; /* by FFmpeg's name, such as "rgb24" or "yuv420p"; NULL is "gray" */
    uint32_t pace;          /* 1: a video file plays at its own speed, as a live source */
    uint32_t reconnect_ms;  /* how long to retry a lost camera or stream; default 30,000 */
    kn_notice_hook on_notice;
    kn_picture_hook on_picture;
    kn_frames_hook on_frames;
    void *context;
    /* A V4L2 camera keeps its own setting for each of these that is 0 or NULL. */
    uint32_t camera_width, camera_height;
    const char *camera_format; /* by FFmpeg's name, such as "mjpeg" or "yuyv422" */
    const char *camera_rate;   /* pictures a second, such as "30", "7.5" or "30000/1001" */
    const char *tls_ca;        /* a PEM file of the authorities to trust; NULL for the system's */
    uint32_t tls_check;        /* kn_tls_check */
    uint32_t reserved;         /* 0 */
    /* For files of frames, as in kn_array_settings. Pictures need none of them. */
    double value_low, value_high;
    uint32_t ink, transpose;
    uint32_t threshold, model_ink;
    /* A thread pool that shares the work of each read, and reads ahead. With NULL the reading
     * thread does it all. */
    kn_workers *workers;
    /* For pictures, as in kn_search_settings. The source keeps a reference to the detector. */
    kn_detector *detector;
    const char *pattern;
    uint32_t knows_symbols;
    /* 1: the true readings from a label table are aligned with their pictures, and kn_run teaches
     * them. */
    uint32_t aligns_readings;
    kn_fields *fields; /* or NULL; the source keeps a reference */
    uint64_t pages;    /* 1: the pictures of a pipe or a video are separate pages */
} kn_source_settings;

typedef struct kn_source_info {
    uint64_t frames; /* how many it will deliver, KN_ENDLESS or KN_UNCOUNTED */
    uint32_t width, height;
    uint32_t labels;       /* distinct labels; 0 if no part has any */
    uint32_t labelled;     /* 1 if every part has labels */
    uint32_t sorted;       /* 1 if the labels come in long runs */
    uint32_t shuffled;     /* 1 if the frames are delivered shuffled */
    uint32_t has_pictures; /* 1 if a part's frames are found in pictures */
    uint32_t live;         /* 1 if a part drops pictures instead of applying backpressure */
    /* Running counts. */
    uint64_t pictures; /* searched for digits */
    uint64_t dropped;  /* pictures, by a live part */
    uint64_t skipped;  /* notices of KN_NOTICE_SKIPPED */
    uint64_t reconnections;
    uint64_t has_readings;        /* 1 if a table gives a part's pictures their whole readings */
    uint64_t readings, unaligned; /* pictures that had one, and those of them not taught */
} kn_source_info;

typedef struct kn_part_info {
    const char *name; /* as given, but without a URL's password */
    const char *kind; /* such as "IDX frames" or "a JPEG picture" */
    uint32_t labelled, has_pictures;
    uint32_t is_one_picture;
    uint32_t reserved;
    uint64_t is_video;
} kn_part_info;

/* What kn_source_inspect finds. */
typedef struct kn_inspection {
    char name[4096]; /* these two as in kn_part_info */
    char kind[32];
    uint64_t frames, blank, pictures, skipped;
    uint32_t width, height; /* 0 for a file of labels */
    uint32_t labels, sorted;
    uint32_t picture_width, picture_height; /* of the first picture */
    char label_names[KN_MAX_CLASSES][KN_MAX_NAME + 1];
    uint64_t label_frames[KN_MAX_CLASSES];
} kn_inspection;

KN_API void kn_source_defaults(kn_source_settings *settings, size_t size);

/* `settings` may be NULL for the defaults. Waits for each pipe's header, and reads all labels. The
 * settings' strings are used only during the call. `*source` is set before that wait, so a signal
 * handler on this thread may interrupt it: the call then returns KN_ENDED. With any status but
 * KN_OK, `*source` is left NULL. */
KN_API kn_status kn_source_open(const kn_source_part *parts, size_t count,
                                const kn_source_settings *settings, kn_source **source,
                                kn_error *error);
KN_API void kn_source_close(kn_source *source);

/* These five may be called from any thread, also during a read. */
KN_API void kn_source_describe(const kn_source *source, kn_source_info *info, size_t size);

/* All 0 past the last part. The text lives as long as the source. */
KN_API void kn_source_describe_part(const kn_source *source, uint32_t part, kn_part_info *info,
                                    size_t size);

/* The name of the origin's part or, in a folder, the path of its picture. */
KN_API const char *kn_source_origin_name(const kn_source *source, const kn_origin *origin);

/* The page of the origin's picture within its file or pipe, from 1. */
KN_API uint64_t kn_source_origin_page(const kn_source *source, const kn_origin *origin);

/* The distinct labels, numbers first, in rising order; NULL past the last. The text lives as long
 * as the source. */
KN_API const char *kn_source_label_name(const kn_source *source, uint32_t label);

/* Call it within `on_picture`. Returns the picture's time in the video, in seconds from the start.
 * A file without timestamps is taken to have 25 pictures a second. For a camera or a stream it is
 * when the picture came, by CLOCK_MONOTONIC, and `*is_on_clock` is then 1. */
KN_API double kn_source_picture_time(const kn_source *source, uint32_t *is_on_clock);

/* Copies up to `capacity` non-blank frames from the start of the first pass, ignoring `skip` and
 * `limit`, without consuming them. Use it for kn_model_create's sample, before the first read. It
 * gives up after 65,536 blank frames. A short or empty sample is KN_OK; an interrupt is
 * KN_ENDED. */
KN_API kn_status kn_source_sample(kn_source *source, uint8_t *frames, size_t capacity,
                                  size_t *count, kn_error *error);

/* Gives 1 to `capacity` frames, or KN_ENDED. A pipe gives what has arrived, and blocks only if
 * nothing has. After 20 ms a read starts on no further picture. `origins` may be NULL. The frames
 * before an error are delivered first, and the error after them. */
KN_API kn_status kn_source_read(kn_source *source, uint8_t *frames, kn_origin *origins,
                                size_t capacity, size_t *count, kn_error *error);

/* Ends the source early, even a read that is blocked on a pipe. Safe in a signal handler, and from
 * any thread. NULL is ignored. */
KN_API void kn_source_interrupt(kn_source *source);

/* Reads and validates a whole part, and reports what it holds. The part may also be a label file.
 * Of `pen` or a live part, only the start is read. `settings` may be NULL; of the hooks, only
 * `on_notice` is called. */
KN_API kn_status kn_source_inspect(const kn_source_part *part, const kn_source_settings *settings,
                                   kn_inspection *inspection, size_t size, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
