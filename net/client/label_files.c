#include "net/client/label_files.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "producers/source/label_file.h"

static void keep_warning(void *context, kn_notice kind, const char *message) {
    kn_label_files *files = context;
    if (kind == KN_NOTICE_WARNING && !*files->warning)
        KN_SET_TEXT(files->warning, message);
}

static kn_status load_all(kn_label_files *files, const char *const *paths, kn_context *context,
                          kn_error *error) {
    for (size_t i = 0; i < files->count; i++) {
        KN_TRY(kn_label_file_load_alone(&files->labels, paths[i], context, error));
        files->starts[i + 1] = files->labels.codes.size;
    }
    for (uint32_t label = 0; label < files->labels.count; label++)
        files->names[label] = files->labels.classes[label].name;
    return KN_OK;
}

kn_status kn_label_files_open(const char *const *paths, size_t count, kn_label_files **opened,
                              kn_error *error) {
    kn_label_files *files = *opened = calloc(1, sizeof *files + (count + 1) * sizeof(uint64_t));
    if (!files)
        return KN_FAIL_MEMORY(error, "the labels");
    files->count = count;
    kn_labels_init(&files->labels);
    kn_source_settings settings;
    kn_source_defaults(&settings, sizeof settings);
    settings.training = 1;
    settings.on_notice = keep_warning;
    settings.context = files;
    kn_context context;
    kn_status status = kn_context_open(&context, &settings, error);
    if (status == KN_OK)
        status = load_all(files, paths, &context, error);
    kn_context_close(&context);
    return status;
}

void kn_label_files_close(kn_label_files *files) {
    if (files)
        kn_labels_clear(&files->labels);
    free(files);
}

kn_status kn_label_files_find(const kn_label_files *files, uint64_t tag, int32_t *label,
                              kn_error *error) {
    uint64_t part = tag / KN_PART_TAGS, index = tag % KN_PART_TAGS;
    kn_origin origin = {.label = KN_NO_LABEL};
    if (part < files->count && files->starts[part] + index < files->starts[part + 1])
        KN_TRY(kn_labels_give(&files->labels, files->starts[part] + index, &origin, 1, error));
    *label = origin.label;
    return KN_OK;
}
