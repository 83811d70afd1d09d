#include <inttypes.h>
#include <stdio.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/source/label_table.h"

#define NAMED 3 /* keys that a message gives as examples */

/* A picture with its digits, or a table's row. */
typedef struct item {
    const char *name;
    uint64_t first, frames;
} item;

/* Counts things that do not match, and names the first few. */
typedef struct examples {
    size_t count;
    char text[NAMED * 128];
} examples;

typedef struct join {
    kn_label_table *table;
    const kn_part *part;
    kn_labels *labels;
    kn_context *context;
    /* What a trial finds. */
    size_t matched;
    examples missing;
    kn_id_survey numbers; /* in the items' names */
    bool has_clash;       /* two items have one row */
} join;

static void add_example(examples *list, const char *name) {
    size_t used = strlen(list->text), length = strlen(name);
    if (list->count < NAMED)
        snprintf(list->text + used, sizeof list->text - used, "%s'%s'", used ? ", " : "",
                 name + length - KN_MIN(length, 100));
    else if (list->count == NAMED)
        snprintf(list->text + used, sizeof list->text - used, " and more");
    list->count++;
}

/* Ids that count a table's rows are no more than its order. */
static bool has_ids(const kn_reader *reader) {
    if (!reader->keys)
        return false;
    kn_id_survey survey = kn_id_survey_of(reader->keys);
    return !kn_ids_count_up(&survey) || survey.first > 1;
}

/* Start with a zeroed item. Gives KN_ENDED after the last. */
static kn_status next_item(const kn_part *part, item *it, kn_error *error) {
    const kn_reader *reader = part->reader;
    uint64_t first = it->first + it->frames;
    if (first >= reader->frames)
        return KN_ENDED;
    if (reader->keys) {
        *it = (item){kn_strings_at(reader->keys, (size_t)first), first, 1};
        return KN_OK;
    }
    kn_origin origin;
    KN_TRY(kn_part_kept_origin(part, first, &origin, error));
    *it = (item){kn_picture_name(reader, origin.picture), first, KN_MAX(origin.digits, 1)};
    return KN_OK;
}

static kn_key_match find(const kn_label_table *table, const kn_part *part, const char *name) {
    return kn_key_index_find(&table->index, name, !part->reader->keys);
}

static const char *key_of(const kn_label_table *table, const kn_key_entry *entry) {
    return kn_strings_at(table->index.keys, entry->row);
}

static void claim(kn_key_match match, const char *name) {
    for (kn_key_entry *entry = match.first; entry < match.end && !entry->claimant; entry++)
        entry->claimant = name;
}

/* Finds how well the index's keys fit, and claims the rows. */
static kn_status try_keys(join *self, kn_error *error) {
    item it = {0};
    kn_status status;
    *self = (join){
        .table = self->table, .part = self->part, .labels = self->labels, .context = self->context};
    while ((status = next_item(self->part, &it, error)) == KN_OK) {
        kn_key_match match = find(self->table, self->part, it.name);
        kn_id_survey_add(&self->numbers, kn_number_in_name(it.name));
        if (!match.first) {
            add_example(&self->missing, it.name);
            continue;
        }
        self->matched++;
        claim(match, it.name);
        self->has_clash |= strcmp(match.first->claimant, it.name) != 0;
    }
    /* A picture in which nothing was found has its row all the same. */
    const kn_reader *reader = self->part->reader;
    for (uint64_t i = 0; i < kn_named_pictures(reader); i++) {
        const char *name = kn_picture_name(reader, i);
        claim(find(self->table, self->part, name), name);
    }
    return status == KN_ENDED ? KN_OK : status;
}

static examples unclaimed_rows(const kn_label_table *table) {
    examples extra = {0};
    for (size_t i = 0; i < table->index.keys->count; i++)
        if (!table->index.entries[i].claimant)
            add_example(&extra, key_of(table, &table->index.entries[i]));
    return extra;
}

