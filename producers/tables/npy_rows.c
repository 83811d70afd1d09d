/* An array's rows, as frames or as labels. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"
#include "producers/arrays/scale.h"
#include "producers/io/bytes.h"
#include "producers/tables/npy.h"
#include "producers/tables/rows.h"

#define BLOCK_BYTES (4 * KN_MEBIBYTE) /* holds the longest row */
#define CHECKED_ROWS 1024

typedef struct array_rows {
    kn_rows base;
    const kn_npy *array;
    uint64_t count;
    size_t record;  /* elements in a row */
    kn_axes axes;   /* the strides count elements of one row, in the file's order */
    uint64_t first; /* the block holds `held` rows from this one on */
    size_t held;
    kn_transcoder ucs4; /* for labels of the type 'U' */
    uint8_t block[];
} array_rows;

static array_rows *create_rows(const kn_npy *array) {
    size_t block = (size_t)KN_MIN(array->elements * array->size, BLOCK_BYTES);
    array_rows *self = calloc(1, sizeof *self + block);
    if (self)
        self->array = array;
    return self;
}

/* In Fortran's order the rows' first elements come together, then their second ones. */
static kn_status hold_row(array_rows *self, uint64_t row, kn_error *error) {
    const kn_npy *array = self->array;
    if (row >= self->first && row - self->first < self->held)
        return KN_OK;
    self->first = row;
    self->held = (size_t)KN_MIN(self->count - row, BLOCK_BYTES / (self->record * array->size));
    size_t pieces = array->is_fortran ? self->record : 1;
    size_t piece = self->held * self->record / pieces * array->size;
    for (size_t i = 0; i < pieces; i++) {
        uint64_t element = array->is_fortran ? i * self->count + row : row * self->record;
        KN_TRY(kn_content_read(array->content, array->offset + element * array->size,
                               self->block + i * piece, piece, error));
    }
    return KN_OK;
}

static const uint8_t *element_of(const array_rows *self, uint64_t row, size_t place) {
    size_t held = (size_t)(row - self->first);
    size_t at = self->array->is_fortran ? place * self->held + held : held * self->record + place;
    return self->block + at * self->array->size;
}

static double number_of(const array_rows *self, uint64_t row, size_t place) {
    return kn_npy_number(self->array, element_of(self, row, place));
}

static float pixel_of(const array_rows *self, uint64_t row, size_t place) {
    size_t step = (size_t)self->axes.colours.stride;
    double first = number_of(self, row, place);
    if (!step)
        return (float)first;
    return kn_grey_of((float)first, (float)number_of(self, row, place + step),
                      (float)number_of(self, row, place + 2 * step));
}

static kn_status next_row(kn_rows *rows, float *values, kn_error *error) {
    array_rows *self = (array_rows *)rows;
    if (rows->place == self->count)
        return KN_ENDED;
    uint64_t row = rows->place++;
    KN_TRY(hold_row(self, row, error));
    const kn_axis down = self->axes.down, across = self->axes.across;
    for (size_t y = 0; y < down.length; y++)
        for (size_t x = 0; x < across.length; x++)
            *values++ = pixel_of(self, row, y * (size_t)down.stride + x * (size_t)across.stride);
    return KN_OK;
}

static void rewind_rows(kn_rows *rows) {
    rows->place = 0;
}

/* One frame alone has no axis that counts: 784, or 28 x 28. */
static bool is_one_frame(const kn_npy *array) {
    const uint64_t *shape = array->shape;
    return array->rank == 1 ? shape[0] == 784
                            : array->rank == 2 && shape[0] == shape[1] && shape[1] < KN_MAX_SIDE;
}

/* Lists a row's axes, and counts them. */
static size_t list_axes(array_rows *self, kn_axis *axes) {
    const kn_npy *array = self->array;
    size_t first = array->rank && !is_one_frame(array), rank = array->rank - first;
    self->count = first ? array->shape[0] : 1;
    self->record = 1;
    for (size_t i = 0; i < rank; i++) {
        size_t at = array->is_fortran ? i : rank - 1 - i;
        size_t length = (size_t)KN_MIN(array->shape[first + at], KN_MAX_COLUMNS + 1);
        axes[at] = (kn_axis){length, (ptrdiff_t)self->record};
        self->record *= length;
    }
    return rank;
}

static kn_status find_axes(array_rows *self, kn_error *error) {
    const kn_npy *array = self->array;
    kn_axis all[KN_NPY_MAX_RANK];
    bool is_frame = kn_axes_of_frame(all, list_axes(self, all), &self->axes);
    if (self->record == 1 || array->type == 'S' || array->type == 'U')
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: holds labels, not images; are the images and labels swapped?",
                       array->name);
    size_t low = KN_MIN(self->axes.down.length, self->axes.across.length);
    size_t high = KN_MAX(self->axes.down.length, self->axes.across.length);
    if (is_frame &&
        (low == 1 ? high <= KN_MAX_COLUMNS : low >= KN_MIN_SIDE && high <= KN_MAX_ARRAY_SIDE))
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: has the shape %s; images must be count x height x width, with sides of %d "
                   "to %d and 1 or 3 channels, or rows that are flattened squares",
                   array->name, array->shape_text, KN_MIN_SIDE, KN_MAX_ARRAY_SIDE);
}

