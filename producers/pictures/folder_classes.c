/* A subfolder's name is the label of all that it holds, unless it names a split such as "train". */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/pictures/folder.h"
#include "producers/source/labels.h"

/* Files from `first` up to `end`: those of one subfolder. */
typedef struct group {
    kn_folder_file *first, *end;
    const char *name;
    size_t length; /* of the subfolder's name, or 0 */
} group;

static size_t subfolder_length(const char *rest) {
    const char *slash = strchr(rest, '/');
    return slash ? (size_t)(slash - rest) : 0;
}

static bool has_picture(const kn_folder *self, group files) {
    bool found = false;
    for (const kn_folder_file *file = files.first; !found && file < files.end; file++) {
        kn_input *input = NULL;
        if (kn_input_open(file->path, &self->context->stop, &input, NULL) == KN_OK)
            found = kn_picture_kind(input->head, input->head_size);
        kn_input_close(input);
    }
    return found;
}

/* Start with a zeroed group. Passes over the files beside the subfolders, and the subfolders
 * without pictures. */
static bool next_subfolder(const kn_folder *self, group *it) {
    kn_folder_file *end = self->files + self->count;
    for (kn_folder_file *file = it->end ? it->end : self->files; file < end; file = it->end) {
        *it = (group){file, file + 1, file->rest, subfolder_length(file->rest)};
        while (it->length && it->end < end && strncmp(it->end->rest, it->name, it->length + 1) == 0)
            it->end++;
        if (it->length && has_picture(self, *it))
            return true;
    }
    return false;
}

/* As "train" is in "mnist_train" and "trainingSet", but not in "strain". */
static bool has_word(const char *name, size_t length, const char *word, bool may_go_on) {
    size_t size = strlen(word);
    for (size_t i = 0; i + size <= length; i++) {
        const unsigned char *at = (const unsigned char *)name + i;
        bool starts = !i || !isalpha(at[-1]) || (islower(at[-1]) && isupper(*at));
        if (starts && strncasecmp(name + i, word, size) == 0 && (may_go_on || !islower(at[size])))
            return true;
    }
    return false;
}

static bool names_tests(const char *name, size_t length) {
    static const char *const starts[] = {"test", "valid", "eval", "holdout"};
    for (size_t i = 0; i < KN_COUNT(starts); i++)
        if (has_word(name, length, starts[i], true))
            return true;
    return has_word(name, length, "val", false) || has_word(name, length, "dev", false);
}

static bool names_split(const char *name, size_t length) {
    return has_word(name, length, "train", true) || names_tests(name, length);
}

static bool names_number(const char *name, size_t length) {
    return length && strspn(name, "0123456789") == length;
}

/* What the subfolders at the top of `rest` are. */
typedef struct level {
    size_t subfolders, splits, training_splits;
    size_t holding_digits; /* their own names are no numbers, but one directly below is */
    bool has_split_of_digits, has_split_below;
    group first;
} level;

static level survey(const kn_folder *self) {
    level found = {0};
    for (group it = {0}; next_subfolder(self, &it);) {
        bool is_split = names_split(it.name, it.length), holds_digits = false;
        for (const kn_folder_file *file = it.first; file < it.end; file++) {
            const char *below = file->rest + it.length + 1;
            holds_digits |= names_number(below, subfolder_length(below));
            for (size_t length; (length = subfolder_length(below)); below += length + 1)
                found.has_split_below |= names_split(below, length);
        }
        found.first = found.subfolders++ ? found.first : it;
        found.splits += is_split;
        found.training_splits += is_split && has_word(it.name, it.length, "train", true);
        found.holding_digits += holds_digits && !names_number(it.name, it.length);
        found.has_split_of_digits |= is_split && holds_digits;
    }
    return found;
}

static void descend(const kn_folder *self) {
    for (kn_folder_file *file = self->files; file < self->files + self->count; file++) {
        size_t length = subfolder_length(file->rest);
        file->rest += length ? length + 1 : 0;
    }
}