static kn_status refuse_missing(const join *self, kn_error *error) {
    examples extra = unclaimed_rows(self->table);
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: has no row for %zu of the %zu %s in %s: %s%s%s",
                   self->table->name, self->missing.count, self->missing.count + self->matched,
                   self->part->reader->keys ? "ids" : "pictures", self->part->reader->name,
                   self->missing.text, extra.count ? "; and nothing there matches its " : "",
                   extra.text);
}

static kn_status check_match(const join *self, const item *it, kn_key_match match,
                             kn_error *error) {
    const kn_label_table *table = self->table;
    const char *key = key_of(table, match.first);
    size_t rows = (size_t)(match.end - match.first);
    if (match.is_ambiguous)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: either '%s' or '%s' may be the row of '%s'",
                       table->name, key, key_of(table, match.end - 1), it->name);
    if (strcmp(match.first->claimant, it->name) != 0)
        return KN_FAIL(
            error, KN_ERR_FORMAT,
            "%s: its key '%s' fits both '%s' and '%s'; each needs a row, with its folder",
            table->name, key, match.first->claimant, it->name);
    if (rows > 1 && it->frames == 1)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: the key '%s' is repeated, in %zu rows",
                       table->name, key, rows);
    if (rows > 1 && rows != it->frames)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: has %zu rows for '%s', but %" PRIu64 " digits were found there",
                       table->name, rows, key, it->frames);
    return KN_OK;
}

/* A picture of several digits has a row for each, or one row with their number, or one with the
 * label of them all. */
static kn_status append_item(const join *self, const item *it, kn_key_match match,
                             kn_error *error) {
    const kn_label_table *table = self->table;
    bool has_one_row = match.end == match.first + 1;
    const char *label = kn_strings_at(&table->labels, match.first->row);
    size_t length = strlen(label);
    bool is_number =
        has_one_row && it->frames > 1 && length > 1 && strspn(label, "0123456789") == length;
    if (is_number && length != it->frames)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: gives '%s' the number %.70s, but %" PRIu64
                       " digits were found there; a column headed 'text' has whole readings",
                       table->name, key_of(table, match.first), label, it->frames);
    for (size_t i = 0; i < it->frames; i++) {
        const char digit[] = {label[is_number ? i : 0], '\0'};
        const char *own = kn_strings_at(&table->labels, match.first[has_one_row ? 0 : i].row);
        KN_TRY(kn_labels_append_cell(self->labels, is_number ? digit : own, table->name, error));
    }
    return KN_OK;
}

static kn_status append_items(const join *self, kn_error *error) {
    kn_label_table *table = self->table;
    if (self->missing.count)
        return refuse_missing(self, error);
    item it = {0};
    kn_status status;
    while ((status = next_item(self->part, &it, error)) == KN_OK) {
        kn_key_match match = find(table, self->part, it.name);
        KN_TRY(check_match(self, &it, match, error));
        KN_TRY(append_item(self, &it, match, error));
        if (match.is_other_folder && !table->told_other_folder)
            kn_notify(self->context, KN_NOTICE_WARNING,
                      "%s: its '%s' is matched with '%s', though the folders differ", table->name,
                      key_of(table, match.first), it.name);
        table->told_other_folder |= match.is_other_folder;
    }
    return status == KN_ENDED ? KN_OK : status;
}

static kn_status try_column(join *self, const kn_keys *keys, kn_error *error) {
    kn_key_index_close(&self->table->index);
    KN_TRY(kn_key_index_open(&self->table->index, &keys->cells, self->table->name, error));
    return try_keys(self, error);
}

/* Whether keys that have been tried are better taken for the order of the frames. */
static bool is_about_order(const join *self, const kn_keys *keys) {
    const kn_reader *reader = self->part->reader;
    kn_id_survey ids = kn_id_survey_of(&keys->cells);
    bool has_row_a_frame = ids.count == reader->frames;
    if (reader->is_one_picture && !ids.has_text && has_row_a_frame && ids.low < ids.high)
        return true; /* they count its digits, whatever number its name has */
    if (!self->missing.count && !self->has_clash)
        return false;
    if (keys->rank == KN_KEY_DISTINCT && !self->matched)
        return true;
    if (ids.has_text)
        return keys->rank < KN_KEY_FILE && !self->matched && has_row_a_frame;
    /* A few misses are mistakes, unless the two just count from different numbers. */
    bool nearly_fits = !self->has_clash && self->missing.count < self->matched &&
                       self->missing.count <= KN_MAX(3, self->matched / 50);
    bool is_shifted = kn_ids_count_up(&ids) && kn_ids_count_up(&self->numbers);
    /* An index that is left over from a split is in no order. */
    bool may_be_left_over =
        keys->rank <= KN_KEY_UNNAMED && (!self->matched || kn_ids_count_up(&self->numbers));
    return (!ids.falls || may_be_left_over) && has_row_a_frame && (!nearly_fits || is_shifted);
}

