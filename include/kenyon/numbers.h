/* Reads the numbers in a picture, and learns from corrections. docs/reference/numbers.md has the
 * method and its accuracy. */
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

/* An immutable snapshot of a detector. Any number of threads may share it. */
typedef struct kn_detector kn_detector;

/* Gives a snapshot of the model's detector, or NULL if it has none. The snapshot may outlive the
 * model. `settings` may be NULL. Only its `backend`, `kernels` and `device` are used, and none
 * changes a result. */
KN_API kn_status kn_model_detector(const kn_model *model, const kn_pipeline_settings *settings,
                                   kn_detector **detector, kn_error *error);

/* The same, including all that the pipeline has learned so far. Safe from any thread. */
KN_API kn_status kn_pipeline_detector(kn_pipeline *pipeline, kn_detector **detector,
                                      kn_error *error);

/* NULL is ignored. */
KN_API void kn_detector_release(kn_detector *detector);

/* --- Searching --- */

#define KN_HINT_READ 1u          /* the detector has read it: `digit` and `confidence` are set */
#define KN_HINT_CUT_OUT 2u       /* the frame holds only this digit: the model may overrule */
#define KN_HINT_MAY_BE_SYMBOL 4u /* the frame holds a mark that the detector may not know */
#define KN_HINT_STARTS_NUMBER 8u /* always set on the first digit of a row */
#define KN_HINT_AFTER_MINUS 16u
#define KN_HINT_AFTER_POINT 32u
#define KN_HINT_TAUGHT 64u    /* taught in a whole reading: its reward skips the detector */
#define KN_HINT_IN_DOUBT 128u /* its field may hold more, or something else */

/* What a search found out about a digit, besides its frame and its box. */
typedef struct kn_hint {
    float confidence;
    uint16_t flags;
    uint8_t digit;
    uint8_t turn; /* quarter turns, clockwise, that made the picture upright */
} kn_hint;

/* How to decide whether a picture is already a frame, is one cropped digit, or must be searched. */
typedef enum kn_framing {
    KN_FRAMING_AUTO,       /* by its size and background; a blank one gives no frame */
    KN_FRAMING_LABELLED,   /* the same, but a small picture is one digit even with a detector */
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
    uint32_t keep_upright;       /* 1: the picture is never rotated, as for video */
    uint32_t knows_symbols;      /* 1: the model has classes besides the ten digits */
    uint32_t turn;               /* for kn_search_align: the `turn` of the picture's hints */
    /* If not NULL, only these fields are searched, each with its own pattern, and a digit's `row`
     * is its field's index. KN_ERR_FORMAT means that they cannot be located in the picture. */
    const kn_fields *fields;
} kn_search_settings;

/* The search owns the arrays, which are valid until its next call. */
typedef struct kn_search_result {
    kn_found found; /* for a picture of one digit, the box is the whole picture */
    const kn_hint *hints;
    uint64_t is_one_digit; /* 1 if the framing said so */
    uint64_t is_unmatched; /* 1 if, with `keep_upright`, it does not match the fields' reference */
} kn_search_result;

/* One thread uses a search at a time. It reuses its working memory between pictures. */
typedef struct kn_search kn_search;

KN_API void kn_search_defaults(kn_search_settings *settings, size_t size);

/* `width` and `height` are those of the model's frames. */
KN_API kn_status kn_search_open(uint32_t width, uint32_t height, kn_search **search,
                                kn_error *error);
KN_API void kn_search_close(kn_search *search);

/* Finds the digits in a picture, and makes a frame of each. A picture without numbers is KN_OK with
 * a count of 0; over KN_MAX_FOUND digits are KN_ERR_LIMIT. `settings` may be NULL. */
KN_API kn_status kn_search_picture(kn_search *search, const kn_grey *picture,
                                   const kn_search_settings *settings, kn_search_result *result,
                                   kn_error *error);

/* Validates a pattern. Returns KN_ERR_ARGUMENT with the reason. */
KN_API kn_status kn_pattern_check(const char *pattern, kn_error *error);

/* Like kn_pipeline_submit, for frames from a search. A digit that the detector has read gets the
 * detector's answer, and its reward trains the detector. */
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
    size_t first, end; /* the range of its digits in the array given */
    char *text;        /* with its sign and its points, or formatted by the pattern */
    char *value;       /* the text as a JSON number, or "" if it is not a number */
    kn_box box;
    float confidence; /* the probability that every digit is right */
} kn_reading;

/* Advances `reading` to the next number among one picture's digits, or returns KN_ENDED after the
 * last. KN_ENDED and errors both free the reading's strings. */
KN_API kn_status kn_next_reading(const kn_answered_digit *digits, size_t count, const char *pattern,
                                 kn_reading *reading, kn_error *error);

/* Frees the reading's strings, for a caller that stops before KN_ENDED. */
KN_API void kn_reading_clear(kn_reading *reading);

/* A reading's public id is its first digit's id followed by this suffix. */
#define KN_READING_ID_SUFFIX "r"

/* --- Learning from a whole reading --- */

/* A lesson: one training example for the detector. Its contents are private to the library. */
typedef struct kn_window_lesson {
    uint8_t network, output, is_denial;
    uint8_t step; /* the most that it moves the log-odds, in 32nds */
    uint8_t window[KN_WINDOW_BYTES];
} kn_window_lesson;

/* The search owns the arrays, which are valid until its next call. */
typedef struct kn_alignment {
    size_t count; /* of the text's digits */
    const kn_box *boxes;
    const uint8_t *digits;
    size_t lesson_count;
    const kn_window_lesson *lessons;
} kn_alignment;

/* Aligns the true `text` with the picture, and generates lessons from the match. Spaces separate
 * the numbers in the text; with a pattern, the whole text is one number. `near`, which may be NULL,
 * is a box that the number overlaps. KN_ERR_FORMAT says why the text does not fit the picture. */
KN_API kn_status kn_search_align(kn_search *search, const kn_grey *picture,
                                 const kn_search_settings *settings, const char *text,
                                 const kn_box *near, kn_alignment *alignment, kn_error *error);

/* The digit that the alignment has at a box, or -1. */
KN_API int32_t kn_aligned_digit(const kn_alignment *alignment, const kn_box *box);

/* Trains a learning pipeline's detector, from any thread. Every later snapshot includes the
 * lessons, and the next sync writes them to the model. */
KN_API kn_status kn_pipeline_teach_detector(kn_pipeline *pipeline, const kn_window_lesson *lessons,
                                            size_t count, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
