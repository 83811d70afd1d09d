/* The pictures in a folder and all below it. A subfolder's name is the label of all that it holds.
 */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "producers/pictures/feed.h"
#include "producers/pictures/splitter.h"
#include "producers/source/labels.h"

#define MAX_FILES 10000000
#define MAX_DEPTH 32

typedef struct entry {
    char *path;
    int32_t label;
} entry;

typedef struct folder {
    kn_feed feed;
    entry *entries;
    size_t count, capacity, next;
    char *labels[KN_MAX_CLASSES];
    uint32_t label_count;
    bool has_unfit_label;
    char name[];
} folder;

/* The folders that lead to one, for finding a link that leads back. */
typedef struct trail {
    const struct trail *above;
    struct stat facts;
    int depth;
} trail;

static kn_status add_file(folder *self, const char *path, kn_error *error) {
    if (self->count == MAX_FILES)
        return KN_FAIL(error, KN_ERR_LIMIT, "%s: holds more than %d files", self->name, MAX_FILES);
    if (self->count == self->capacity) {
        size_t capacity = 2 * self->capacity + 64;
        entry *entries = realloc(self->entries, capacity * sizeof *entries);
        if (!entries)
            return KN_FAIL_MEMORY(error, self->name);
        self->entries = entries;
        self->capacity = capacity;
    }
    self->entries[self->count] = (entry){strdup(path), KN_NO_LABEL};
    return self->entries[self->count++].path ? KN_OK : KN_FAIL_MEMORY(error, self->name);
}

static bool has_picture_from(const folder *self, size_t first) {
    bool found = false;
    for (size_t i = first; !found && i < self->count; i++) {
        kn_input *input = NULL;
        if (kn_input_open(self->entries[i].path, &self->feed.context->stop, &input, NULL) == KN_OK)
            found = kn_picture_kind(input->head, input->head_size);
        kn_input_close(input);
    }
    return found;
}

static kn_status label_from(folder *self, size_t first, const char *name, kn_error *error) {
    if (self->has_unfit_label || !has_picture_from(self, first))
        return KN_OK;
    bool is_valid;
    KN_TRY(kn_check_label_name(name, &is_valid, error));
    self->has_unfit_label = self->label_count == KN_MAX_CLASSES || !is_valid;
    if (self->has_unfit_label) {
        kn_notify(self->feed.context, KN_NOTICE_WARNING,
                  "%s: has no labels, because of the subfolder '%s': there may be %d labels, each "
                  "up to %d bytes of UTF-8 text",
                  self->name, name, KN_MAX_CLASSES, KN_MAX_NAME);
        return KN_OK;
    }
    for (size_t i = first; i < self->count; i++)
        self->entries[i].label = (int32_t)self->label_count;
    self->labels[self->label_count] = strdup(name);
    return self->labels[self->label_count++] ? KN_OK : KN_FAIL_MEMORY(error, self->name);
}

static kn_status check_way(const trail *here, const char *path, kn_error *error) {
    if (!S_ISDIR(here->facts.st_mode))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is neither a file nor a folder", path);
    for (const trail *above = here->above; above; above = above->above)
        if (above->facts.st_dev == here->facts.st_dev && above->facts.st_ino == here->facts.st_ino)
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: leads back to a folder above it", path);
    if (here->depth > MAX_DEPTH)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: lies more than %d folders deep", path, MAX_DEPTH);
    return KN_OK;
}

static kn_status visit(folder *self, const char *path, const trail *above, kn_error *error);

static kn_status visit_child(folder *self, const char *parent, const char *name, const trail *here,
                             kn_error *error) {
    char *path;
    if (asprintf(&path, "%s%s%s", parent, parent[strlen(parent) - 1] == '/' ? "" : "/", name) < 0)
        return KN_FAIL_MEMORY(error, self->name);
    size_t first = self->count;
    kn_status status = visit(self, path, here, error);
    bool is_subfolder = self->count > first && status == KN_OK && !here->above &&
                        strcmp(self->entries[first].path, path) != 0;
    free(path);
    if (status != KN_ERR_FORMAT && status != KN_ERR_SYSTEM)
        return is_subfolder ? label_from(self, first, name, error) : status;
    kn_notify(self->feed.context, KN_NOTICE_SKIPPED, "%s", error->message);
    return KN_OK;
}