static kn_status join_in_order(const join *self, const kn_keys *keys, kn_error *error) {
    kn_label_table *table = self->table;
    kn_reader *reader = self->part->reader;
    kn_key_index_close(&table->index);
    KN_TRY(kn_join_by_order(table, reader, self->labels, self->context, error));
    if (keys == &table->ids && keys->rank >= KN_KEY_ID && !reader->is_one_picture)
        kn_notify(self->context, KN_NOTICE_WARNING,
                  "%s: its ids are not the %s in %s, so they are treated as frame numbers",
                  table->name, reader->keys ? "ids" : "names of the pictures", reader->name);
    return KN_OK;
}

kn_status kn_join(kn_label_table *table, const kn_part *part, kn_labels *labels,
                  kn_context *context, kn_error *error) {
    kn_reader *reader = part->reader;
    if (!kn_named_pictures(reader) && !has_ids(reader))
        return kn_join_by_order(table, reader, labels, context, error);
    join self = {.table = table, .part = part, .labels = labels, .context = context};
    const kn_keys *keys = table->names.cells.count ? &table->names : &table->ids;
    KN_TRY(try_column(&self, keys, error));
    bool may_be_ids = keys->rank < KN_KEY_FILE || reader->keys;
    if (self.missing.count > self.matched && keys != &table->ids && table->ids.rank && may_be_ids)
        KN_TRY(try_column(&self, keys = &table->ids, error));
    bool is_nameless = reader->keys && !self.matched && keys == &table->names &&
                       !kn_id_survey_of(reader->keys).has_text;
    if (is_nameless || is_about_order(&self, keys))
        return join_in_order(&self, keys, error);
    KN_TRY(append_items(&self, error));
    kn_notify(context, KN_NOTICE_CHOICE, "%s: joined by %s", table->name,
              reader->keys ? "id" : "file name");
    return KN_OK;
}

bool kn_join_reaches(kn_label_table *table, const kn_part *part) {
    const kn_reader *reader = part->reader;
    if (!table->index.keys || !kn_named_pictures(reader))
        return false;
    for (uint64_t i = 0; i < kn_named_pictures(reader); i++) {
        const char *name = kn_picture_name(reader, i);
        kn_key_match match = find(table, part, name);
        /* Another folder may well use the same names again. */
        if (match.first && (!match.first->claimant || strcmp(match.first->claimant, name) == 0))
            return true;
    }
    if (!reader->own_labels && !table->unnamed++)
        table->first_unnamed = reader->name;
    return false;
}

kn_status kn_join_further(kn_label_table *table, const kn_part *part, kn_labels *labels,
                          kn_context *context, kn_error *error) {
    join self = {.table = table, .part = part, .labels = labels, .context = context};
    KN_TRY(try_keys(&self, error));
    return append_items(&self, error);
}

void kn_join_report(const kn_label_table *table, kn_context *context) {
    examples extra = table->index.keys ? unclaimed_rows(table) : (examples){0};
    if (extra.count)
        kn_notify(context, KN_NOTICE_WARNING, "%s: no image matches %zu of its %zu rows: %s",
                  table->name, extra.count, table->index.keys->count, extra.text);
    if (table->unnamed)
        kn_notify(context, KN_NOTICE_WARNING,
                  "%s: has no row for %s%s, which therefore has no labels", table->name,
                  table->first_unnamed, table->unnamed > 1 ? " and more" : "");
}
