#include "cli/site/config_edit.h"

#include <jansson.h>
#include <unistd.h>

#include "base/replace.h"
#include "cli/site/topics.h"
#include "cli/site/yaml_edit.h"

typedef struct edit {
    const char *path, *camera;
    json_t *request;
    char *text;
    char picture_path[PATH_MAX]; /* of a reference that has been written, or "" */
} edit;

static kn_status set_text(edit *self, const char *const *keys, const char *text, kn_error *error) {
    char *quoted = text ? yaml_quoted(text) : NULL;
    kn_status status = text && !quoted ? KN_FAIL_MEMORY(error, self->path)
                                       : yaml_set(self->path, &self->text, keys, quoted, error);
    free(quoted);
    return status;
}

/* The file's own checks say what is wrong with a box or a pattern. */
static kn_status edit_field(edit *self, const char *name, kn_error *error) {
    const json_t *box = json_object_get(self->request, "box");
    const char *pattern = json_string_value(json_object_get(self->request, "pattern"));
    const char *keys[] = {"cameras", self->camera, "fields", name, NULL, NULL};
    if (json_is_true(json_object_get(self->request, "remove")))
        return yaml_set(self->path, &self->text, keys, NULL, error);
    char *numbers = json_dumps(box, JSON_REAL_PRECISION(7));
    keys[4] = "box";
    kn_status status = numbers ? yaml_set(self->path, &self->text, keys, numbers, error) : KN_OK;
    free(numbers);
    keys[4] = "pattern";
    KN_TRY(status);
    return pattern ? set_text(self, keys, *pattern ? pattern : NULL, error) : KN_OK;
}

/* Beside the site's file, and over no other. */
static kn_status add_reference(edit *self, const char *bytes, size_t size, kn_error *error) {
    const char *slash = strrchr(self->path, '/');
    int folder = slash ? (int)(slash + 1 - self->path) : 0;
    char path[PATH_MAX];
    for (int number = 1; number == 1 || access(path, F_OK) == 0; number++)
        snprintf(path, sizeof path, "%.*s%.100s-reference-%d.jpg", folder, self->path,
                 as_identifier(self->camera).text, number);
    KN_TRY(kn_replace_file(path, bytes, size, error));
    memcpy(self->picture_path, path, sizeof path);
    return set_text(self, (const char *[]){"cameras", self->camera, "reference", NULL},
                    path + folder, error);
}

static kn_status read_file(edit *self, kn_error *error) {
    site_config *config;
    KN_TRY(config_load(self->path, NULL, NULL, &config, error));
    bool is_there = config_camera(config, self->camera);
    bool is_utf8 = strlen(config->file.text) == config->file.size;
    self->text = strdup(config->file.text);
    config_free(config);
    if (!is_there)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "%s has no camera '%.64s'", self->path,
                       self->camera);
    if (!is_utf8)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: can be changed only if it is in UTF-8",
                       self->path);
    return self->text ? KN_OK : KN_FAIL_MEMORY(error, self->path);
}

static kn_status apply(edit *self, const char *picture, size_t size, kn_error *error) {
    const char *field = json_string_value(json_object_get(self->request, "field"));
    site_config *config;
    if (!self->camera || !field == !size)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "an edit must name a camera, and give either a field or a picture");
    KN_TRY(read_file(self, error));
    KN_TRY(field ? edit_field(self, field, error) : add_reference(self, picture, size, error));
    KN_TRY(config_load(self->path, self->text, NULL, &config, error));
    config_free(config);
    return kn_replace_file(self->path, self->text, strlen(self->text), error);
}

kn_status config_edit(const char *path, const char *body, size_t size, kn_error *error) {
    json_error_t parsed;
    edit self = {path, .request = json_loadb(body, size, JSON_DISABLE_EOF_CHECK, &parsed)};
    size_t used = self.request ? (size_t)parsed.position : size;
    self.camera = json_string_value(json_object_get(self.request, "camera"));
    kn_status status = apply(&self, body + used, size - used, error);
    if (status != KN_OK && *self.picture_path)
        unlink(self.picture_path);
    json_decref(self.request);
    free(self.text);
    return status;
}
