/* Fields from the command line or from a file, and what that file says of a server. */
#include <stdlib.h>
#include <string.h>

#include "cli/options/options.h"
#include "cli/session/files.h"
#include "cli/site/config.h"
#include "kenyon/bundled.h"

/* Cameras run for months, and only their settled readings are corrected. */
enum { SITE_KEEP = 8192 };

/* The field then points into `text`. */
static outcome parse_field(char *text, const char *word, kn_field *field) {
    double numbers[8];
    size_t count = 0;
    char *at = strchr(text, '=');
    field->name = text;
    if (at)
        *at = '\0';
    for (char *end; at && count < 8 && (!count || *at == ','); at = end > at + 1 ? end : NULL)
        numbers[count++] = strtod(at + 1, &end);
    if (!at || (*at && *at != ':'))
        return MISUSE("--field takes NAME=X,Y,W,H or NAME= and four corners X,Y, and optionally "
                      ":PATTERN, as in 'weight=40,20,300,90:~*', not '%s'",
                      word);
    field->pattern = *at ? at + 1 : field->pattern;
    kn_error error;
    if (kn_field_place(field, numbers, count, &error) != KN_OK ||
        kn_field_check(field, &error) != KN_OK)
        return MISUSE("--field %s: %s", word, error.message);
    return DONE;
}

static outcome open_fields(options *given, kn_field *list, char **texts) {
    const picture_options *pictures = &given->pictures;
    for (size_t i = 0; i < pictures->fields.count; i++) {
        if (!(texts[i] = strdup(pictures->fields.items[i])))
            return FAIL_MEMORY();
        kn_field_defaults(&list[i], sizeof *list);
        list[i].pattern = given->source.pattern;
        list[i].settling = &pictures->settling;
        TRY(parse_field(texts[i], pictures->fields.items[i], &list[i]));
    }
    kn_error error;
    return check_blame(fields_open(list, pictures->fields.count, pictures->reference,
                                   &given->source.fields, &error),
                       &error);
}

static outcome take_listed_fields(options *given) {
    size_t count = given->pictures.fields.count;
    kn_field *list = calloc(count, sizeof *list);
    char **texts = (char **)calloc(count, sizeof *texts);
    outcome result = list && texts ? open_fields(given, list, texts) : FAIL_MEMORY();
    for (size_t i = 0; texts && i < count; i++)
        free(texts[i]);
    free((void *)texts);
    free(list);
    return result;
}

static outcome take_files_fields(options *given) {
    const site_config *site = given->site;
    const char *name = given->pictures.camera;
    const camera_config *chosen = name                      ? config_camera(site, name)
                                  : site->form.field_count  ? &site->form
                                  : site->camera_count == 1 ? site->cameras
                                                            : NULL;
    if (given->pictures.fields.count || given->pictures.reference)
        return MISUSE(
            "--config gives the fields, so it cannot be combined with --field or --reference");
    if (name && !chosen)
        return MISUSE("%s has no camera '%s'", given->config, name);
    if (!chosen && site->camera_count)
        return MISUSE("%s has several cameras: choose one with --camera", given->config);
    if (!chosen || !chosen->field_count)
        return MISUSE("%s has no fields to read", given->config);
    given->source.fields = chosen->camera.fields;
    return DONE;
}

/* The command line has the last word. */
static outcome take_files_server(options *given) {
    const site_config *site = given->site;
    kn_server_settings *server = &given->serve.server;
    if (given->serve.exact || given->pipeline.lag != KN_MODEL_LAG)
        return MISUSE("cameras do not wait for rewards, so --config cannot be used in exact mode");
    kn_error error;
    TRY(check_usage(config_check_site(site, &error), &error));
    given->model = given->model ? given->model : site->model;
    if (!given->from && !given->serve.read_only && !file_exists(given->model))
        given->from = KN_BUNDLED;
    if (given->model == site->default_model && given->serve.read_only && !file_exists(given->model))
        given->model = NULL;
    server->listen = server->listen ? server->listen : site->listen;
    server->publish = server->publish ? server->publish : site->publish;
    server->review = site->review;
    if (given->view.port == NOT_GIVEN)
        given->view.port = site->port;
    if (!given->pipeline.keep && !given->serve.read_only)
        given->pipeline.keep = SITE_KEEP;
    return DONE;
}

outcome field_options_settle(options *given, unsigned groups) {
    const picture_options *pictures = &given->pictures;
    if (given->config) {
        kn_error error;
        kn_field defaults = {.pattern = given->source.pattern, .settling = &pictures->settling};
        TRY(check_blame(config_load(given->config, NULL, &defaults, &given->site, &error), &error));
        return groups & GROUP_SITE ? take_files_server(given) : take_files_fields(given);
    }
    if (pictures->camera || (groups & GROUP_SITE && given->view.port != NOT_GIVEN))
        return MISUSE("--%s needs --config", pictures->camera ? "camera" : "port");
    if (pictures->reference && !pictures->fields.count)
        return MISUSE("--reference needs --field");
    return pictures->fields.count ? take_listed_fields(given) : DONE;
}
