/* NumPy's .npz: a ZIP archive of arrays, among which the frames and their labels are chosen. */
#include <stdio.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/tables/npy.h"
#include "producers/tables/rows.h"
#include "producers/tables/zip.h"

#define MAX_ARRAYS 256
#define SUFFIX ".npy"

typedef struct entry {
    kn_zip_member member; /* its name lacks the suffix */
    kn_npy array;         /* without content until it is unpacked */
    kn_error fault;       /* why it cannot be read, which matters only if it is chosen */
} entry;

typedef struct archive {
    kn_zip zip;
    kn_context *context;
    size_t count;
    entry entries[MAX_ARRAYS];
} archive;

static kn_status unpack(const archive *self, entry *which, uint64_t most, kn_content *into,
                        kn_error *error) {
    KN_TRY(kn_zip_unpack(&self->zip, &which->member, most, into, error));
    KN_TRY(kn_npy_open(&which->array, into, 0, which->member.name, error));
    return kn_npy_check_length(&which->array, which->member.size, error);
}

static kn_status add_entry(archive *self, const kn_zip_member *member, kn_error *error) {
    size_t length = strlen(member->name), stem = length - strlen(SUFFIX);
    if (length <= strlen(SUFFIX) || strcmp(member->name + stem, SUFFIX) != 0)
        return KN_OK;
    if (self->count == MAX_ARRAYS)
        return KN_FAIL(error, KN_ERR_LIMIT, "%s: holds more than %d arrays", self->zip.file->name,
                       MAX_ARRAYS);
    entry *added = &self->entries[self->count++];
    added->member = *member;
    added->member.name[stem] = '\0';
    kn_content start = kn_content_empty(self->zip.file);
    kn_status status = unpack(self, added, 2 * KN_NPY_MAX_HEADER, &start, &added->fault);
    kn_content_clear(&start);
    added->array.content = NULL;
    if (status == KN_ERR_MEMORY || status == KN_ERR_SYSTEM) /* no fault of the array's */
        return kn_error_copy(error, &added->fault);
    return status == KN_STOPPED ? status : KN_OK;
}

static kn_status list(archive *self, kn_content *file, kn_error *error) {
    kn_zip_member member;
    kn_status status = kn_zip_open(&self->zip, file, error);
    while (status == KN_OK && (status = kn_zip_next(&self->zip, &member, error)) == KN_OK)
        status = add_entry(self, &member, error);
    if (status == KN_ENDED && !self->count)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: is a ZIP archive without NumPy arrays; unpack it, or save a "
                       "spreadsheet as CSV",
                       file->name);
    return status == KN_ENDED ? KN_OK : status;
}

/* The best of the entries that score above 0; NULL if there is none, or a tie. */
typedef struct best_match {
    entry *best;
    int score;
} best_match;

static void consider(best_match *best, entry *which, int score) {
    if (score >= best->score && score > 0)
        *best = (best_match){score > best->score ? which : NULL, score};
}

static int score_as_frames(const archive *self, const entry *which) {
    const kn_source_settings *settings = self->context->settings;
    const char *name = which->member.name;
    if (settings->array)
        return strcmp(name, settings->array) == 0;
    if (which->array.rank < 2 || kn_npy_is_list(&which->array))
        return 0;
    return 1 + (strcasestr(name, settings->training ? "train" : "test") != NULL) +
           2 * !kn_npy_may_be_labels(&which->array);
}

static int score_as_labels(const entry *which, const entry *frames) {
    static const char *const sets[] = {"train", "test", "val"};
    const char *name = which->member.name;
    if (which == frames || !kn_npy_may_be_labels(&which->array) ||
        (frames && which->array.shape[0] != frames->array.shape[0]))
        return 0;
    for (size_t i = 0; frames && i < KN_COUNT(sets); i++)
        if (strcasestr(name, sets[i]) && !strcasestr(frames->member.name, sets[i]))
            return 0;
    return 1 + (kn_names_label(name) || strcasestr(name, "label") || *name == 'y' || *name == 'Y');
}

static kn_status refuse_choice(const archive *self, const char *problem, kn_error *error) {
    char names[600] = "";
    for (const entry *each = self->entries; each < self->entries + self->count; each++) {
        if (each->fault.status != KN_OK)
            return kn_error_copy(error, &each->fault);
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%.64s (%.64s)", used ? ", " : "",
                 each->member.name, each->array.shape_text);
    }
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: %s; it holds %s", self->zip.file->name, problem,
                   names);
}

static best_match choose_frames(archive *self) {
    best_match best = {0};
    for (entry *each = self->entries; each < self->entries + self->count; each++)
        consider(&best, each, score_as_frames(self, each));
    return best;
}

static best_match choose_labels(archive *self, const entry *frames) {
    best_match best = {0};
    for (entry *each = self->entries; each < self->entries + self->count; each++)
        consider(&best, each, score_as_labels(each, frames));
    return best;
}

static kn_status append_labels(const archive *self, entry *which, kn_labels *labels,
                               kn_error *error) {
    kn_content content = kn_content_empty(self->zip.file);
    kn_status status = unpack(self, which, UINT64_MAX, &content, error);
    if (status == KN_OK)
        status = kn_npy_append_labels(&which->array, labels, error);
    kn_content_clear(&content);
    return status;
}

static kn_status store_chosen(archive *self, kn_store *store, kn_error *error) {
    KN_TRY(list(self, &store->file, error));
    entry *frames = choose_frames(self).best;
    if (!frames)
        return refuse_choice(self, "name the array of images with --array", error);
    KN_TRY(unpack(self, frames, UINT64_MAX, &store->unpacked, error));
    KN_TRY(kn_npy_store_frames(&frames->array, store, error));
    bool is_open = !store->labels.codes.size && store->base.frames == frames->array.shape[0];
    best_match labels = is_open ? choose_labels(self, frames) : (best_match){0};
    if (labels.score && !labels.best)
        kn_notify(self->context, KN_NOTICE_WARNING,
                  "%s: several arrays may be the labels, so none is taken; call one 'labels'",
                  store->base.name);
    kn_notify(self->context, KN_NOTICE_CHOICE, "%s: the frames are %s%s%s", store->base.name,
              frames->member.name, labels.best ? ", and the labels " : "",
              labels.best ? labels.best->member.name : "");
    return labels.best ? append_labels(self, labels.best, &store->labels, error) : KN_OK;
}

static kn_status load_chosen(archive *self, kn_labels *labels, kn_content *file, kn_error *error) {
    KN_TRY(list(self, file, error));
    entry *frames = choose_frames(self).best, *chosen = NULL;
    if (frames && !kn_npy_may_be_labels(&frames->array))
        chosen = choose_labels(self, frames).best;
    else
        chosen = choose_labels(self, NULL).best;
    return chosen ? append_labels(self, chosen, labels, error)
                  : refuse_choice(self, "no single array can be identified as the labels", error);
}

kn_status kn_npz_store(kn_store *store, kn_error *error) {
    archive *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, store->base.name);
    self->context = store->context;
    kn_status status = store_chosen(self, store, error);
    free(self);
    return status;
}

kn_status kn_npz_labels(kn_labels *labels, kn_content *file, kn_context *context, kn_error *error) {
    archive *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, file->name);
    self->context = context;
    kn_status status = load_chosen(self, labels, file, error);
    free(self);
    return status;
}
