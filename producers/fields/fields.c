#include "producers/fields/fields.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "kenyon/picture.h"
#include "producers/fields/limits.h"
#include "producers/finder/finder.h"
#include "stages/detector.h"

/* A reading that is in doubt is at most so sure. So is a blank that has marks in it. */
#define DOUBTFUL 0.5F

void kn_field_defaults(kn_field *field, size_t size) {
    kn_settings_give(field, size, &(kn_field){0}, sizeof *field);
}

kn_status kn_field_place(kn_field *field, const double *numbers, size_t count, kn_error *error) {
    if (count != 4 && count != 8)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a field is X,Y,WIDTH,HEIGHT, or X,Y for each of four corners");
    if (count == 4 && !(numbers[2] > 0 && numbers[3] > 0))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a field's width and height must be over 0");
    for (size_t i = 0; i < 4; i++)
        field->corners[i] = count == 8 ? (kn_point){numbers[2 * i], numbers[2 * i + 1]}
                                       : (kn_point){numbers[0] + (i == 1 || i == 2) * numbers[2],
                                                    numbers[1] + (i >= 2) * numbers[3]};
    return KN_OK;
}

kn_status kn_check_name(const char *name, const char *noun, kn_error *error) {
    size_t length = name ? strlen(name) : 0;
    bool is_plain = length && length <= KN_MAX_NAME && name[0] != ' ' && name[length - 1] != ' ';
    if (is_plain)
        KN_TRY(kn_check_plain_text(name, &is_plain, error));
    if (is_plain)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT,
                   "a %s's name is 1 to %d bytes of UTF-8, without control characters or a space "
                   "at either end",
                   noun, KN_MAX_NAME);
}

static kn_status check_corners(const kn_field *field, kn_error *error) {
    for (int i = 0; i < 4; i++) {
        kn_point a = field->corners[i], b = field->corners[(i + 1) % 4];
        kn_point c = field->corners[(i + 2) % 4];
        double sine = ((b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x)) /
                      (kn_distance(a, b) * kn_distance(b, c));
        if (!(fabs(a.x) <= KN_MAX_PICTURE_SIDE && fabs(a.y) <= KN_MAX_PICTURE_SIDE))
            return KN_FAIL(error, KN_ERR_ARGUMENT, "the field '%s' reaches beyond %d pixels",
                           field->name, KN_MAX_PICTURE_SIDE);
        if (kn_distance(a, b) < KN_MIN_FIELD_SIDE)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "the field '%s' has a side of under %d pixels",
                           field->name, KN_MIN_FIELD_SIDE);
        if (sine < 0.2)
            return KN_FAIL(error, KN_ERR_ARGUMENT,
                           "the corners of the field '%s' must go clockwise around it, from the "
                           "top left of the writing",
                           field->name);
    }
    return KN_OK;
}

static kn_status take_field(kn_field *taken, const kn_field *asked, kn_settling *settling,
                            kn_error *error) {
    kn_field_defaults(taken, sizeof *taken);
    KN_TRY(kn_settings_take(taken, sizeof *taken, asked, error));
    KN_TRY(kn_check_name(taken->name, "field", error));
    if (taken->pattern)
        KN_TRY(kn_pattern_check(taken->pattern, error));
    KN_TRY(kn_settling_take(settling, taken->settling, error));
    return check_corners(taken, error);
}

kn_status kn_field_check(const kn_field *field, kn_error *error) {
    return take_field(&(kn_field){0}, field, &(kn_settling){0}, error);
}

static kn_status add_field(kn_fields *self, const kn_field *asked, kn_error *error) {
    kn_field *field = &self->at[self->count];
    kn_field_copy *copy = &self->copies[self->count];
    KN_TRY(take_field(field, asked, &copy->settling, error));
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->at[i].name, field->name) == 0)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "two fields are named '%s'", field->name);
    KN_SET_TEXT(copy->name, field->name);
    KN_SET_TEXT(copy->pattern, field->pattern ? field->pattern : "");
    field->name = copy->name;
    field->pattern = field->pattern ? copy->pattern : NULL;
    field->settling = &copy->settling;
    self->count++;
    return KN_OK;
}

