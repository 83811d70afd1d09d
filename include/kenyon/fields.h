/* Fields: the named regions of a picture that hold one number each. docs/reference/numbers.md
 * describes how they are read, and how they are located in a picture that has moved. */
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
    /* Clockwise, from the top left of the text. With a reference picture, these are coordinates in
     * it. */
    kn_point corners[4];
    const kn_settling *settling; /* for video; NULL for the defaults */
} kn_field;

KN_API void kn_field_defaults(kn_field *field, size_t size);

/* Sets the corners from 4 numbers, x, y, width and height, or from 8, two for each corner. */
KN_API kn_status kn_field_place(kn_field *field, const double *numbers, size_t count,
                                kn_error *error);

/* Validates a field. Returns KN_ERR_ARGUMENT with the reason. */
KN_API kn_status kn_field_check(const kn_field *field, kn_error *error);

/* Creates a set of fields from a copy of `list`. With a `reference` picture, the fields are located
 * in each new picture by matching their surroundings. The set is immutable, so any number of
 * threads may share it. */
KN_API kn_status kn_fields_open(const kn_field *list, size_t count, const kn_grey *reference,
                                kn_fields **fields, kn_error *error);

/* NULL is ignored. */
KN_API void kn_fields_close(kn_fields *fields);

/* NULL past the last. Its `settling` is never NULL. */
KN_API const kn_field *kn_fields_at(const kn_fields *fields, size_t index);

/* Sets `reading`, which must start zeroed, to the reading of one field. `digits` are all the digits
 * of the picture. An empty field has the text "" and the field's own box. Call kn_reading_clear
 * afterwards. */
KN_API kn_status kn_field_reading(const kn_fields *fields, size_t index,
                                  const kn_answered_digit *digits, size_t count,
                                  kn_reading *reading, kn_error *error);

/* Like kn_search_align, for one field of the picture that was searched last, with the same
 * settings. It generates lessons until they correct the reading. `text` may be "", and may lack the
 * leading or trailing zeros that a spreadsheet drops. The alignment has no boxes. While the
 * settings have the same detector, each call's lessons build on those of earlier calls, so teach
 * them all, in order. */
KN_API kn_status kn_search_align_field(kn_search *search, const kn_search_settings *settings,
                                       size_t index, const char *text, kn_alignment *alignment,
                                       kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
