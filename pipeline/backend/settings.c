/* A pipeline's settings: their defaults, names and limits. */
#include "pipeline/backend/settings.h"

#include <inttypes.h>

#include "base/sized.h"
#include "base/text.h"

const char *const kn_backend_names[] = {"auto", "scalar", "cpu", "cuda", NULL};
const char *const kn_schedule_names[] = {"auto",         "lockstep", "pipelined", "queue",
                                         "queue-follow", "graph",    NULL};
const char *const kn_kernel_names[] = {"auto", "portable", "avx2", "avx512", "hopper", NULL};
const char *const kn_output_names[] = {"auto", "cpu", "gpu", NULL};
static const char *const links[] = {"auto", "ring", NULL};

static const kn_mode_traits reading = {KN_MODE_READING, .learns = false};
static const kn_mode_traits exact = {KN_MODE_EXACT, .learns = true, .waits_for_rewards = true};
static const kn_mode_traits live = {KN_MODE_LIVE, .learns = true, .lesson_slots = KN_LESSON_SLOTS,
                                    .usual_keep = 131072};

void kn_pipeline_defaults(kn_pipeline_settings *settings, size_t size) {
    kn_pipeline_settings defaults = {.backend = "auto",
                                     .schedule = "auto",
                                     .link = "auto",
                                     .kernels = "auto",
                                     .output = "auto",
                                     .lag = KN_MODEL_LAG,
                                     .reward_deadline_ms = 60000};
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

static kn_status choose(const char *setting, const char *name, const char *const *names,
                        uint32_t *index, kn_error *error) {
    for (*index = 0; names[*index]; ++*index)
        if (!name || strcmp(name, names[*index]) == 0)
            return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT, "%s must be %s, not '%s'", setting,
                   kn_list_choices(names).text, name);
}

static kn_status at_most(const char *setting, uint64_t value, uint32_t most, kn_error *error) {
    if (value > most)
        return KN_FAIL(error, KN_ERR_LIMIT, "%s must be at most %u, not %" PRIu64, setting, most,
                       value);
    return KN_OK;
}

/* A choice that only one back end has names that back end. */
static kn_status require_backend(kn_choices *chosen, uint32_t owner, const char *name,
                                 const char *what, kn_error *error) {
    if (chosen->backend != KN_AUTO && chosen->backend != owner)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the %s back end has no %s %s",
                       kn_backend_names[chosen->backend], name, what);
    chosen->backend = owner;
    return KN_OK;
}

static kn_status match_backend(kn_choices *chosen, kn_error *error) {
    if (chosen->kernels > KN_PORTABLE ||
        (chosen->kernels == KN_PORTABLE && chosen->backend == KN_SCALAR))
        KN_TRY(require_backend(chosen, chosen->kernels == KN_HOPPER ? KN_CUDA : KN_CPU,
                               kn_kernel_names[chosen->kernels], "kernels", error));
    if (chosen->schedule == 1 + KN_GRAPH)
        KN_TRY(require_backend(chosen, KN_CUDA, "graph", "schedule", error));
    if (chosen->settings.device)
        KN_TRY(require_backend(chosen, KN_CUDA, "GPU", "device", error));
    if (chosen->output == KN_OUTPUT_ON_GPU)
        KN_TRY(require_backend(chosen, KN_CUDA, "gpu", "output stage", error));
    return KN_OK;
}

static void choose_mode(kn_choices *chosen) {
    kn_pipeline_settings *settings = &chosen->settings;
    settings->live &= settings->learn;
    chosen->mode = settings->live ? &live : settings->learn ? &exact : &reading;
    if (!settings->keep || !chosen->mode->usual_keep)
        settings->keep = chosen->mode->usual_keep;
}

kn_status kn_choices_take(const kn_pipeline_settings *asked, kn_choices *chosen, kn_error *error) {
    kn_pipeline_settings *settings = &chosen->settings;
    kn_pipeline_defaults(settings, sizeof *settings);
    KN_TRY(kn_settings_take(settings, sizeof *settings, asked, error));
    KN_TRY(choose("backend", settings->backend, kn_backend_names, &chosen->backend, error));
    KN_TRY(choose("schedule", settings->schedule, kn_schedule_names, &chosen->schedule, error));
    KN_TRY(choose("link", settings->link, links, &chosen->link, error));
    KN_TRY(choose("kernels", settings->kernels, kn_kernel_names, &chosen->kernels, error));
    KN_TRY(choose("output", settings->output, kn_output_names, &chosen->output, error));
    KN_TRY(at_most("trace", settings->trace, KN_MAX_TRACE, error));
    KN_TRY(at_most("learn", settings->learn, 1, error));
    KN_TRY(at_most("live", settings->live, 1, error));
    KN_TRY(at_most("no_early", settings->no_early, 1, error));
    KN_TRY(at_most("keep", settings->keep, KN_MAX_KEEP, error));
    KN_TRY(at_most("batch", settings->batch, KN_MAX_BATCH, error));
    KN_TRY(at_most("depth", settings->depth, KN_MAX_DEPTH, error));
    KN_TRY(at_most("threads", settings->threads, KN_MAX_THREADS, error));
    if (settings->device)
        KN_TRY(at_most("device", settings->device - KN_CARD(0), KN_MAX_CARDS - 1, error));
    if (settings->lag != KN_MODEL_LAG)
        KN_TRY(at_most("lag", settings->lag, KN_MAX_LAG, error));
    choose_mode(chosen);
    return match_backend(chosen, error);
}

kn_status kn_pipeline_check(const kn_pipeline_settings *settings, kn_error *error) {
    kn_choices chosen;
    return kn_choices_take(settings, &chosen, error);
}