/* What file managers leave behind is not the user's. */
static int is_shown(const struct dirent *child) {
    const char *name = child->d_name;
    return name[0] != '.' && strcmp(name, "__MACOSX") != 0 && strcmp(name, "Thumbs.db") != 0 &&
           strcmp(name, "desktop.ini") != 0;
}

static kn_status visit(folder *self, const char *path, const trail *above, kn_error *error) {
    trail here = {.above = above, .depth = above ? above->depth + 1 : 0};
    if (atomic_load(&self->feed.context->stop.asked))
        return KN_STOPPED;
    if (stat(path, &here.facts) != 0)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot open", path);
    if (S_ISREG(here.facts.st_mode))
        return add_file(self, path, error);
    KN_TRY(check_way(&here, path, error));
    struct dirent **children;
    int count = scandir(path, &children, is_shown, versionsort);
    if (count < 0)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot open", path);
    kn_status status = KN_OK;
    for (int i = 0; i < count; i++) {
        if (status == KN_OK)
            status = visit_child(self, path, children[i]->d_name, &here, error);
        free(children[i]);
    }
    free((void *)children);
    return status;
}

static kn_status next_picture(kn_feed *feed, kn_error *error) {
    folder *self = (folder *)feed;
    kn_context *context = feed->context;
    while (self->next < self->count) {
        const entry *file = &self->entries[self->next];
        feed->origin.picture = self->next++;
        feed->origin.label = file->label;
        kn_error fault;
        kn_status status = kn_picture_load(&context->picture, file->path, &context->stop, &fault);
        if (status == KN_OK || status == KN_STOPPED)
            return status;
        if (status == KN_ERR_MEMORY)
            return kn_error_copy(error, &fault);
        kn_notify(context, KN_NOTICE_SKIPPED, "%s", fault.message);
    }
    return KN_ENDED;
}

static const char *picture_name(const kn_reader *reader, uint64_t picture) {
    const folder *self = (const folder *)reader;
    return picture < self->count ? self->entries[picture].path : self->name;
}

static void close_folder(kn_reader *reader) {
    folder *self = (folder *)reader;
    for (size_t i = 0; i < self->count; i++)
        free(self->entries[i].path);
    for (uint32_t i = 0; i < self->label_count; i++)
        free(self->labels[i]);
    free(self->entries);
    free(self);
}

static kn_status list(folder *self, kn_error *error) {
    kn_error fault;
    kn_status status = visit(self, self->name, NULL, &fault);
    if (status != KN_OK)
        return status == KN_STOPPED ? status : kn_error_copy(error, &fault);
    if (has_picture_from(self, 0))
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: is a directory without PNG, JPEG, BMP or PNM pictures; name other files "
                   "one by one",
                   self->name);
}

kn_status kn_folder_reader_open(const char *path, kn_context *context, kn_reader **reader,
                                kn_error *error) {
    folder *self = calloc(1, sizeof *self + strlen(path) + 1);
    if (!self)
        return KN_FAIL_MEMORY(error, "a reader");
    memcpy(self->name, path, strlen(path) + 1);
    kn_reader *base = &self->feed.base;
    kn_feed_init(&self->feed, context, self->name, "a folder of pictures", next_picture,
                 close_folder);
    kn_status status = list(self, error);
    if (status != KN_OK) {
        close_folder(base);
        return status;
    }
    base->picture_name = picture_name;
    base->own_names = (const char *const *)self->labels;
    base->own_labels = self->has_unfit_label ? 0 : self->label_count;
    base->is_sorted = base->own_labels > 0;
    base->is_at_hand = true;
    *reader = base;
    return KN_OK;
}
