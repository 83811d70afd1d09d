/* The pictures in a folder and all below it. */
#include "producers/pictures/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/pictures/feed.h"

#define MAX_FILES 10000000
#define MAX_DEPTH 32

typedef struct folder {
    kn_feed feed;
    kn_folder listed;
    size_t next;
    struct stat label_file; /* often kept among the pictures; zeroed if there is none */
    char name[];
} folder;

/* The folders that lead to one, for finding a link that leads back. */
typedef struct trail {
    const struct trail *above;
    struct stat facts;
    int depth;
} trail;

static kn_status add_picture(folder *self, const char *path, kn_page page, kn_error *error) {
    kn_folder *listed = &self->listed;
    if (listed->count == MAX_FILES)
        return KN_FAIL(error, KN_ERR_LIMIT, "%s: holds more than %d files", self->name, MAX_FILES);
    if (listed->count == listed->capacity) {
        size_t capacity = 2 * listed->capacity + 64;
        kn_folder_file *files = realloc(listed->files, capacity * sizeof *files);
        if (!files)
            return KN_FAIL_MEMORY(error, self->name);
        listed->files = files;
        listed->capacity = capacity;
    }
    char *copy = strdup(path);
    if (!copy)
        return KN_FAIL_MEMORY(error, self->name);
    const char *rest = copy + strlen(self->name);
    listed->files[listed->count++] =
        (kn_folder_file){copy, rest + (*rest == '/'), KN_NO_LABEL, page};
    return KN_OK;
}

/* Opening every file would slow a large folder down, so only a name is taken to promise pages. Any
 * fault is met again when the file is decoded. */
static kn_status add_file(folder *self, const char *path, kn_error *error) {
    const char *suffix = strrchr(path, '.');
    kn_pages pages = {0};
    bool has_pages = suffix && strncasecmp(suffix, ".tif", 4) == 0 &&
                     kn_file_list_pages(path, &self->feed.context->stop, &pages, NULL) == KN_OK &&
                     pages.count > 1;
    kn_status status = has_pages ? KN_OK : add_picture(self, path, (kn_page){0}, error);
    for (uint32_t i = 0; has_pages && i < pages.count && status == KN_OK; i++)
        status = add_picture(self, path, (kn_page){i + 1, pages.places[i]}, error);
    free(pages.places);
    return status;
}

static bool is_same_file(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static kn_status check_way(const trail *here, const char *path, kn_error *error) {
    if (!S_ISDIR(here->facts.st_mode))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is neither a file nor a folder", path);
    for (const trail *above = here->above; above; above = above->above)
        if (is_same_file(&above->facts, &here->facts))
            return KN_FAIL(error, KN_ERR_FORMAT,
                           "%s: is a link to a folder above it, which makes a loop", path);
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
    kn_status status = visit(self, path, here, error);
    free(path);
    if (status != KN_ERR_FORMAT && status != KN_ERR_SYSTEM)
        return status;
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
        return is_same_file(&here.facts, &self->label_file) ? KN_OK : add_file(self, path, error);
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

static kn_status next_picture(kn_feed *feed, kn_feed_item *item, kn_error *error) {
    (void)error;
    folder *self = (folder *)feed;
    if (self->next == self->listed.count)
        return KN_ENDED;
    item->path = self->listed.files[self->next].path;
    item->page = self->listed.files[self->next].page;
    item->label = self->listed.files[self->next].label;
    item->number = self->next++;
    return KN_OK;
}

static const char *picture_name(const kn_reader *reader, uint64_t picture) {
    const folder *self = (const folder *)reader;
    return picture < self->listed.count ? self->listed.files[picture].path : self->name;
}

static uint64_t picture_page(const kn_reader *reader, uint64_t picture) {
    const kn_folder *listed = &((const folder *)reader)->listed;
    return picture < listed->count ? KN_MAX(listed->files[picture].page.number, 1) : 1;
}

static void close_folder(kn_reader *reader) {
    folder *self = (folder *)reader;
    for (size_t i = 0; i < self->listed.count; i++)
        free(self->listed.files[i].path);
    for (uint32_t i = 0; i < self->listed.label_count; i++)
        free(self->listed.labels[i]);
    free(self->listed.files);
    free(self);
}

static kn_status list(folder *self, kn_error *error) {
    const char *label_path = self->feed.context->label_path;
    if (label_path && stat(label_path, &self->label_file) != 0)
        self->label_file = (struct stat){0};
    kn_error fault;
    kn_status status = visit(self, self->name, NULL, &fault);
    if (status != KN_OK)
        return status == KN_STOPPED ? status : kn_error_copy(error, &fault);
    return kn_folder_classify(&self->listed, error);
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
    self->listed = (kn_folder){.name = self->name, .context = context};
    kn_status status = list(self, error);
    if (status != KN_OK) {
        close_folder(base);
        return status;
    }
    base->picture_name = picture_name;
    base->picture_page = picture_page;
    base->named_pictures = self->listed.count;
    base->own_names = (const char *const *)self->listed.labels;
    base->own_labels = self->listed.has_unfit_label ? 0 : self->listed.label_count;
    base->is_sorted = base->own_labels > 0;
    base->is_at_hand = true;
    *reader = base;
    return KN_OK;
}
