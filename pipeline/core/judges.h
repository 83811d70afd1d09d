/* A pipeline's judges: their names and counts, and the warnings about them. */
#ifndef KN_PIPELINE_CORE_JUDGES_H
#define KN_PIPELINE_CORE_JUDGES_H

#include "kenyon/rewards.h"
#include "pipeline/modes/guard.h"

typedef struct kn_judge_record {
    kn_judge_info info;
    /* While it has said only "right": whether it passes answers over, and how many of those that
     * it has judged are expected to be wrong. */
    uint64_t next_sequence;
    double expected_wrong;
    bool skips;
    bool is_past_sides; /* it has said more than one thing, or has been warned of */
    bool has_collapsed; /* which is told once */
} kn_judge_record;

typedef struct kn_judge_table {
    kn_classes names;
    kn_judge_record records[KN_MAX_JUDGE_NAMES];
    kn_error warning, given_warning; /* an empty message is none */
} kn_judge_table;

kn_status kn_check_judge_name(const char *name, kn_error *error);

void kn_judge_table_open(kn_judge_table *table);

/* Finds a judge, or adds it. */
kn_status kn_judge_table_find(kn_judge_table *table, const char *name, uint32_t *number,
                              kn_error *error);

/* Refuses a judge that is unknown or blocked. */
kn_status kn_judge_table_admit(const kn_judge_table *table, uint32_t number, kn_error *error);

/* After a verdict has been counted, unless the judge `is_past_sides`. */
void kn_judge_table_watch_sides(kn_judge_table *table, const kn_flow *flow, uint32_t number,
                                uint64_t sequence, float confidence);

/* Blocks the judge, if the guard acts. */
void kn_judge_table_blame(kn_judge_table *table, const kn_collapse *collapse);

#endif
