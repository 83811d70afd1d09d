/* Both leads are chosen from a fixed ladder, with no call of log or exp, so that every machine
 * chooses the same. */
#include "pipeline/prune/calibrate.h"

#include <stdlib.h>

#include "base/error.h"
#include "stages/answering.h"
#include "stages/network.h"
#include "stages/probe.h"

/* Few frames may show no loss at any lead, and no mistake to fit a confidence to. So the search
 * starts at a quarter of the margin, which the learner itself counts as a near miss. */
enum { MARGIN_PARTS = 4, MOST_SIXTEENTHS = 4096 * 16 };

typedef struct trial {
    kn_model *model;
    kn_held_out frames;
    kn_result *results[2]; /* by tier */
} trial;

static kn_status score_frames(const trial *self, kn_probe *probe, int16_t *table, kn_error *error) {
    const kn_plan *plan = &self->model->plan;
    KN_TRY(kn_probe_open(probe, self->model, error));
    kn_model_read_table(self->model, table);
    kn_scorer scorer = {plan, &probe->ops, table, self->model->classes.count, false};
    for (size_t i = 0; i < self->frames.count; i++) {
        kn_probe_encode(probe, self->frames.frames + i * plan->pixels);
        for (uint32_t tier = 0; tier < kn_tier_count(plan); tier++)
            self->results[tier][i] = kn_score_tier(&scorer, tier, probe->activity, 0);
    }
    return KN_OK;
}

static bool is_right(const trial *self, uint32_t tier, size_t frame) {
    return self->results[tier][frame].winner == self->frames.classes[frame];
}

static uint32_t first_rung(const kn_model *model) {
    return (uint32_t)KN_MAX(model->plan.margin_q8 / 16 / MARGIN_PARTS, 1);
}

/* In sixteenths, and at most 3% apart. */
static uint32_t next_rung(uint32_t sixteenths) {
    return sixteenths + 1 + sixteenths / 32;
}

static void set_lead(kn_model *model, double *lead, uint32_t sixteenths) {
    *lead = sixteenths / 16.0;
    kn_plan_make(&model->network, &model->plan);
}

static size_t count_spoiled(const trial *self) {
    size_t spoiled = 0;
    for (size_t i = 0; i < self->frames.count; i++)
        spoiled += kn_is_sure(&self->model->plan, false, self->results[KN_EARLY_TIER][i]) &&
                   is_right(self, KN_MAIN_TIER, i) && !is_right(self, KN_EARLY_TIER, i);
    return spoiled;
}

static void fit_early_lead(const trial *self) {
    kn_model *model = self->model;
    for (uint32_t rung = first_rung(model); rung <= MOST_SIXTEENTHS; rung = next_rung(rung)) {
        set_lead(model, &model->network.early_lead, rung);
        if (count_spoiled(self) <= self->frames.most_spoiled)
            return;
    }
}

static double brier_score(const trial *self) {
    const kn_plan *plan = &self->model->plan;
    float unit = kn_rule_of(plan)->confidence_unit(plan, false, false);
    double sum = 0;
    for (size_t i = 0; i < self->frames.count; i++) {
        double miss =
            (double)kn_confidence(unit, kn_with_floor(plan, self->results[KN_MAIN_TIER][i])) -
            is_right(self, KN_MAIN_TIER, i);
        sum += miss * miss;
    }
    return sum;
}

static void fit_confidence_lead(const trial *self) {
    kn_model *model = self->model;
    uint32_t best = first_rung(model);
    double lowest = (double)self->frames.count;
    for (uint32_t rung = best; rung <= MOST_SIXTEENTHS; rung = next_rung(rung)) {
        set_lead(model, &model->network.confidence_lead, rung);
        double score = brier_score(self);
        best = score < lowest ? rung : best;
        lowest = KN_MIN(lowest, score);
    }
    set_lead(model, &model->network.confidence_lead, best);
}

kn_status kn_calibrate(kn_model *model, kn_held_out frames, kn_error *error) {
    kn_probe probe = {0};
    kn_result *results = calloc(2 * frames.count, sizeof *results);
    int16_t *table = calloc(kn_weight_count(&model->plan, model->classes.count), sizeof *table);
    kn_status status = results && table ? KN_OK : KN_FAIL_MEMORY(error, "calibrating");
    if (status == KN_OK) {
        trial self = {model, frames, {results, results + frames.count}};
        status = score_frames(&self, &probe, table, error);
        if (status == KN_OK && model->plan.early_cells)
            fit_early_lead(&self);
        if (status == KN_OK)
            fit_confidence_lead(&self);
    }
    kn_probe_close(&probe);
    free(table);
    free(results);
    return status;
}