static void keep_training_splits(kn_folder *self) {
    size_t kept = 0;
    for (kn_folder_file *file = self->files; file < self->files + self->count; file++) {
        if (has_word(file->rest, subfolder_length(file->rest), "train", true))
            self->files[kept++] = *file;
        else
            free(file->path);
    }
    self->count = kept;
}

static void list_subfolders(const kn_folder *self, bool for_training, char *text, size_t size) {
    for (group it = {0}; next_subfolder(self, &it);) {
        size_t used = strlen(text);
        if (has_word(it.name, it.length, "train", true) == for_training)
            snprintf(text + used, size - used, "%s%.*s", used ? ", " : "",
                     (int)(it.name + it.length - it.first->path), it.first->path);
    }
}

/* A file of labels goes with all the pictures, so with one none are dropped. */
static void pass_splits(kn_folder *self, const level *top) {
    kn_context *context = self->context;
    char training[400] = "", others[400] = "";
    list_subfolders(self, true, training, sizeof training);
    list_subfolders(self, false, others, sizeof others);
    bool is_mixed = top->training_splits && top->training_splits < top->subfolders;
    if (is_mixed && context->settings->training && !context->label_path) {
        kn_notify(context, KN_NOTICE_WARNING, "%s: only %s is used for training, and not %s",
                  self->name, training, others);
        keep_training_splits(self);
    } else if (top->subfolders > 1) {
        kn_notify(
            context, KN_NOTICE_WARNING,
            "%s: its splits %s%s%s are not classes, and are all read; name one to read it alone",
            self->name, training, is_mixed ? ", " : "", others);
    }
    descend(self);
}

/* Leaves each file's `rest` at the folder that names its class. */
static void find_classes(kn_folder *self) {
    for (;;) {
        level top = survey(self);
        bool is_alone = top.subfolders == 1 && !names_number(top.first.name, top.first.length);
        /* "train_0" to "train_9" are classes. */
        bool are_splits =
            top.splits == 2 || (top.training_splits && top.training_splits < top.splits);
        if (are_splits || top.has_split_of_digits || (is_alone && top.splits)) {
            pass_splits(self, &top);
        } else if (is_alone && top.has_split_below) {
            descend(self);
        } else {
            if (top.subfolders && top.holding_digits == top.subfolders &&
                !self->context->label_path)
                kn_notify(self->context, KN_NOTICE_WARNING,
                          "%s: its labels are subfolders such as '%.*s', and not the numbered "
                          "folders in them; for those, name the subfolders themselves",
                          self->name, (int)top.first.length, top.first.name);
            return;
        }
    }
}

/* Two splits have the same classes. */
static kn_status add_label(kn_folder *self, group files, kn_error *error) {
    char *name = strndup(files.name, files.length);
    if (!name)
        return KN_FAIL_MEMORY(error, self->name);
    uint32_t label = 0;
    while (label < self->label_count && strcmp(self->labels[label], name) != 0)
        label++;
    bool is_valid;
    kn_status status = kn_check_label_name(name, &is_valid, error);
    self->has_unfit_label = status == KN_OK && (label == KN_MAX_CLASSES || !is_valid);
    if (self->has_unfit_label)
        kn_notify(self->context, KN_NOTICE_WARNING,
                  "%s: has no labels, because of the subfolder '%s': there may be %d labels, each "
                  "up to %d bytes of UTF-8 text",
                  self->name, name, KN_MAX_CLASSES, KN_MAX_NAME);
    for (kn_folder_file *file = files.first; !self->has_unfit_label && file < files.end; file++)
        file->label = (int32_t)label;
    if (label == self->label_count && !self->has_unfit_label)
        self->labels[self->label_count++] = name;
    else
        free(name);
    return status;
}

kn_status kn_folder_classify(kn_folder *self, kn_error *error) {
    if (!self->count ||
        !has_picture(self, (group){.first = self->files, .end = self->files + self->count}))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: is a directory without PNG, JPEG, BMP or PNM pictures; name other "
                       "files one by one",
                       self->name);
    find_classes(self);
    for (group it = {0}; !self->has_unfit_label && next_subfolder(self, &it);)
        KN_TRY(add_label(self, it, error));
    return KN_OK;
}
