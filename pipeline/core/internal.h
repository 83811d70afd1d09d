/* What recorders, runs and servers need of a pipeline, beyond kenyon/pipeline.h. */
#ifndef KN_PIPELINE_CORE_INTERNAL_H
#define KN_PIPELINE_CORE_INTERNAL_H

#include "pipeline/backend/settings.h"
#include "pipeline/modes/judgements.h"
#include "pipeline/modes/tap.h"

kn_model *kn_pipeline_model(const kn_pipeline *pipeline);
const kn_pipeline_settings *kn_pipeline_settings_of(const kn_pipeline *pipeline);
const kn_mode_traits *kn_pipeline_mode(const kn_pipeline *pipeline);
kn_workers *kn_pipeline_workers(const kn_pipeline *pipeline);

/* The number that starts each id. */
uint64_t kn_pipeline_run_number(const kn_pipeline *pipeline);

/* How many of the submitted frames have not been polled, and how many still wait for their cells.
 */
uint64_t kn_pipeline_unpolled(kn_pipeline *pipeline);
uint64_t kn_pipeline_unencoded(kn_pipeline *pipeline);

/* Acquired, and not submitted. */
uint64_t kn_pipeline_held_buffers(kn_pipeline *pipeline);

/* --- The state of rewards, for the judge's thread --- */

/* The answers from the oldest that waits for its first reward. When only reading none does, and
 * `oldest` is the run's first. */
typedef struct kn_backlog {
    uint64_t oldest, length;
    bool holds_stream_up;
} kn_backlog;

kn_backlog kn_pipeline_backlog(const kn_pipeline *pipeline);

/* For one of the last kn_remembered_answers. */
kn_judgement kn_pipeline_judgement(const kn_pipeline *pipeline, uint64_t sequence);

/* The outcome that the reward would have. */
kn_outcome kn_pipeline_foresee(kn_pipeline *pipeline, kn_reward reward);

typedef struct kn_taken_reward {
    uint8_t earlier; /* the kn_judgement that its answer had had */
    uint8_t verdict; /* the kn_verdict that it came to for this answer, in a group too */
} kn_taken_reward;

/* kn_pipeline_offer, which fills `taken` for each reward that is KN_LEARNED. */
kn_status kn_pipeline_offer_noting(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                                   uint8_t *outcomes, kn_taken_reward *taken, kn_error *error);

/* Refuses a judge that is unknown or blocked. */
kn_status kn_pipeline_admit_judge(const kn_pipeline *pipeline, uint32_t judge, kn_error *error);

/* Counts what has changed the model: rewards, readings taught, and restorations. */
uint64_t kn_pipeline_changes(kn_pipeline *pipeline);

/* True if every answer would keep its meaning after kn_pipeline_restore with this model. */
bool kn_pipeline_classes_lead(const kn_pipeline *pipeline, const kn_model *model);

/* Answers before this were given among other classes than today's. */
uint64_t kn_pipeline_first_current(const kn_pipeline *pipeline);

/* While it is lent, no call fails for a missing reward: the borrower keeps the deadline. */
void kn_pipeline_lend_deadline(kn_pipeline *pipeline, bool is_lent);

/* Live mode: teaches again a lesson that a tap has heard. Its classes must exist. */
kn_status kn_pipeline_teach(kn_pipeline *pipeline, const uint8_t *frame, bool is_packed,
                            kn_lesson lesson, kn_lesson_note note, kn_error *error);

/* Does again what a tap has heard. KN_ERR_ARGUMENT or KN_ERR_FORMAT if no run could have. */
kn_status kn_pipeline_restore_again(kn_pipeline *pipeline, kn_restoration restoration,
                                    kn_error *error);

/* --- Listening --- */

/* Before the first frame, and one tap of a kind. It then hears of the classes that the model does
 * not have yet. */
kn_status kn_pipeline_attach(kn_pipeline *pipeline, kn_tap *tap, kn_error *error);
void kn_pipeline_detach(kn_pipeline *pipeline, kn_tap *tap);

#endif
