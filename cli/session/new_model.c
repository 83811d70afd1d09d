#include "cli/session/new_model.h"

#include <stdlib.h>
#include <string.h>

#include "cli/session/files.h"
#include "cli/session/stop.h"

outcome model_check_paths(const options *given) {
    if (given->from && file_exists(given->model) &&
        (is_bundled(given->from) || !same_file(given->from, given->model)))
        return MISUSE("--from would replace %s, which exists; leave --from out to continue "
                      "training it, or remove it first",
                      given->model);
    kn_error error;
    return check(kn_model_check_path(given->model, &error), &error);
}

static outcome apply_settings(const options *given, kn_network *network) {
    for (size_t i = 0; i < given->setting_names.count; i++) {
        const char *name = given->setting_names.items[i], *value = given->setting_values.items[i];
        kn_error error;
        TRY(check_usage(kn_network_set(network, name, value, &error), &error));
    }
    return DONE;
}

outcome network_from_options(const options *given, kn_network *network) {
    kn_network_defaults(network, sizeof *network,
                        given->net == NOT_GIVEN ? KN_NET_LOCAL : given->net);
    return apply_settings(given, network);
}

outcome network_check_agrees(const options *given, const kn_network *network, const char *path) {
    kn_network asked = *network;
    if (given->net != NOT_GIVEN) {
        kn_network preset;
        kn_network_defaults(&preset, sizeof preset, given->net);
        asked.cell_kind = preset.cell_kind;
        asked.rule = preset.rule;
        if (!asked.edges || !preset.edges)
            asked.edges = preset.edges;
    }
    TRY(apply_settings(given, &asked));
    const kn_setting *setting;
    for (size_t i = 0; (setting = kn_network_setting(i)); i++) {
        char has[64], wanted[64];
        kn_error error;
        TRY(check(kn_network_get(network, setting->name, has, sizeof has, &error), &error));
        TRY(check(kn_network_get(&asked, setting->name, wanted, sizeof wanted, &error), &error));
        if (strcmp(has, wanted) != 0)
            return MISUSE("%s was created with %s %s, which cannot change to %s; leave the option "
                          "out, or name a new model",
                          path, setting->name, has, wanted);
    }
    return DONE;
}

static bool is_set(const options *given, const char *name) {
    for (size_t i = 0; i < given->setting_names.count; i++)
        if (strcmp(given->setting_names.items[i], name) == 0)
            return true;
    return false;
}

static outcome fit_to_input(const options *given, const input *in, kn_network *network) {
    if (!is_set(given, "width"))
        network->width = in->info.width;
    if (!is_set(given, "height"))
        network->height = in->info.height;
    TRY(input_check_size(in, network, "the network asked for"));
    kn_error error;
    return check_usage(kn_network_check(network, &error), &error);
}

static outcome condition(const kn_network *network, const input *in, const class_list *classes,
                         kn_model **model) {
    uint8_t *frames = calloc(network->sample, (size_t)network->width * network->height);
    if (!frames)
        return FAIL_MEMORY();
    size_t count = 0;
    kn_error error;
    kn_status status = kn_source_sample(in->source, frames, network->sample, &count, &error);
    if (status == KN_OK && network->cell_kind == KN_NET_LOCAL &&
        kn_frames_look_like_table(frames, count, network->width, network->height))
        say("warning: these frames look like a table of features, not pictures: neighbouring "
            "pixels are unrelated, so the network will learn little");
    if (status == KN_OK)
        status = kn_model_create(network, frames, count, classes->count ? classes->names : NULL,
                                 classes->count, model, &error);
    free(frames);
    return stop_check(status, &error);
}

static outcome open_sample(input *sample, const options *given, const kn_network *network) {
    kn_source_settings settings;
    kn_source_defaults(&settings, sizeof settings);
    settings.training = 1;
    settings.workers = given->workers;
    settings.normalise = given->source.normalise;
    settings.ink = given->source.ink;
    settings.transpose = given->source.transpose;
    settings.value_low = given->source.value_low;
    settings.value_high = given->source.value_high;
    TRY(input_plan_one(sample, given->condition));
    TRY(input_open(sample, settings, network));
    return input_check_size(sample, network, "the new model");
}

outcome new_model(const options *given, kn_network network, const input *in,
                  const class_list *classes, kn_model **model) {
    TRY(fit_to_input(given, in, &network));
    if (!given->condition)
        return condition(&network, in, classes, model);
    input sample = {0};
    outcome result = open_sample(&sample, given, &network);
    if (result == DONE)
        result = condition(&network, &sample, classes, model);
    input_close(&sample);
    return result;
}
