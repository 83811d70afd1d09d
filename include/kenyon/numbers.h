/* Reads the numbers in a picture, and learns from being told what they are.
 * docs/reference/numbers.md tells how, and how well. */
#ifndef KENYON_NUMBERS_H
#define KENYON_NUMBERS_H

#include "kenyon/finder.h"
#include "kenyon/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_PATTERN 63        /* bytes */
#define KN_MAX_PATTERN_DIGITS 32 /* in a pattern, or in one number that is taught */
#define KN_MAX_READING 255       /* bytes of a text that is taught */
#define KN_WINDOW_BYTES 784

/* --- The detector: the part of a model that finds and reads digits in pictures --- */

/* A snapshot, which never changes. Any number of threads may share it. */
typedef struct kn_detector kn_detector;

/* Gives NULL if the model has none. Of the settings, which may be NULL, only `backend`, `kernels`
 * and `device` count, and none changes a result. It may outlive the model. */
KN_API kn_status kn_model_detector(const kn_model *model, const kn_pipeline_settings *settings,
                                   kn_detector **detector, kn_error *error);

/* The same with all that the pipeline has been taught so far, from any thread. */
KN_API kn_status kn_pipeline_detector(kn_pipeline *pipeline, kn_detector **detector,
                                      kn_error *error);

/* NULL is ignored. */
KN_API void kn_detector_release(kn_detector *detector);

/* --- Searching --- */

#define KN_HINT_READ 1u    /* the detector has read it: `digit` and `confidence` hold */
#define KN_HINT_CUT_OUT 2u /* the frame holds this digit alone, so the model may know better */
#define KN_HINT_MAY_BE_SYMBOL 4u /* the frame holds a mark that the detector may not know */
#define KN_HINT_STARTS_NUMBER 8u /* the first of every row does */
#define KN_HINT_AFTER_MINUS 16u
#define KN_HINT_AFTER_POINT 32u
#define KN_HINT_TAUGHT 64u    /* as part of a whole reading: its reward is not for the detector */
#define KN_HINT_IN_DOUBT 128u /* its field may hold more, or something else */

/* What a search knows of a digit, beside its frame and its box. */
typedef struct kn_hint {
    float confidence;
    uint16_t flags;
    uint8_t digit;
    uint8_t turn; /* quarter turns, clockwise, that made the picture upright */
} kn_hint;

/* How to tell whether a picture is a frame already, one cropped digit, or to be searched. */
typedef enum kn_framing {
    KN_FRAMING_AUTO,       /* by its size and its ground; a blank one gives no frame */
    KN_FRAMING_LABELLED,   /* the same, but with a detector too a small picture is one digit */
    KN_FRAMING_NORMALISED, /* a small picture is one digit, which the finder normalises */
    KN_FRAMING_BY_SIZE,    /* one digit if it has the frames' size: protocol 1's default */
    KN_FRAMING_SINGLE      /* one digit */
} kn_framing;

typedef struct kn_fields kn_fields; /* see kenyon/fields.h */

typedef struct kn_search_settings {
    size_t size;
    const kn_detector *detector; /* with NULL, the finder alone searches */
    const char *pattern;         /* or NULL for every number in the picture; it needs a detector */
    uint32_t framing;            /* kn_framing */
    uint32_t keep_upright;       /* 1: the picture is never turned, as for video */
    uint32_t knows_symbols;      /* 1: the model has classes beside the ten digits */
    uint32_t turn;               /* for kn_search_align: the `turn` of the picture's hints */
    /* Or NULL. Only these are then searched, each by its own pattern, and a digit's `row` is its
     * field's index. KN_ERR_FORMAT says that they cannot be placed in the picture. */
    const kn_fields *fields;
} kn_search_settings;

/* The arrays are the search's, and last until its next call. */
typedef struct kn_search_result {
    kn_found found; /* a picture that is one digit is that digit's box */
    const kn_hint *hints;
    uint64_t is_one_digit; /* 1 if the framing said so */
    uint64_t is_unmatched; /* 1 if a picture that is kept upright is unlike the fields' reference */
} kn_search_result;

