/* Rewards as real sources give them: one verdict for several answers, scores and costs, named
 * judges, and taking back what a bad one has taught. See docs/reference/rewards.md.
 *
 * The calls on a pipeline belong to the thread that judges. */
#ifndef KENYON_REWARDS_H
#define KENYON_REWARDS_H

#include "kenyon/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* --- Bits that may be added to the `verdict` of a kn_reward --- */

/* This reward and the one before it share one verdict, which cannot be a label. "Right" holds for
 * every answer of such a group. "Wrong" punishes the least confident one, and the others get
 * KN_NONE. */
#define KN_JOINED 0x100u

/* Live mode: it replaces an earlier verdict of the same judge, or the default reward. */
#define KN_AMENDS 0x200u

/* By the number that kn_pipeline_judge gave. It is not for kn_client_reward, where the connection
 * has a name instead. */
#define KN_FROM_JUDGE(number) ((uint32_t)(number) << 16)

/* --- Scores and costs --- */

/* Zero it, and set the first two fields. Keep one for each source of numbers. */
typedef struct kn_grader {
    double threshold;   /* a score over it is right, and so is a cost under it */
    uint64_t are_costs; /* 1 or 0 */
    uint64_t seen[8];   /* the library's */
} kn_grader;

/* Sets each reward's verdict; NaN is KN_NONE. Gives a warning, once, when hundreds of numbers all
 * fall on one side or look like labels, and otherwise NULL. */
KN_API const char *kn_grade(kn_grader *grader, const double *values, size_t count,
                            kn_reward *rewards);

/* --- Judges --- */

#define KN_MAX_JUDGE_NAMES 256 /* with these two */
#define KN_UNNAMED_JUDGE 0
#define KN_DEFAULT_REWARD_JUDGE 1

/* Finds a judge by its name, which is as a class's, and adds it if it is new. */
KN_API kn_status kn_pipeline_judge(kn_pipeline *pipeline, const char *name, uint32_t *number,
                                   kn_error *error);

typedef struct kn_judge_info {
    const char *name;     /* lives as long as the pipeline */
    uint64_t verdicts[4]; /* that were taken, by kn_verdict */
    uint64_t amended;     /* those among them that replaced an earlier one */
    uint64_t doubted;     /* those among them that `reward_noise` kept from teaching */
    uint64_t is_blocked;  /* 1: the guard has stopped it, and its rewards are KN_ERR_CONFLICT */
} kn_judge_info;

/* KN_ENDED past the last judge. */
KN_API kn_status kn_pipeline_judge_info(kn_pipeline *pipeline, uint32_t number, kn_judge_info *info,
                                        size_t size);

/* Learns again from a judge that the guard has blocked. */
KN_API kn_status kn_pipeline_trust(kn_pipeline *pipeline, uint32_t number, kn_error *error);

/* What the guard has found or done, or that a judge is one-sided. Each is given once, and lasts
 * until the next call; NULL if there is nothing new. */
KN_API const char *kn_pipeline_warning(kn_pipeline *pipeline);

/* Gives the default rewards that are due. A poll does so too. */
KN_API kn_status kn_pipeline_give_defaults(kn_pipeline *pipeline, kn_error *error);

/* --- Going back, in live mode --- */

/* A new model with all that has been learned so far. It changes neither a result nor the pipeline's
 * own model. */
KN_API kn_status kn_pipeline_snapshot(kn_pipeline *pipeline, kn_model **snapshot, kn_error *error);

/* Goes on from the classes, weights, detector and stored frames of a model with the same cells: a
 * snapshot, edited or not, or a checkpoint. The sequence does not go back, and a recording gets a
 * copy of the model. Unless today's classes are its first ones, every frame must have been polled,
 * and all earlier answers expire. */
KN_API kn_status kn_pipeline_restore(kn_pipeline *pipeline, const kn_model *model, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