/* Bytes that lie as frames do are read straight from the file. */
static bool is_ready(const array_rows *self, const kn_context *context) {
    bool is_flat_frame = self->base.columns == (size_t)context->width * context->height;
    return kn_dtype_is_byte(self->base.type) && !self->array->is_fortran &&
           self->axes.colours.length == 1 && (self->base.width || is_flat_frame);
}

/* The first rows are checked as a table's are, for a label that has taken a pixel's place. */
static kn_status check_flat_rows(array_rows *self, kn_store *store, kn_error *error) {
    uint64_t count = self->count;
    self->count = KN_MIN(count, CHECKED_ROWS);
    KN_TRY(kn_rows_store(&self->base, store, error));
    kn_content_clear(&store->made);
    self->count = count;
    self->base.width = store->base.width;
    self->base.height = store->base.height;
    store->base.is_scaled = false;
    return KN_OK;
}

static kn_status store_rows(array_rows *self, kn_store *store, kn_error *error) {
    KN_TRY(find_axes(self, error));
    kn_rows *rows = &self->base;
    rows->columns = self->axes.down.length * self->axes.across.length;
    if (self->axes.down.length > 1) {
        rows->width = (uint32_t)self->axes.across.length;
        rows->height = (uint32_t)self->axes.down.length;
    }
    if (!is_ready(self, store->context))
        return kn_rows_store(rows, store, error);
    if (!rows->width)
        KN_TRY(check_flat_rows(self, store, error));
    store->frames = self->array->content;
    store->offset = self->array->offset;
    store->base.is_table = true;
    store->base.width = rows->width;
    store->base.height = rows->height;
    store->base.frames = self->count;
    return KN_OK;
}

kn_status kn_npy_store_frames(const kn_npy *array, kn_store *store, kn_error *error) {
    array_rows *self = create_rows(array);
    if (!self)
        return KN_FAIL_MEMORY(error, array->name);
    self->base = (kn_rows){.next = next_row,
                           .rewind = rewind_rows,
                           .name = array->name,
                           .type = kn_npy_dtype(array),
                           .unit = "row"};
    kn_status status = store_rows(self, store, error);
    free(self);
    return status;
}

static kn_status append_string(const array_rows *self, uint64_t row, kn_labels *labels,
                               kn_error *error) {
    const kn_npy *array = self->array;
    const uint8_t *element = element_of(self, row, 0);
    char text[KN_MAX_NAME + 8] = "", *end = text;
    if (array->type == 'S')
        memcpy(text, element, KN_MIN(array->size, KN_MAX_NAME + 1));
    else
        kn_transcode(&self->ucs4, element, array->size, &end, sizeof text - 1);
    return kn_labels_append_text(labels, text, array->name, error);
}

static kn_status append_one_hot(const array_rows *self, uint64_t row, kn_labels *labels,
                                kn_error *error) {
    size_t ones = 0, zeros = 0, place = 0;
    for (size_t i = 0; i < self->record; i++) {
        double value = number_of(self, row, i);
        zeros += value == 0;
        ones += value == 1;
        place = value == 1 ? i : place;
    }
    if (ones != 1 || zeros + 1 != self->record)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: has the shape %s, and row %" PRIu64 " is not one 1 among zeros",
                       self->array->name, self->array->shape_text, row + 1);
    return kn_labels_append_number(labels, (double)place, self->array->name, error);
}

static kn_status append_rows(array_rows *self, kn_labels *labels, kn_error *error) {
    const kn_npy *array = self->array;
    if (array->type == 'U')
        KN_TRY(kn_transcoder_open(&self->ucs4, 4, array->is_big_endian, array->name, error));
    for (uint64_t row = 0; row < self->count; row++) {
        KN_TRY(hold_row(self, row, error));
        if (array->type == 'S' || array->type == 'U')
            KN_TRY(append_string(self, row, labels, error));
        else if (self->record > 1)
            KN_TRY(append_one_hot(self, row, labels, error));
        else
            KN_TRY(kn_labels_append_number(labels, number_of(self, row, 0), array->name, error));
    }
    return KN_OK;
}

kn_status kn_npy_append_labels(const kn_npy *array, kn_labels *labels, kn_error *error) {
    uint64_t record = array->rank == 2 ? array->shape[1] : array->rank == 1;
    if (!record || record > (array->type == 'S' || array->type == 'U' ? 1 : KN_MAX_CLASSES))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: has the shape %s, as images do; labels are one value for each image",
                       array->name, array->shape_text);
    array_rows *self = create_rows(array);
    if (!self)
        return KN_FAIL_MEMORY(error, array->name);
    self->count = array->shape[0];
    self->record = (size_t)record;
    kn_status status = append_rows(self, labels, error);
    kn_transcoder_close(&self->ucs4);
    free(self);
    return status;
}
