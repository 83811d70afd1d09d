/* Rewards from real sources: one verdict for several answers, scores and costs, named judges, and
 * rolling back what a bad judge has taught. See docs/reference/rewards.md.
 *
 * Make the calls on a pipeline from its judging thread. */
#ifndef KENYON_REWARDS_H
#define KENYON_REWARDS_H

#include "kenyon/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* --- Bits that may be added to the `verdict` of a kn_reward --- */

/* This reward and the one before it share one verdict, which cannot be a label. "Right" applies to
 * every answer of such a group. "Wrong" penalises the least confident one, and the others get
 * KN_NONE. */
#define KN_JOINED 0x100u

/* In live mode, this reward replaces an earlier verdict of the same judge, or the default
 * reward. */
#define KN_AMENDS 0x200u

/* Attributes the reward to a judge, by its number from kn_pipeline_judge. Do not use it with
 * kn_client_reward, where the client's `name` identifies the judge. */
#define KN_FROM_JUDGE(number) ((uint32_t)(number) << 16)

/* --- Scores and costs --- */

/* Turns scores or costs into verdicts. Zero it, and set the first two fields. Keep one for each
 * reward source. */
typedef struct kn_grader {
    double threshold;   /* a score over it is right, and so is a cost under it */
    uint64_t are_costs; /* 1 or 0 */
    uint64_t seen[8];   /* private to the library */
} kn_grader;

/* Sets each reward's verdict; NaN is KN_NONE. Returns NULL, or a one-time warning when hundreds of
 * values all fall on one side of the threshold or look like labels. */
KN_API const char *kn_grade(kn_grader *grader, const double *values, size_t count,
                            kn_reward *rewards);

/* --- Judges --- */

#define KN_MAX_JUDGE_NAMES 256 /* including the two below */
#define KN_UNNAMED_JUDGE 0
#define KN_DEFAULT_REWARD_JUDGE 1

/* Finds a judge by name, and adds it if it is new. The rules for class names apply. */
KN_API kn_status kn_pipeline_judge(kn_pipeline *pipeline, const char *name, uint32_t *number,
                                   kn_error *error);

typedef struct kn_judge_info {
    const char *name;     /* lives as long as the pipeline */
    uint64_t verdicts[4]; /* accepted, by kn_verdict */
    uint64_t amended;     /* those among them that replaced an earlier one */
    uint64_t doubted;     /* those among them that were ignored because of `reward_noise` */
    uint64_t is_blocked;  /* 1: the guard has blocked it, and its rewards are KN_ERR_CONFLICT */
} kn_judge_info;

/* KN_ENDED past the last judge. */
KN_API kn_status kn_pipeline_judge_info(kn_pipeline *pipeline, uint32_t number, kn_judge_info *info,
                                        size_t size);

/* Unblocks a judge that the guard has blocked. */
KN_API kn_status kn_pipeline_trust(kn_pipeline *pipeline, uint32_t number, kn_error *error);

/* The next warning, or NULL: what the guard has found or done, or that a judge's verdicts are all
 * the same. Each is returned once, and is valid until the next call. */
KN_API const char *kn_pipeline_warning(kn_pipeline *pipeline);

/* Applies the default rewards that are due. A poll does so too. */
KN_API kn_status kn_pipeline_give_defaults(kn_pipeline *pipeline, kn_error *error);

/* --- Rolling back, in live mode --- */

/* A new model with all that has been learned so far. Results and the pipeline's own model are not
 * affected. */
KN_API kn_status kn_pipeline_snapshot(kn_pipeline *pipeline, kn_model **snapshot, kn_error *error);

/* Continues from the classes, weights, detector and stored frames of a model with the same cells: a
 * snapshot, edited or not, or a checkpoint. The sequence number is not rolled back, and a recording
 * gets a copy of the model. If the model's classes do not start with the pipeline's current ones,
 * every frame must have been polled first, and all earlier answers expire. */
KN_API kn_status kn_pipeline_restore(kn_pipeline *pipeline, const kn_model *model, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
