/* A table whose column `text` has each picture's whole reading. */
#include "base/arith.h"
#include "base/error.h"
#include "producers/numbers/truth.h"
#include "producers/pictures/feed.h"
#include "producers/source/label_table.h"

static const char *const digit_names[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};

static kn_status find_reading(kn_label_table *table, const char *name, const char **text,
                              kn_error *error) {
    kn_key_match match = kn_key_index_find(&table->index, name, true);
    *text = "";
    if (!match.first)
        return KN_OK;
    const char *key = kn_strings_at(table->index.keys, match.first->row);
    if (match.end - match.first > 1 ||
        (match.first->claimant && strcmp(match.first->claimant, name) != 0))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: '%s' needs one row of its own, but the key '%s' is repeated or fits "
                       "another picture too",
                       table->name, name, key);
    match.first->claimant = name;
    *text = kn_strings_at(&table->labels, match.first->row);
    return KN_OK;
}

static kn_status check_settings(const kn_label_table *table, const kn_source_settings *settings,
                                kn_error *error) {
    if (settings->aligns_readings && (settings->shuffle == KN_SHUFFLE_ALWAYS || settings->skip ||
                                      settings->augment || settings->passes > 1))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "%s: whole readings are taught once and in order, so not with passes, a "
                       "shuffle, a skip or distortion; to teach them again, run it again",
                       table->name);
    return KN_OK;
}

kn_status kn_join_readings(kn_label_table *table, kn_part *part, kn_context *context,
                           kn_error *error) {
    kn_reader *reader = part->reader;
    size_t missing = 0;
    KN_TRY(check_settings(table, context->settings, error));
    if (!table->index.keys)
        KN_TRY(kn_key_index_open(&table->index,
                                 table->names.rank ? &table->names.cells : &table->ids.cells,
                                 table->name, error));
    for (uint64_t picture = 0; picture < kn_named_pictures(reader); picture++) {
        const char *text, *name = kn_picture_name(reader, picture);
        kn_truth truth;
        kn_error cause;
        KN_TRY(find_reading(table, name, &text, error));
        if (*text && kn_truth_parse(text, context->search.pattern, &truth, &cause) != KN_OK)
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: for '%s', %s", table->name, name,
                           cause.message);
        if (!*text && !missing++)
            kn_notify(context, KN_NOTICE_WARNING,
                      "%s: has no reading for '%s'; pictures without one have no labels",
                      table->name, name);
        KN_TRY(kn_strings_append(&part->readings, text, table->name, error));
    }
    if (missing == kn_named_pictures(reader))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: has no reading for any picture in %s",
                       table->name, reader->name);
    ((kn_feed *)reader)->readings = &part->readings;
    reader->own_labels = KN_COUNT(digit_names);
    reader->own_names = digit_names;
    context->has_readings = true;
    return KN_OK;
}
