#include "cli/session/classes.h"

#include <string.h>

static bool is_listed(const class_list *list, const char *name) {
    for (uint32_t i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return true;
    return false;
}

static bool is_class(const kn_model *model, const char *name) {
    for (uint32_t i = 0; model && i < kn_model_classes(model); i++)
        if (strcmp(kn_model_class_name(model, i), name) == 0)
            return true;
    return false;
}

static outcome append(class_list *list, const char *text, size_t length) {
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    if (list->count == KN_MAX_CLASSES)
        return MISUSE("a model has at most %d classes", KN_MAX_CLASSES);
    if (length == 0 || length > KN_MAX_NAME)
        return MISUSE("--classes takes names of 1 to %d bytes, not '%.*s'", KN_MAX_NAME,
                      (int)length, text);
    char *name = memcpy(list->storage[list->count], text, length);
    name[length] = '\0';
    if (is_listed(list, name))
        return MISUSE("--classes names '%s' twice", name);
    list->names[list->count++] = name;
    return DONE;
}

outcome classes_parse(class_list *list, const char *text) {
    list->count = 0;
    while (text) {
        size_t length = strcspn(text, ",");
        TRY(append(list, text, length));
        text = text[length] ? text + length + 1 : NULL;
    }
    return DONE;
}

outcome classes_cover_labels(class_list *list, const input *in, const kn_model *model) {
    bool named = list->count > 0;
    for (uint32_t i = 0; i < in->info.labels; i++) {
        const char *label = kn_source_label_name(in->source, i);
        if (!named)
            TRY(append(list, label, strlen(label)));
        else if (!is_listed(list, label) && !is_class(model, label))
            return MISUSE(
                "--classes lacks the label '%s'; it lists classes, and does not rename labels",
                label);
    }
    return DONE;
}

outcome classes_add(const class_list *list, kn_pipeline *pipeline) {
    for (uint32_t i = 0; i < list->count; i++) {
        kn_error error;
        uint32_t index;
        TRY(check_blame(kn_pipeline_class(pipeline, list->names[i], &index, &error), &error));
    }
    return DONE;
}
