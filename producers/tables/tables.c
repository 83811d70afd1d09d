#include "producers/tables/tables.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"

static bool is_text(const uint8_t *head, size_t size) {
    if (KN_STARTS_WITH(head, size, "\xFF\xFE") || KN_STARTS_WITH(head, size, "\xFE\xFF"))
        return true;
    for (size_t i = 0; i < size; i++)
        if (head[i] < ' ' && !isspace(head[i]))
            return false;
    return true;
}

kn_table_kind kn_table_kind_of(const kn_input *input) {
    const uint8_t *head = input->head;
    size_t size = input->head_size;
    if (KN_STARTS_WITH(head, size, "\x93NUMPY"))
        return KN_NPY;
    if (KN_STARTS_WITH(head, size, "PK\3\4") || KN_STARTS_WITH(head, size, "PK\5\6"))
        return KN_NPZ;
    return is_text(head, size) ? KN_TEXT_TABLE : KN_NO_TABLE;
}

static kn_status read_frames(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    kn_store *store = (kn_store *)reader;
    size_t pixels = (size_t)reader->width * reader->height;
    *count = (size_t)KN_MIN(room.capacity, reader->frames - index);
    if (index == reader->frames)
        return KN_ENDED;
    return kn_content_read(store->frames, store->offset + index * pixels, room.frames,
                           *count * pixels, error);
}

static void free_store(kn_store *store) {
    kn_content_clear(&store->file);
    kn_content_clear(&store->unpacked);
    kn_content_clear(&store->made);
    kn_labels_clear(&store->labels);
    kn_strings_clear(&store->keys);
    free(store);
}

static void close_reader(kn_reader *reader) {
    kn_input_close(((kn_store *)reader)->file.input);
    free_store((kn_store *)reader);
}

static const struct {
    const char *name;
    kn_status (*fill)(kn_store *store, kn_error *error);
} kinds[] = {[KN_NPY] = {"a NumPy array", kn_npy_store},
             [KN_NPZ] = {"a NumPy archive", kn_npz_store},
             [KN_TEXT_TABLE] = {"a table", kn_text_store}};

kn_status kn_table_reader_open(kn_input *input, kn_context *context, kn_reader **reader,
                               kn_error *error) {
    kn_table_kind kind = kn_table_kind_of(input);
    kn_store *store = malloc(sizeof *store);
    if (!store)
        return KN_FAIL_MEMORY(error, "a reader");
    *store = (kn_store){.base = {.read = read_frames,
                                 .close = close_reader,
                                 .name = input->file.name,
                                 .access = KN_ACCESS_ANY,
                                 .kind = kinds[kind].name},
                        .context = context,
                        .file = kn_content_of(input, kind == KN_TEXT_TABLE)};
    store->unpacked = store->made = kn_content_empty(&store->file);
    kn_labels_init(&store->labels);
    kn_status status = kinds[kind].fill(store, error);
    if (status != KN_OK) {
        free_store(store);
        return status;
    }
    if (store->frames != &store->file)
        kn_content_clear(&store->file);
    if (store->frames != &store->unpacked)
        kn_content_clear(&store->unpacked);
    store->base.labels = store->labels.codes.size ? &store->labels : NULL;
    bool has_keys = store->keys.count && store->keys.count == store->base.frames;
    store->base.keys = has_keys ? &store->keys : NULL;
    *reader = &store->base;
    return KN_OK;
}

kn_status kn_table_labels_load(const kn_label_load *load, kn_input *input, kn_error *error) {
    kn_table_kind kind = kn_table_kind_of(input);
    kn_content file = kn_content_of(input, kind == KN_TEXT_TABLE);
    kn_status status = kind == KN_NPY   ? kn_npy_labels(load->labels, &file, error)
                       : kind == KN_NPZ ? kn_npz_labels(load->labels, &file, load->context, error)
                       : load->reader && load->context->search.fields
                           ? kn_form_table_load(load, &file, error)
                           : kn_text_labels(load, &file, error);
    kn_content_clear(&file);
    return status;
}
