/* A pipeline's settings: their defaults, names and limits. */
#include "pipeline/backend/settings.h"

#include <inttypes.h>

#include "base/sized.h"
#include "base/text.h"
#include "stages/network.h"
#include "stages/stored_frames.h"

const char *const kn_backend_names[] = {"auto", "scalar", "cpu", "cuda", NULL};
const char *const kn_schedule_names[] = {"auto",         "lockstep", "pipelined", "queue",
                                         "queue-follow", "graph",    NULL};
const char *const kn_kernel_names[] = {"auto", "portable", "avx2", "avx512", "hopper", NULL};
const char *const kn_output_names[] = {"auto", "cpu", "gpu", NULL};
static const char *const links[] = {"auto", "ring", NULL};

enum { USUAL_STORED_FRAMES = 512 };

static const kn_mode_traits reading = {KN_MODE_READING, .learns = false};
static const kn_mode_traits exact = {KN_MODE_EXACT, .learns = true, .waits_for_rewards = true};
static const kn_mode_traits live = {KN_MODE_LIVE, .learns = true, .usual_keep = 131072};

void kn_pipeline_defaults(kn_pipeline_settings *settings, size_t size) {
    kn_pipeline_settings defaults = {.backend = "auto",
                                     .schedule = "auto",
                                     .link = "auto",
                                     .kernels = "auto",
                                     .output = "auto",
                                     .lag = KN_MODEL_LAG,
                                     .reward_deadline_ms = 60000,
                                     .stored_frames = KN_BY_NETWORK_DEFAULT,
                                     .explore = KN_BY_NETWORK_DEFAULT};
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

static kn_status check_rewards(const kn_pipeline_settings *settings, kn_error *error) {
    if (settings->stored_frames != KN_BY_NETWORK_DEFAULT)
        KN_TRY(at_most("stored_frames", settings->stored_frames, KN_MAX_STORED_FRAMES, error));
    if (settings->explore != KN_BY_NETWORK_DEFAULT)
        KN_TRY(at_most("explore", settings->explore, 1, error));
    KN_TRY(at_most("in_order", settings->in_order, 1, error));
    KN_TRY(at_most("guard", settings->guard, KN_GUARD_OFF, error));
    KN_TRY(at_most("default_verdict", settings->default_verdict, KN_WRONG, error));
    if (settings->default_verdict != KN_NONE && !settings->reward_wait_ms)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a default reward needs a wait of 1 ms or more");
    if (!(settings->reward_noise >= 0 && settings->reward_noise <= 0.5))
        return KN_FAIL(error, KN_ERR_LIMIT, "the rewards' noise must be from 0 to 0.5");
    if (settings->guard == KN_GUARD_ACTS && settings->learn && !settings->live)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the guard acts only in live mode");
    return KN_OK;
}

kn_status kn_choices_fit(kn_choices *chosen, const kn_model *model, kn_error *error) {
    kn_pipeline_settings *settings = &chosen->settings;
    const kn_plan *plan = &model->plan;
    bool is_local = kn_rule_of(plan)->can_rehearse, is_edge = plan->planes == KN_PLANES_EDGE;
    uint32_t most =
        is_local && plan->clip <= KN_MOST_CLIP_TO_REPLAY ? kn_most_stored_frames(plan) : 0;
    uint32_t usual = model->stored.capacity ? model->stored.capacity
                     : is_edge              ? KN_MIN(USUAL_STORED_FRAMES, most)
                                            : 0;
    if (settings->lag == KN_MODEL_LAG)
        settings->lag = model->lag;
    if (settings->stored_frames == KN_BY_NETWORK_DEFAULT)
        settings->stored_frames = settings->live || settings->in_order ? usual : 0;
    if (settings->explore == KN_BY_NETWORK_DEFAULT)
        settings->explore = is_edge && is_local;
    if (!settings->learn)
        settings->stored_frames = settings->explore = settings->reward_wait_ms =
            settings->default_verdict = 0;
    if ((settings->stored_frames || settings->explore) && !is_local)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "stored frames and exploration need the local rule");
    if (settings->stored_frames && !most)
        return KN_FAIL(error, KN_ERR_LIMIT, "stored frames need a model whose clip is at most %d",
                       KN_MOST_CLIP_TO_REPLAY);
    return at_most("for this model, stored_frames", settings->stored_frames, most, error);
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
    KN_TRY(check_rewards(settings, error));
    choose_mode(chosen);
    return match_backend(chosen, error);
}

kn_status kn_pipeline_check(const kn_pipeline_settings *settings, kn_error *error) {
    kn_choices chosen;
    return kn_choices_take(settings, &chosen, error);
}
