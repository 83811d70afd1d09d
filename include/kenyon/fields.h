/* Fields: the named parts of a picture that hold one number each. docs/reference/numbers.md tells
 * how they are read, and how they follow a picture that has moved. */
#ifndef KENYON_FIELDS_H
#define KENYON_FIELDS_H

#include "kenyon/numbers.h"
#include "kenyon/settle.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_FIELDS 256
#define KN_MIN_FIELD_SIDE 8 /* pixels */

/* In pixels from the picture's top left corner. */
typedef struct kn_point {
    double x, y;
} kn_point;

typedef struct kn_field {
    size_t size;
    const char *name;    /* up to KN_MAX_NAME bytes of UTF-8, without control characters */
    const char *pattern; /* or NULL */
    /* Clockwise, from the one at the top left of the writing. They are in the reference picture if
     * there is one. */
    kn_point corners[4];
    const kn_settling *settling; /* for video; NULL for the defaults */
} kn_field;

KN_API void kn_field_defaults(kn_field *field, size_t size);

/* Sets the corners from 4 numbers, x, y, width and height, or from 8, two for each corner. */
KN_API kn_status kn_field_place(kn_field *field, const double *numbers, size_t count,
                                kn_error *error);

/* KN_ERR_ARGUMENT says what is wrong with it. */
KN_API kn_status kn_field_check(const kn_field *field, kn_error *error);

/* Copies what it needs. With a `reference`, the fields follow what is around them there. They never
 * change, so any number of threads may share them. */
KN_API kn_status kn_fields_open(const kn_field *list, size_t count, const kn_grey *reference,
                                kn_fields **fields, kn_error *error);

/* NULL is ignored. */
KN_API void kn_fields_close(kn_fields *fields);

/* NULL past the last. Its `settling` is never NULL. */
KN_API const kn_field *kn_fields_at(const kn_fields *fields, size_t index);

/* Replaces `reading`, which starts zeroed, by one field's. `digits` are all that the picture has.
 * An empty field has the text "" and its own box. Clear the reading afterwards. */
KN_API kn_status kn_field_reading(const kn_fields *fields, size_t index,
                                  const kn_answered_digit *digits, size_t count,
                                  kn_reading *reading, kn_error *error);

/* As kn_search_align, for a field of the picture that was searched last, with the same settings.
 * It makes lessons until they correct the reading. `text` may be "", and may lack the zeros at
 * either end that a spreadsheet drops. The alignment has no boxes. While the settings have the same
 * detector, each call's lessons build on those of the calls before, so teach them all, in order. */
KN_API kn_status kn_search_align_field(kn_search *search, const kn_search_settings *settings,
                                       size_t index, const char *text, kn_alignment *alignment,
                                       kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