static kn_status fill(kn_fields *self, const kn_field *list, size_t count, const kn_grey *reference,
                      kn_error *error) {
    if (!(self->copies = calloc(count + 1, sizeof *self->copies)) ||
        (reference && !(self->reference = malloc(sizeof *self->reference))))
        return KN_FAIL_MEMORY(error, "the fields");
    for (size_t i = 0; i < count; i++)
        KN_TRY(add_field(self, (const kn_field *)((const char *)list + i * list->size), error));
    if (!reference)
        return KN_OK;
    KN_TRY(kn_check_picture(reference, error));
    return kn_reference_make(self->reference, reference, self->at, count, error);
}

static void free_fields(kn_fields *fields) {
    free(fields->reference);
    free(fields->copies);
    free(fields);
}

kn_status kn_fields_open(const kn_field *list, size_t count, const kn_grey *reference,
                         kn_fields **fields, kn_error *error) {
    *fields = NULL;
    if (count > KN_MAX_FIELDS)
        return KN_FAIL(error, KN_ERR_LIMIT, "a picture has at most %d fields, not %zu",
                       KN_MAX_FIELDS, count);
    kn_fields *self = calloc(1, sizeof *self + count * sizeof(kn_field));
    if (!self)
        return KN_FAIL_MEMORY(error, "the fields");
    self->references = 1;
    kn_status status = fill(self, list, count, reference, error);
    if (status == KN_OK)
        *fields = self;
    else
        free_fields(self);
    return status;
}

kn_fields *kn_fields_share(const kn_fields *fields) {
    kn_fields *shared = (kn_fields *)fields;
    if (shared)
        shared->references++;
    return shared;
}

void kn_fields_close(kn_fields *fields) {
    if (fields && --fields->references == 0)
        free_fields(fields);
}

const kn_field *kn_fields_at(const kn_fields *fields, size_t index) {
    return fields && index < fields->count ? &fields->at[index] : NULL;
}

kn_status kn_fields_check_model(const kn_fields *fields, bool has_detector, kn_error *error) {
    for (size_t i = 0; !has_detector && kn_fields_at(fields, i); i++)
        if (fields->at[i].pattern)
            return kn_fail_without_detector("a pattern", error);
    return KN_OK;
}

/* --- A field's reading --- */

static kn_status make_blank(const kn_field *field, bool has_marks, kn_reading *reading,
                            kn_error *error) {
    kn_homography map = kn_homography_onto(field->corners);
    *reading = (kn_reading){.text = strdup(""),
                            .value = strdup(""),
                            .box = kn_box_within(kn_bounds_of(&map, (kn_bounds){0, 0, 1, 1}),
                                                 KN_MAX_PICTURE_SIDE, KN_MAX_PICTURE_SIDE),
                            .confidence = has_marks ? DOUBTFUL : 1};
    if (reading->text && reading->value)
        return KN_OK;
    kn_reading_clear(reading);
    return KN_FAIL_MEMORY(error, "a reading");
}

kn_status kn_field_reading(const kn_fields *fields, size_t index, const kn_answered_digit *digits,
                           size_t count, kn_reading *reading, kn_error *error) {
    const kn_field *field = kn_fields_at(fields, index);
    size_t first = 0, own = 0;
    if (!field)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "there is no field %zu", index);
    while (first < count && digits[first].box.row < index)
        first++;
    while (first + own < count && digits[first + own].box.row == index)
        own++;
    reading->end = 0;
    kn_status status = kn_next_reading(digits + first, own, field->pattern, reading, error);
    KN_TRY(status == KN_ENDED ? make_blank(field, own > 0, reading, error) : status);
    if (status == KN_OK && digits[first].hint.flags & KN_HINT_IN_DOUBT)
        reading->confidence = fminf(reading->confidence, DOUBTFUL);
    reading->box.row = (uint32_t)index;
    reading->first += first;
    reading->end += first;
    return KN_OK;
}
