#include "kenyon/scores.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/system.h"
#include "pipeline/backend/settings.h"
#include "queue/workers.h"
#include "stages/answering.h"
#include "stages/network.h"

struct kn_inspector {
    kn_ops ops;
    kn_cell_layer layer;
    int16_t *table;
    uint32_t classes;
    bool answers_early;
    kn_workers *workers;
};

static kn_status set_up(kn_inspector *self, const kn_model *model,
                        const kn_pipeline_settings *settings, kn_error *error) {
    const kn_plan *plan = &model->plan;
    kn_choices chosen;
    KN_TRY(kn_choices_take(settings, &chosen, error));
    self->workers = kn_workers_share(chosen.settings.workers);
    self->answers_early = plan->early_cells && !chosen.settings.no_early;
    self->classes = model->classes.count;
    self->layer = (kn_cell_layer){.plan = plan, .cells = &model->cells};
    if (!(self->table = kn_alloc(kn_weight_count(plan, self->classes) * sizeof *self->table)))
        return KN_FAIL_MEMORY(error, "the weights");
    kn_model_read_table(model, self->table);
    KN_TRY(kn_ops_vector(&self->ops, "auto", error));
    return self->ops.cells[plan->cell_kind].prepare(&self->layer, error);
}

kn_status kn_inspector_open(const kn_model *model, const kn_pipeline_settings *settings,
                            kn_inspector **inspector, kn_error *error) {
    kn_inspector *self = calloc(1, sizeof *self);
    kn_status status =
        self ? set_up(self, model, settings, error) : KN_FAIL_MEMORY(error, "the scores");
    *inspector = status == KN_OK ? self : NULL;
    if (status != KN_OK)
        kn_inspector_close(self);
    return status;
}

void kn_inspector_close(kn_inspector *inspector) {
    if (!inspector)
        return;
    kn_workers_close(inspector->workers);
    kn_free(inspector->layer.prepared);
    kn_free(inspector->table);
    free(inspector);
}

/* From the tier that answers, in the unit of its confidence. */
static void score_frame(const kn_inspector *self, const uint32_t *activity, float *scores) {
    const kn_plan *plan = self->layer.plan;
    kn_scorer scorer = {plan, &self->ops, self->table, self->classes, false};
    kn_result result = self->answers_early ? kn_score_early(&scorer, activity, 0)
                                           : kn_score_tier(&scorer, KN_MAIN_TIER, activity, 0);
    int32_t sums[KN_MAX_CLASSES];
    self->ops.score(plan, kn_tier_at(plan, result.is_early ? KN_EARLY_TIER : KN_MAIN_TIER),
                    activity, self->table, self->classes, sums);
    int64_t total = 0;
    for (uint32_t i = 0; i < self->classes; i++)
        total += sums[i];
    double unit = kn_rule_of(plan)->confidence_unit(plan, false, result.is_early) *
                  (double)(kn_with_floor(plan, result).active + 1);
    for (uint32_t i = 0; i < self->classes; i++)
        scores[i] = (float)((sums[i] - (double)total / self->classes) / unit);
}

/* As in kn_confidence, the odds fall with the eighth power of the distance from the best. */
static void to_probabilities(const float *scores, uint32_t classes, float *probabilities) {
    double best = scores[0], odds[KN_MAX_CLASSES], total = 0;
    for (uint32_t i = 1; i < classes; i++)
        best = scores[i] > best ? scores[i] : best;
    for (uint32_t i = 0; i < classes; i++) {
        double growth = 1 + (best - scores[i]);
        growth *= growth;
        growth *= growth;
        total += odds[i] = 1 / (growth * growth);
    }
    for (uint32_t i = 0; i < classes; i++)
        probabilities[i] = (float)(odds[i] / total);
}

typedef struct inspection {
    const kn_inspector *inspector;
    const uint8_t *frames;
    float *scores, *probabilities;
    uint8_t *activity;
} inspection;

static void give_frame(const inspection *job, size_t frame, const uint32_t *activity) {
    const kn_inspector *self = job->inspector;
    size_t bytes = kn_ceil_div(self->layer.plan->cells, 8);
    float own[KN_MAX_CLASSES] = {0};
    float *scores = job->scores ? job->scores + frame * self->classes : own;
    if (job->activity)
        memcpy(job->activity + frame * bytes, activity, bytes);
    if (job->scores || job->probabilities)
        score_frame(self, activity, scores);
    if (job->probabilities)
        to_probabilities(scores, self->classes, job->probabilities + frame * self->classes);
}

/* It stops short only for want of memory. */
static size_t inspect_range(void *context, size_t first, size_t end) {
    const inspection *job = context;
    const kn_inspector *self = job->inspector;
    const kn_plan *plan = self->layer.plan;
    uint32_t tile = self->layer.tile_frames;
    void *scratch = kn_alloc(self->layer.scratch_bytes);
    uint64_t *packed = kn_alloc(tile * kn_packed_size(plan));
    uint32_t *activity = kn_alloc(sizeof *activity * tile * plan->words);
    while (scratch && packed && activity && first < end) {
        uint32_t count = (uint32_t)KN_MIN(end - first, tile);
        kn_pack_tile(plan, &self->ops,
                     (kn_tile){job->frames + first * plan->pixels, .count = count}, packed);
        self->ops.cells[plan->cell_kind].fire(&self->layer, packed, count, 0, plan->padded_cells,
                                              activity, scratch);
        for (size_t i = 0; i < count; i++)
            give_frame(job, first++, activity + i * plan->words);
    }
    kn_free(scratch);
    kn_free(packed);
    kn_free(activity);
    return first;
}

kn_status kn_inspect(const kn_inspector *inspector, const uint8_t *frames, size_t count,
                     float *scores, float *probabilities, uint8_t *activity, kn_error *error) {
    enum { TILES_AT_ONCE = 4 };
    inspection job = {inspector, frames, scores, probabilities, activity};
    size_t done = kn_workers_spread(inspector->workers, KN_WORK_FORMAT, count,
                                    (size_t)inspector->layer.tile_frames * TILES_AT_ONCE,
                                    inspect_range, &job);
    return done == count ? KN_OK : KN_FAIL_MEMORY(error, "the scores");
}
