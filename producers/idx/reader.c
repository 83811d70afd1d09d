/* Frames from an IDX file of unsigned bytes. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/idx/idx.h"
#include "producers/source/reader.h"

typedef struct idx_reader {
    kn_reader base;
    kn_idx idx;
} idx_reader;

static kn_status read_frames(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    return kn_idx_read(&((idx_reader *)reader)->idx, index, room.frames, room.capacity, count,
                       error);
}

static void close_reader(kn_reader *reader) {
    kn_input_close(((idx_reader *)reader)->idx.input);
    free(reader);
}

/* Axes of length 1, such as a single channel's, say nothing. One axis left is a flattened square.
 */
static bool find_sides(const kn_idx *idx, uint32_t *width, uint32_t *height) {
    uint32_t sides[KN_IDX_MAX_RANK] = {0}, count = 0;
    for (uint32_t axis = 1; axis < idx->rank; axis++)
        if (idx->shape[axis] != 1)
            sides[count++] = idx->shape[axis];
    *height = count == 1 ? (uint32_t)sqrt(sides[0]) : sides[0];
    *width = count == 1 ? *height : sides[1];
    return count == 2 || (count == 1 && *width * *height == sides[0]);
}

static kn_status check_images(const kn_idx *idx, uint32_t *width, uint32_t *height,
                              kn_error *error) {
    const char *name = idx->input->file.name;
    if (kn_idx_is_list(idx))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: holds labels, not images; are the images and labels swapped?", name);
    if (idx->type->bytes != 1 || idx->type->is_signed)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: holds %s; images must be unsigned bytes", name,
                       idx->type->name);
    if (!find_sides(idx, width, height))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: has the shape %s; images must be count x height x width, in one "
                       "channel, or rows that are flattened squares",
                       name, idx->shape_text);
    return kn_reader_check_sides(name, *width, *height, error);
}

static kn_access access_of(const kn_input *input) {
    if (input->file.pipe)
        return KN_ACCESS_ONCE;
    return kn_input_is_direct(input) ? KN_ACCESS_ANY : KN_ACCESS_FORWARD;
}

kn_status kn_idx_reader_open(kn_input *input, kn_reader **reader, kn_error *error) {
    kn_idx idx;
    uint32_t width, height;
    KN_TRY(kn_idx_open(&idx, input, "images", error));
    KN_TRY(check_images(&idx, &width, &height, error));
    KN_TRY(kn_idx_accept(&idx, (size_t)width * height, error));
    idx_reader *made = malloc(sizeof *made);
    if (!made)
        return KN_FAIL_MEMORY(error, "a reader");
    made->idx = idx;
    made->base = (kn_reader){.read = read_frames,
                             .close = close_reader,
                             .name = input->file.name,
                             .frames = idx.shape[0],
                             .width = width,
                             .height = height,
                             .access = access_of(input),
                             .kind = "IDX frames",
                             .gunzip = input->gunzip};
    *reader = &made->base;
    return KN_OK;
}
