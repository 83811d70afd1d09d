#include "pipeline/prune/prune.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/system.h"
#include "kenyon/run.h"
#include "pipeline/prune/select.h"
#include "stages/detector.h"

#define TIMED_NANOSECONDS (100 * KN_MILLISECOND)

kn_status kn_prune_check_sizes(const kn_model *model, uint32_t main_cells, uint32_t early_cells,
                               kn_error *error) {
    uint32_t has = model->plan.cells - model->plan.early_cells;
    if (model->plan.cell_kind != KN_CELLS_LOCAL || model->plan.rule != KN_RULE_LOCAL)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "pruning needs cell-kind local and rule local");
    if (model->classes.count < 2 || model->sequence < KN_TICK)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "cells are chosen by their weights, so the model must have two classes and "
                       "have learned from %d frames",
                       KN_TICK);
    if (main_cells == 0 || main_cells > has)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the model has %u main cells, so it cannot keep %u",
                       has, main_cells);
    if (early_cells % KN_CELL_TILE || early_cells >= main_cells)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the early cells must be a multiple of %d and fewer than the %u main cells, "
                       "not %u",
                       KN_CELL_TILE, main_cells, early_cells);
    if (main_cells + early_cells > KN_MAX_CELLS)
        return KN_FAIL(error, KN_ERR_LIMIT, "a model has at most %d cells, with its early ones",
                       KN_MAX_CELLS);
    return KN_OK;
}

/* --- Measuring --- */

static kn_status read_once(kn_pipeline *pipeline, kn_held_out frames, kn_answer *answers,
                           kn_error *error) {
    kn_frame_run run = {
        .size = sizeof run, .count = frames.count, .frames = frames.frames, .answers = answers};
    return kn_run_frames(pipeline, &run, KN_FOREVER, error);
}

/* The first pass warms up. */
static kn_status time_reading(kn_pipeline *pipeline, kn_held_out frames, kn_answer *answers,
                              kn_prune_step *step, kn_error *error) {
    KN_TRY(read_once(pipeline, frames, answers, error));
    uint64_t start = kn_now(), read = 0, right = 0;
    do {
        KN_TRY(read_once(pipeline, frames, answers, error));
        read += frames.count;
    } while (kn_now() - start < TIMED_NANOSECONDS);
    step->frames_per_second = (double)read * KN_SECOND / (double)(kn_now() - start);
    for (size_t i = 0; i < frames.count; i++)
        right += (int32_t)answers[i].class_index == frames.classes[i];
    kn_statistics counts;
    kn_pipeline_statistics(pipeline, &counts, sizeof counts);
    step->accuracy = (double)right / (double)frames.count;
    step->early_share = (double)counts.answered_early / (double)counts.answered;
    return KN_OK;
}

static kn_status report(kn_model *model, const kn_pruning *how, kn_error *error) {
    kn_prune_step step = {.main_cells = model->plan.cells - model->plan.early_cells,
                          .early_cells = model->plan.early_cells,
                          .held_out = how->held_out.count};
    if (!how->on_step)
        return KN_OK;
    kn_pipeline_settings settings = how->trainer.pipeline;
    settings.learn = 0;
    settings.expected_frames = how->round_frames;
    kn_pipeline *pipeline;
    KN_TRY(kn_pipeline_open(model, &settings, &pipeline, error));
    kn_answer *answers = calloc(how->held_out.count, sizeof *answers);
    kn_status status = answers ? time_reading(pipeline, how->held_out, answers, &step, error)
                               : KN_FAIL_MEMORY(error, "the answers");
    kn_pipeline_close(pipeline);
    free(answers);
    if (status == KN_OK)
        how->on_step(how->trainer.context, &step);
    return status;
}

/* --- Pruning --- */

/* After a failure too, `*smaller` is the caller's to free. */
static kn_status shrink(const kn_model *from, const kn_pruning *how, uint32_t cells,
                        kn_dataset final_lessons, kn_model **smaller, kn_error *error) {
    for (bool is_final = false; !is_final; from = *smaller) {
        uint32_t kept = KN_MAX((from->plan.cells - from->plan.early_cells) / 2, cells);
        kn_model *next;
        KN_TRY(kn_keep_useful_cells(from, kept, &next, error));
        kn_model_free(*smaller);
        *smaller = next;
        is_final = kept == cells;
        KN_TRY(kn_train(&how->trainer, next, is_final ? final_lessons : how->lessons,
                        is_final ? how->final_frames : how->round_frames, error));
        KN_TRY(report(next, how, error));
    }
    return KN_OK;
}

static kn_status make_tiers(kn_model *model, const kn_pruning *how, kn_model *tiers[2],
                            kn_model **pruned, kn_error *error) {
    KN_TRY(report(model, how, error));
    KN_TRY(shrink(model, how, how->main_cells, how->lessons, &tiers[KN_MAIN_TIER], error));
    if (how->early_cells)
        KN_TRY(shrink(tiers[KN_MAIN_TIER], how, how->early_cells, how->early_lessons,
                      &tiers[KN_EARLY_TIER], error));
    KN_TRY(kn_join_tiers(tiers[KN_MAIN_TIER], tiers[KN_EARLY_TIER], pruned, error));
    (*pruned)->detector = kn_detector_share(model->detector);
    KN_TRY(kn_calibrate(*pruned, how->held_out, error));
    return how->early_cells ? report(*pruned, how, error) : KN_OK;
}

kn_status kn_prune(kn_model *model, const kn_pruning *how, kn_model **pruned, kn_error *error) {
    kn_model *tiers[2] = {0};
    *pruned = NULL;
    KN_TRY(kn_prune_check_sizes(model, how->main_cells, how->early_cells, error));
    kn_status status = make_tiers(model, how, tiers, pruned, error);
    kn_model_free(tiers[KN_MAIN_TIER]);
    kn_model_free(tiers[KN_EARLY_TIER]);
    if (status != KN_OK) {
        kn_model_free(*pruned);
        *pruned = NULL;
    }
    return status;
}

void kn_draw_noise(uint64_t key, uint32_t width, uint32_t height, uint8_t *frame) {
    enum { DRAW_GRAIN, DRAW_DARK, DRAW_PIXELS };
    uint32_t grain = 1 + kn_draw_below(key, DRAW_GRAIN, 4),
             dark = kn_draw_below(key, DRAW_DARK, 240);
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++) {
            uint32_t level = kn_draw_below(key, DRAW_PIXELS + y / grain * width + x / grain, 256);
            *frame++ = (uint8_t)(level < dark ? 0 : level);
        }
}
