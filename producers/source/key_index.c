/* A path's form is its names from last to first, each with a slash, then END and the extension:
 * "train\7\a.PNG" becomes "a/7/train/\1.png". Paths that end alike are then neighbours. */
#include "producers/source/key_index.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

#define END "\1"
#define FORM_SIZE (2 * PATH_MAX + 16)

/* Leaves out "." and empty names, and what is longer than any path. */
static char *put_names(char *at, const char *path, size_t size) {
    const char *start = size > PATH_MAX ? path + size - PATH_MAX : path;
    for (const char *end = path + size, *name; end > start; end = name - (name > start)) {
        for (name = end; name > start && name[-1] != '/' && name[-1] != '\\';)
            name--;
        size_t length = (size_t)(end - name);
        if (length && (length > 1 || *name != '.'))
            at = stpcpy(mempcpy(at, name, length), "/");
    }
    return at;
}

static void form_of_path(char *form, const char *path, const char *folder) {
    const char *extension = kn_picture_extension(path);
    char *at = put_names(form, path, extension ? (size_t)(extension - path) : strlen(path));
    if (folder && *path != '/')
        at = put_names(at, folder, strlen(folder));
    at = stpcpy(at, END);
    while (extension && *extension)
        *at++ = (char)tolower((unsigned char)*extension++);
    *at = '\0';
}

static void form_of_number(char *form, int64_t number) {
    snprintf(form, FORM_SIZE, "%" PRId64 "/" END, number);
}

static int compare_entries(const void *a, const void *b) {
    const kn_key_entry *first = a, *second = b;
    int order = strcmp(first->form, second->form);
    return order ? order : (first->row > second->row) - (first->row < second->row);
}

kn_status kn_key_index_open(kn_key_index *index, const kn_strings *keys, const char *owner,
                            kn_error *error) {
    *index = (kn_key_index){.keys = keys,
                            .has_numbers = !kn_id_survey_of(keys).has_text,
                            .folder = getcwd(NULL, 0),
                            .entries = calloc(keys->count + 1, sizeof *index->entries)};
    if (!index->entries)
        return KN_FAIL_MEMORY(error, owner);
    char form[FORM_SIZE];
    for (size_t row = 0; row < keys->count; row++) {
        if (index->has_numbers)
            form_of_number(form, kn_key_number(kn_strings_at(keys, row)));
        else
            form_of_path(form, kn_strings_at(keys, row), NULL);
        KN_TRY(kn_strings_append(&index->forms, form, owner, error));
    }
    for (size_t row = 0; row < keys->count; row++)
        index->entries[row] = (kn_key_entry){.form = kn_strings_at(&index->forms, row), .row = row};
    qsort(index->entries, keys->count, sizeof *index->entries, compare_entries);
    return KN_OK;
}

void kn_key_index_close(kn_key_index *index) {
    kn_strings_clear(&index->forms);
    free(index->entries);
    free(index->folder);
    *index = (kn_key_index){0};
}

/* The first entry whose form, from `offset` on, compares with `text` as `least` or higher. */
static kn_key_entry *bound(kn_key_match range, size_t offset, const char *text, size_t size,
                           int least) {
    while (range.first < range.end) {
        kn_key_entry *middle = range.first + (range.end - range.first) / 2;
        if (strncmp(middle->form + offset, text, size) < least)
            range.first = middle + 1;
        else
            range.end = middle;
    }
    return range.first;
}

/* Keeps the entries that have `text` at `offset`, if there are any. They all agree up to there. */
static bool narrow(kn_key_match *range, size_t offset, const char *text, size_t size) {
    kn_key_entry *first = bound(*range, offset, text, size, 0);
    kn_key_entry *end = bound(*range, offset, text, size, 1);
    if (first < end)
        *range = (kn_key_match){.first = first, .end = end};
    return first < end;
}

static kn_key_match find_form(const kn_key_index *index, const char *form) {
    kn_key_match range = {.first = index->entries, .end = index->entries + index->keys->count};
    const char *extension = strrchr(form, *END);
    size_t shared = 0, names = 0;
    for (size_t size; form + shared < extension; shared += size, names++) {
        size = strcspn(form + shared, "/") + 1;
        if (!narrow(&range, shared, form + shared, size))
            break;
    }
    if (!names)
        return (kn_key_match){0};
    bool is_whole_key = narrow(&range, shared, END, 1);
    size_t folders = (size_t)(strrchr(range.first->form, *END) - range.first->form);
    if (strncmp(range.first->form, range.end[-1].form, folders + 1) == 0)
        narrow(&range, folders, extension, strlen(extension) + 1);
    range.is_ambiguous = strcmp(range.first->form, range.end[-1].form) != 0;
    range.is_other_folder = names == 1 && !is_whole_key && form + shared < extension;
    return range;
}

kn_key_match kn_key_index_find(const kn_key_index *index, const char *name, bool is_path) {
    char form[FORM_SIZE];
    int64_t number = is_path ? -1 : kn_key_number(name);
    if (index->has_numbers)
        form_of_number(form, number < 0 ? kn_number_in_name(name) : number);
    else
        form_of_path(form, name, is_path ? index->folder : NULL);
    return find_form(index, form);
}
