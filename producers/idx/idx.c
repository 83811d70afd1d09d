#include "producers/idx/idx.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"
#include "producers/source/foreign.h"

#define WORD 4 /* bytes in the magic number, and in each axis's length */
#define DAMAGE_REACH (1 << 20)

static const kn_idx_type types[] = {
    {"unsigned bytes", 0x08, 1, true, false}, {"signed bytes", 0x09, 1, true, true},
    {"16-bit integers", 0x0B, 2, true, true}, {"32-bit integers", 0x0C, 4, true, true},
    {"32-bit floats", 0x0D, 4, false, true},  {"64-bit floats", 0x0E, 8, false, true},
};

int32_t kn_idx_integer(const kn_idx_type *type, const uint8_t *bytes) {
    int64_t value = (int64_t)kn_number_at(bytes, type->bytes, true);
    bool negative = type->is_signed && bytes[0] >= 0x80;
    return (int32_t)(negative ? value - (INT64_C(1) << 8 * type->bytes) : value);
}

static const kn_idx_type *find_type(const uint8_t *magic) {
    for (size_t i = 0; i < KN_COUNT(types); i++)
        if (!magic[0] && !magic[1] && magic[2] == types[i].code)
            return &types[i];
    return NULL;
}

bool kn_is_idx(const uint8_t *head, size_t size) {
    return size >= WORD && find_type(head) && head[3];
}

static uint64_t header_size(const kn_idx *idx) {
    return (uint64_t)WORD * (1 + idx->rank);
}

static kn_status read_words(const kn_idx *idx, uint64_t offset, uint8_t *bytes, size_t words,
                            kn_error *error) {
    size_t count;
    kn_status status = kn_input_read(idx->input, offset, WORD * words, bytes, 1, &count, error);
    if (status != KN_ENDED)
        return status;
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: is cut off inside its header", idx->input->file.name);
}

static kn_status read_shape(kn_idx *idx, kn_error *error) {
    uint8_t lengths[WORD * KN_IDX_MAX_RANK];
    KN_TRY(read_words(idx, WORD, lengths, idx->rank, error));
    size_t used = 0;
    for (size_t axis = 0; axis < idx->rank; axis++) {
        idx->shape[axis] = (uint32_t)kn_number_at(lengths + WORD * axis, WORD, true);
        used += (size_t)snprintf(idx->shape_text + used, sizeof idx->shape_text - used,
                                 "%s%" PRIu32, axis ? " x " : "", idx->shape[axis]);
    }
    return KN_OK;
}

kn_status kn_idx_open(kn_idx *idx, kn_input *input, const char *noun, kn_error *error) {
    *idx = (kn_idx){.input = input, .noun = noun};
    if (input->head[0])
        return kn_foreign_refuse_unknown(input, error);
    uint8_t magic[WORD];
    KN_TRY(read_words(idx, 0, magic, 1, error));
    idx->type = find_type(magic);
    idx->rank = magic[3];
    if (!kn_is_idx(magic, WORD))
        return kn_foreign_refuse_unknown(input, error);
    if (idx->rank > KN_IDX_MAX_RANK)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: has %" PRIu32 " dimensions; at most %d are read",
                       input->file.name, idx->rank, KN_IDX_MAX_RANK);
    return read_shape(idx, error);
}

bool kn_idx_is_list(const kn_idx *idx) {
    for (uint32_t axis = 1; axis < idx->rank; axis++)
        if (idx->shape[axis] != 1)
            return false;
    return true;
}

bool kn_idx_is_qmnist_labels(const kn_idx *idx) {
    return idx->rank == 2 && idx->shape[1] == KN_QMNIST_COLUMNS && idx->type->is_integer &&
           idx->type->bytes == sizeof(int32_t);
}

static uint64_t record_offset(const kn_idx *idx, uint64_t index) {
    return header_size(idx) + index * idx->record_size;
}

static kn_status refuse_short(const kn_idx *idx, uint64_t size, kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: is cut off: its header claims %" PRIu32 " %s, and it holds %" PRIu64,
                   idx->input->file.name, idx->shape[0], idx->noun,
                   (size - header_size(idx)) / idx->record_size);
}

static kn_status refuse_long(const kn_idx *idx, kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: has trailing bytes after the %" PRIu32 " %s that its header claims",
                   idx->input->file.name, idx->shape[0], idx->noun);
}

kn_status kn_idx_accept(kn_idx *idx, size_t record_size, kn_error *error) {
    idx->record_size = record_size;
    uint64_t size = idx->input->file.size, claimed = record_offset(idx, idx->shape[0]);
    if (!kn_input_is_direct(idx->input) || size == claimed)
        return KN_OK;
    return size < claimed ? refuse_short(idx, size, error) : refuse_long(idx, error);
}

static kn_status check_end(const kn_idx *idx, kn_error *error) {
    uint64_t end = record_offset(idx, idx->shape[0]);
    uint8_t extra;
    size_t count;
    kn_status status = kn_input_read(idx->input, end, 1, &extra, 1, &count, error);
    if (status == KN_ENDED && idx->input->position < end)
        return refuse_short(idx, idx->input->position, error);
    if (status != KN_OK)
        return status;
    /* Damaged gzip often inflates to a little too much; its trailer then names the true cause. */
    if (idx->input->gunzip &&
        kn_input_read(idx->input, end + DAMAGE_REACH, 1, &extra, 1, &count, error) == KN_ERR_FORMAT)
        return KN_ERR_FORMAT;
    return refuse_long(idx, error);
}

kn_status kn_idx_read(const kn_idx *idx, uint64_t index, uint8_t *records, size_t capacity,
                      size_t *count, kn_error *error) {
    uint64_t left = idx->shape[0] - index;
    *count = 0;
    if (!left)
        return check_end(idx, error);
    kn_status status = kn_input_read(idx->input, record_offset(idx, index), idx->record_size,
                                     records, (size_t)KN_MIN(capacity, left), count, error);
    return status == KN_ENDED ? refuse_short(idx, idx->input->position, error) : status;
}
