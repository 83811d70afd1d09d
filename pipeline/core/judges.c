#include "pipeline/core/judges.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"

_Static_assert(KN_MAX_JUDGE_NAMES == KN_MAX_CLASSES, "their names are kept as classes' are");

/* So many verdicts on one side are no chance, unless the model hardly ever errs or is right. */
enum { ONE_SIDED_VERDICTS = 300, WRONG_FOR_EACH_CLASS = 12, SURPRISING_MISTAKES = 5 };

#define WARN(table, ...) kn_error_write(&(table)->warning, KN_OK, 0, __VA_ARGS__)

kn_status kn_check_judge_name(const char *name, kn_error *error) {
    bool is_plain;
    KN_TRY(kn_check_plain_text(name, &is_plain, error));
    if (!*name || strlen(name) > KN_MAX_NAME || !is_plain)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a judge's name has 1 to %d bytes of UTF-8, without control characters",
                       KN_MAX_NAME);
    return KN_OK;
}

void kn_judge_table_open(kn_judge_table *table) {
    table->names = (kn_classes){
        2, {[KN_UNNAMED_JUDGE] = "(unnamed)", [KN_DEFAULT_REWARD_JUDGE] = "(default reward)"}};
}

kn_status kn_judge_table_find(kn_judge_table *table, const char *name, uint32_t *number,
                              kn_error *error) {
    if ((*number = kn_classes_find(&table->names, name)) < table->names.count)
        return KN_OK;
    if (table->names.count == KN_MAX_JUDGE_NAMES)
        return KN_FAIL(error, KN_ERR_LIMIT, "no room for the judge '%.64s': a run has at most %d",
                       name, KN_MAX_JUDGE_NAMES);
    KN_TRY(kn_check_judge_name(name, error));
    return kn_classes_add(&table->names, name, error);
}

kn_status kn_judge_table_admit(const kn_judge_table *table, uint32_t number, kn_error *error) {
    if (number >= table->names.count)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a reward has an unknown verdict or judge");
    if (table->records[number].info.is_blocked)
        return KN_FAIL(error, KN_ERR_CONFLICT,
                       "the guard has blocked the judge '%s', until it is trusted again ('kenyon "
                       "edit --trust')",
                       table->names.names[number]);
    return KN_OK;
}

void kn_judge_table_watch_sides(kn_judge_table *table, const kn_flow *flow, uint32_t number,
                                uint64_t sequence, float confidence) {
    kn_judge_record *record = &table->records[number];
    uint64_t right = record->info.verdicts[KN_RIGHT], wrong = record->info.verdicts[KN_WRONG];
    if ((record->is_past_sides = record->info.verdicts[KN_LABEL] || (right && wrong)))
        return;
    record->skips |= record->next_sequence && sequence > record->next_sequence;
    record->next_sequence = sequence + 1;
    record->expected_wrong += 1 - confidence;
    bool is_surprising =
        right >= ONE_SIDED_VERDICTS
            ? record->skips || record->expected_wrong >= SURPRISING_MISTAKES
            : wrong >= KN_MAX(ONE_SIDED_VERDICTS, WRONG_FOR_EACH_CLASS * flow->classes.count);
    if (!is_surprising || flow->settings->default_verdict != KN_NONE || *table->warning.message)
        return;
    record->is_past_sides = true;
    WARN(table,
         "all %" PRIu64
         " verdicts of the judge '%s' are \"%s\". Unless that is true of all those answers, this "
         "harms the model. If no reward means \"%s\", give --default-reward %s. If it sends scores "
         "or costs, give --reward-threshold or --costs",
         right + wrong, table->names.names[number], right ? "right" : "wrong",
         right ? "wrong" : "right", right ? "wrong" : "right");
}

void kn_judge_table_blame(kn_judge_table *table, const kn_collapse *collapse) {
    kn_judge_record *record = &table->records[collapse->judge];
    if (!collapse->last_good && record->has_collapsed)
        return;
    record->has_collapsed = true;
    record->info.is_blocked = collapse->last_good != NULL;
    WARN(table,
         "after the rewards of the judge '%s', the model answered only %u of %u earlier frames as "
         "it had been taught. %s",
         table->names.names[collapse->judge], collapse->right, collapse->tested,
         collapse->last_good
             ? "The guard has blocked that judge, and rolled back to the last good weights. If the "
               "labels have really changed, see 'kenyon edit --relearn'"
             : "Learning continues; with --judge-guard act, such a judge is blocked and the model "
               "is rolled back");
}
