/* The file of --config, its MQTT topics, and then an edit of it from the page. An edit that is
 * accepted must have done what it asked, and must have kept every camera and every other field.
 * The input may instead be the value of --field. No camera and no path that the file names is
 * opened. */
#include <math.h>
#include <unistd.h>

#include "base/replace.h"
#include "cli/session/files.h"
#include "cli/site/config_edit.h"
#include "cli/site/topics.h"
#include "tests/fuzz/support/fuzz.h"

enum { AS_OPTION = 1 };

static held_file site_file;

void say(const char *format, ...) {
    (void)format;
}

bool file_exists(const char *path) {
    (void)path;
    return false;
}

kn_status kn_picture_read(kn_picture *picture, const char *path, kn_error *error) {
    (void)path;
    return kn_picture_convert(picture, tiny_frames(), 48, 40, 0, KN_PIXELS_GREY, error);
}

kn_status kn_replace_file(const char *path, const void *bytes, size_t size, kn_error *error) {
    (void)error;
    if (strcmp(path, site_file.path) == 0)
        REQUIRE(ftruncate(site_file.descriptor, 0) == 0 &&
                pwrite(site_file.descriptor, bytes, size, 0) == (long)size);
    return KN_OK;
}

static void check_topics(const site_config *config) {
    json_t *topics = topics_of_site(config), *payload;
    const char *topic;
    REQUIRE(topics);
    json_object_foreach(topics, topic, payload) {
        REQUIRE(!strpbrk(topic, "+#"));
    }
    json_decref(topics);
}

static const kn_field *field_named(const camera_config *camera, const char *name) {
    for (size_t i = 0; name && i < camera->field_count; i++)
        if (strcmp(kn_fields_at(camera->camera.fields, i)->name, name) == 0)
            return kn_fields_at(camera->camera.fields, i);
    return NULL;
}

static void check_kept(const camera_config *before, const camera_config *after,
                       const char *edited) {
    REQUIRE(after);
    for (size_t i = 0; i < before->field_count; i++) {
        const kn_field *field = kn_fields_at(before->camera.fields, i);
        REQUIRE(field == field_named(before, edited) || field_named(after, field->name));
    }
}

static void check_edit(const site_config *before, const json_t *request) {
    const char *camera = json_string_value(json_object_get(request, "camera")),
               *name = json_string_value(json_object_get(request, "field")),
               *pattern = json_string_value(json_object_get(request, "pattern"));
    const json_t *left = json_array_get(json_object_get(request, "box"), 0);
    site_config *after;
    REQUIRE(config_load(site_file.path, NULL, NULL, &after, NULL) == KN_OK);
    REQUIRE(after->camera_count == before->camera_count);
    for (const camera_config *each = before->cameras; each < before->cameras + before->camera_count;
         each++)
        check_kept(each, config_camera(after, each->camera.name), name);
    const kn_field *field = field_named(config_camera(after, camera), name);
    if (!name) {
        REQUIRE(config_camera(after, camera)->reference);
    } else if (json_is_true(json_object_get(request, "remove"))) {
        REQUIRE(!field);
    } else {
        REQUIRE(!json_is_number(left) ||
                (field && fabs(field->corners[0].x - json_number_value(left)) < 0.1));
        REQUIRE(!pattern || !*pattern ||
                (field && field->pattern && strcmp(field->pattern, pattern) == 0));
    }
    config_free(after);
}

static void try_edit(const site_config *before, kn_view body) {
    kn_error error = {0};
    const char *text = (const char *)body.data;
    if (!is_accepted(config_edit(site_file.path, text, body.size, &error), &error))
        return;
    json_t *request = json_loadb(text, body.size, JSON_DISABLE_EOF_CHECK, NULL);
    check_edit(before, request);
    json_decref(request);
}

static void try_option(kn_view input) {
    char *text = strndup((const char *)input.data, input.size);
    options given = {.pictures.fields = {(const char *[]){text}, 1}};
    kn_settling_defaults(&given.pictures.settling, sizeof given.pictures.settling);
    REQUIRE((field_options_settle(&given, 0) == DONE) == (given.source.fields != NULL));
    kn_fields_close(given.source.fields);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    if (take_options(&input) & AS_OPTION) {
        try_option(input);
        return 0;
    }
    site_file = hold_file(take_until(&input, MESSAGE_END));
    site_config *config;
    kn_error error = {0};
    if (is_accepted(config_load(site_file.path, NULL, NULL, &config, &error), &error)) {
        check_topics(config);
        try_edit(config, input);
        config_free(config);
    }
    close(site_file.descriptor);
    return 0;
}
