/* A table that has each picture's whole reading, or those of its fields. */
#include "base/arith.h"
#include "base/error.h"
#include "producers/fields/fields.h"
#include "producers/numbers/truth.h"
#include "producers/pictures/true_readings.h"
#include "producers/source/label_table.h"
#include "producers/tables/lines.h"

static const char *const digit_names[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};

#define NO_ROW SIZE_MAX

/* A table without pages speaks of each file's first. */
static bool is_for_page(const kn_label_table *table, size_t row, uint64_t page) {
    return (table->pages.count ? kn_cell_number(kn_strings_at(&table->pages, row)) : 1) ==
           (double)page;
}

static kn_status find_row(kn_label_table *table, const char *name, uint64_t page, size_t *row,
                          kn_error *error) {
    kn_key_match match = kn_key_index_find(&table->index, name, true);
    *row = NO_ROW;
    for (kn_key_entry *entry = match.first; entry < match.end; entry++) {
        if (!is_for_page(table, entry->row, page))
            continue;
        if (*row != NO_ROW || (entry->claimant && strcmp(entry->claimant, name) != 0))
            return KN_FAIL(
                error, KN_ERR_FORMAT,
                "%s: '%s' needs one row of its own, but the key '%s' is repeated or fits "
                "another picture too",
                table->name, name, kn_strings_at(table->index.keys, entry->row));
        entry->claimant = name;
        *row = entry->row;
    }
    return KN_OK;
}

static kn_status add_readings(const kn_label_table *table, const kn_search_settings *search,
                              size_t row, const char *name, kn_part *part, bool *has_any,
                              kn_error *error) {
    size_t columns = search->fields ? search->fields->count : 1;
    *has_any = false;
    for (size_t i = 0; i < columns; i++) {
        const kn_field *field = kn_fields_at(search->fields, i);
        const char *text = row == NO_ROW ? "" : kn_strings_at(&table->labels, row * columns + i);
        kn_truth truth;
        kn_error cause;
        if (*text && strcmp(text, KN_BLANK_READING) != 0 &&
            kn_truth_parse(text, field ? field->pattern : search->pattern, &truth, &cause) != KN_OK)
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: for '%s', %s%s%s", table->name, name,
                           field ? field->name : "", field ? ": " : "", cause.message);
        *has_any |= *text != '\0';
        KN_TRY(kn_strings_append(&part->readings, text, table->name, error));
    }
    return KN_OK;
}

static kn_status check_settings(const kn_label_table *table, const kn_source_settings *settings,
                                kn_error *error) {
    if (settings->aligns_readings && (settings->shuffle == KN_SHUFFLE_ALWAYS || settings->skip ||
                                      settings->augment || settings->passes > 1))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "%s: whole readings are taught once and in order, so not with passes, a "
                       "shuffle, a skip or distortion; for another pass, run the command again",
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
        const char *name = kn_picture_name(reader, picture);
        size_t row;
        bool has_any;
        KN_TRY(find_row(table, name, kn_picture_page(reader, picture), &row, error));
        KN_TRY(add_readings(table, &context->search, row, name, part, &has_any, error));
        if (!has_any && !missing++)
            kn_notify(context, KN_NOTICE_WARNING,
                      "%s: has no reading for '%s'%s; pictures without one have no labels",
                      table->name, name,
                      kn_picture_page(reader, picture) > 1 ? " on some pages" : "");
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