/* One thread uses a search at a time. It keeps its working memory from picture to picture. */
typedef struct kn_search kn_search;

KN_API void kn_search_defaults(kn_search_settings *settings, size_t size);

/* `width` and `height` are those of the model's frames. */
KN_API kn_status kn_search_open(uint32_t width, uint32_t height, kn_search **search,
                                kn_error *error);
KN_API void kn_search_close(kn_search *search);

/* The one way from a picture to frames. A picture without numbers is KN_OK with a count of 0; over
 * KN_MAX_FOUND digits are KN_ERR_LIMIT. `settings` may be NULL. */
KN_API kn_status kn_search_picture(kn_search *search, const kn_grey *picture,
                                   const kn_search_settings *settings, kn_search_result *result,
                                   kn_error *error);

/* KN_ERR_ARGUMENT says what is wrong with it. */
KN_API kn_status kn_pattern_check(const char *pattern, kn_error *error);

/* As kn_pipeline_submit, for frames from a search. A digit that the detector has read is answered
 * so, and its reward teaches the detector. */
KN_API kn_status kn_pipeline_submit_hinted(kn_pipeline *pipeline, const kn_hint *hints,
                                           size_t count, kn_error *error);

/* --- From answered digits to numbers --- */

typedef struct kn_answered_digit {
    const char *name; /* of the answer's class; NULL for one that is too unsure to show */
    kn_hint hint;
    kn_box box;
    float confidence; /* the answer's */
} kn_answered_digit;

/* Zero it before the first call of kn_next_reading. */
typedef struct kn_reading {
    size_t first, end; /* its digits, among those that were given */
    char *text;        /* with its sign and its points, or by the pattern */
    char *value;       /* the text as a JSON number, or "" if it is none */
    kn_box box;
    float confidence; /* that every digit is right */
} kn_reading;

/* Replaces `reading` by the next number among one picture's digits. After the last it gives
 * KN_ENDED, and then or after an error it has freed the reading's texts. */
KN_API kn_status kn_next_reading(const kn_answered_digit *digits, size_t count, const char *pattern,
                                 kn_reading *reading, kn_error *error);

/* For a caller who stops before that. */
KN_API void kn_reading_clear(kn_reading *reading);

/* A reading's name for the outside: its first digit's id, and then this. */
#define KN_READING_ID_SUFFIX "r"

/* --- Learning from a whole reading --- */

/* Only the library reads it. */
typedef struct kn_window_lesson {
    uint8_t network, output, is_denial;
    uint8_t step; /* the most that it moves the log-odds, in 32nds */
    uint8_t window[KN_WINDOW_BYTES];
} kn_window_lesson;

/* The arrays are the search's, and last until its next call. */
typedef struct kn_alignment {
    size_t count; /* of the text's digits */
    const kn_box *boxes;
    const uint8_t *digits;
    size_t lesson_count;
    const kn_window_lesson *lessons;
} kn_alignment;

/* Finds where the picture shows `text`, and makes lessons of that. Spaces part the text into
 * numbers, and with a pattern it is one. `near`, which may be NULL, is a box that the number
 * overlaps. KN_ERR_FORMAT says why the text does not fit the picture. */
KN_API kn_status kn_search_align(kn_search *search, const kn_grey *picture,
                                 const kn_search_settings *settings, const char *text,
                                 const kn_box *near, kn_alignment *alignment, kn_error *error);

/* The digit that the alignment has at a box, or -1. */
KN_API int32_t kn_aligned_digit(const kn_alignment *alignment, const kn_box *box);

/* Teaches a learning pipeline's detector, from any thread. It holds for every snapshot that is
 * taken afterwards, and goes into the model with the next sync. */
KN_API kn_status kn_pipeline_teach_detector(kn_pipeline *pipeline, const kn_window_lesson *lessons,
                                            size_t count, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
