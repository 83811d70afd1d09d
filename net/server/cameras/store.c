#include "net/server/cameras/store.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/replace.h"
#include "base/system.h"
#include "net/wire/json.h"

#define SUFFIX ".json"

static void write_files(const char *folder, json_t *files, kn_error *fault) {
    const char *name;
    json_t *text;
    json_object_foreach(files, name, text) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s" SUFFIX, folder, name);
        if (json_is_string(text))
            kn_replace_file(path, json_string_value(text), json_string_length(text), fault);
        else
            unlink(path);
    }
}

static void *write_changes(void *store) {
    kn_state_store *self = store;
    pthread_mutex_lock(&self->mutex);
    while (self->unwritten || !self->is_closing) {
        json_t *files = self->unwritten;
        kn_error fault = {0};
        if (!files) {
            pthread_cond_wait(&self->changed, &self->mutex);
            continue;
        }
        self->unwritten = NULL;
        pthread_mutex_unlock(&self->mutex);
        write_files(self->folder, files, &fault);
        json_decref(files);
        pthread_mutex_lock(&self->mutex);
        self->fault = fault;
    }
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

static void read_file(const char *folder, const char *file, kn_log *log, json_t *found) {
    char path[PATH_MAX], name[NAME_MAX + 1], text[PATH_MAX + 64];
    const char *suffix = strrchr(file, '.');
    if (!suffix || strcmp(suffix, SUFFIX) != 0)
        return;
    snprintf(path, sizeof path, "%s/%s", folder, file);
    snprintf(name, sizeof name, "%.*s", (int)(suffix - file), file);
    if (json_object_set_new(found, name, json_load_file(path, 0, NULL)) == 0)
        return;
    snprintf(text, sizeof text, "%s: is damaged or unreadable, and is ignored", path);
    kn_log_say(log, text);
}

static kn_status read_files(const char *folder, kn_log *log, json_t *found, kn_error *error) {
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot make the folder", folder);
    DIR *listing = opendir(folder);
    if (!listing)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot open the folder", folder);
    for (const struct dirent *entry; (entry = readdir(listing));)
        read_file(folder, entry->d_name, log, found);
    closedir(listing);
    return KN_OK;
}

kn_status kn_state_store_open(kn_state_store *self, const char *folder, kn_log *log, json_t **found,
                              kn_error *error) {
    if (!(*found = json_object()))
        return KN_FAIL_MEMORY(error, "a server");
    if (!folder)
        return KN_OK;
    KN_TRY(read_files(folder, log, *found, error));
    *self = (kn_state_store){folder, .mutex = PTHREAD_MUTEX_INITIALIZER};
    kn_condition_init(&self->changed);
    kn_status status = kn_thread_start(&self->thread, write_changes, self, error);
    if (status != KN_OK)
        self->folder = NULL;
    return status;
}

void kn_state_store_close(kn_state_store *self) {
    if (!self->folder)
        return;
    pthread_mutex_lock(&self->mutex);
    self->is_closing = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    pthread_join(self->thread, NULL);
}

void kn_state_store_put(kn_state_store *self, const char *name, const json_t *content) {
    if (!self->folder)
        return;
    char *text = content ? json_dumps(content, KN_JSON_FLAGS) : NULL;
    pthread_mutex_lock(&self->mutex);
    if (!self->unwritten)
        self->unwritten = json_object();
    if (json_object_set_new(self->unwritten, name, content ? json_string(text) : json_null()) != 0)
        (void)KN_FAIL_MEMORY(&self->fault, self->folder);
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    free(text);
}

void kn_state_store_check(kn_state_store *self, kn_log *log) {
    if (!self->folder)
        return;
    pthread_mutex_lock(&self->mutex);
    kn_error fault = self->fault;
    pthread_mutex_unlock(&self->mutex);
    if (fault.status != KN_OK)
        kn_log_trouble(log, KN_TROUBLE_STATE,
                       "the review queue and the stored values will not survive a restart",
                       fault.message);
}
