#include <inttypes.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/source/likeness.h"

#define NO_ROW UINT32_MAX
#define HANDFUL 32 /* fewer labels than this may be sorted by chance */
#define IF_IN_ORDER "if the rows are in the frames' order, remove that column"

typedef struct join {
    const kn_label_table *table;
    kn_reader *reader;
    kn_context *context;
    size_t rows;
    uint64_t frames;
    /* What numbers give if they are taken for places, counted from `base`. */
    uint32_t *row_at; /* for as many places as there are rows, and one more */
    int64_t base;
    size_t placed;
    const char *stray, *repeated; /* the first key that is no place, and that comes again */
} join;

static const char *frames_name(const join *self) {
    return self->reader ? self->reader->name : "the sender's source";
}

static void place_from(join *self, const kn_strings *keys, int64_t (*number)(const char *),
                       int64_t base) {
    self->base = base;
    self->placed = 0;
    self->stray = self->repeated = NULL;
    memset(self->row_at, 0xFF, (self->rows + 1) * sizeof *self->row_at);
    for (size_t row = 0; row < self->rows; row++) {
        const char *key = kn_strings_at(keys, row);
        uint64_t place = (uint64_t)(number(key) - base);
        if (place >= self->frames) {
            self->stray = self->stray ? self->stray : key;
        } else if (place <= self->rows && self->row_at[place] != NO_ROW) {
            self->repeated = self->repeated ? self->repeated : key;
        } else {
            self->row_at[KN_MIN(place, self->rows)] = (uint32_t)row;
            self->placed++;
        }
    }
}

/* As for the odd mistake in a table, and not for ids of another kind. */
static bool is_nearly_placed(const join *self) {
    size_t unplaced = self->rows - self->placed;
    return unplaced < self->placed && unplaced <= KN_MAX(3, self->rows / 50);
}

static uint64_t first_gap(const join *self) {
    uint64_t place = 0;
    while (place < self->rows && self->row_at[place] != NO_ROW)
        place++;
    return place;
}

static kn_status refuse_places(const join *self, kn_error *error) {
    kn_error missing = {0}, repeated = {0}, stray = {0};
    uint64_t gap = first_gap(self);
    if (gap < self->frames)
        kn_error_write(&missing, KN_OK, 0, "; the id %" PRIu64 " is missing",
                       gap + (uint64_t)self->base);
    if (self->repeated)
        kn_error_write(&repeated, KN_OK, 0, "; the id %.40s is repeated", self->repeated);
    if (self->stray)
        kn_error_write(&stray, KN_OK, 0, "; the id '%.40s' matches no image", self->stray);
    if (!self->reader)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: its ids do not count the frames%s%s; " IF_IN_ORDER, self->table->name,
                       missing.message, repeated.message);
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: has %zu labels, and %s has %" PRIu64 " %s, counted from %" PRId64 "%s%s%s",
                   self->table->name, self->rows, self->reader->name, self->frames,
                   kn_reader_noun(self->reader), self->base, missing.message, repeated.message,
                   stray.message);
}

static kn_status append_rows(const join *self, const uint32_t *row_at, kn_labels *labels,
                             kn_error *error) {
    const kn_label_table *table = self->table;
    KN_TRY(kn_labels_check_count(table->name, self->rows, self->reader, error));
    for (size_t place = 0; place < self->rows; place++) {
        const char *label = kn_strings_at(&table->labels, row_at ? row_at[place] : place);
        KN_TRY(kn_labels_append_cell(labels, label, table->name, error));
    }
    return KN_OK;
}

static const char *example_of(const join *self, const kn_keys *keys) {
    return self->stray ? self->stray : kn_strings_at(&keys->cells, 0);
}

static kn_status append_unchecked(const join *self, const kn_keys *keys, kn_labels *labels,
                                  kn_error *error) {
    KN_TRY(append_rows(self, NULL, labels, error));
    if (keys->rank > KN_KEY_DISTINCT)
        kn_notify(self->context, KN_NOTICE_WARNING,
                  "%s: its keys, such as '%.70s', cannot be matched with %s, so its rows are taken "
                  "in their order",
                  self->table->name, example_of(self, keys), frames_name(self));
    return KN_OK;
}

/* True if no cell comes before the one above it, in the order of a folder's files. */
static bool is_sorted(const kn_strings *cells) {
    for (size_t row = 1; row < cells->count; row++)
        if (strverscmp(kn_strings_at(cells, row - 1), kn_strings_at(cells, row)) > 0)
            return false;
    return true;
}

static bool is_sorted_by_label(const join *self) {
    const kn_strings *labels = &self->table->labels;
    return self->rows >= HANDFUL && is_sorted(labels) &&
           strcmp(kn_strings_at(labels, 0), kn_strings_at(labels, self->rows - 1)) != 0;
}

static bool are_shuffled_numbers(join *self, const kn_strings *names) {
    kn_id_survey numbers = {0};
    for (size_t row = 0; row < self->rows; row++)
        kn_id_survey_add(&numbers, kn_number_in_name(kn_strings_at(names, row)));
    place_from(self, names, kn_number_in_name, numbers.low);
    return !numbers.has_text && numbers.falls && self->placed == self->frames;
}

static kn_status join_names(join *self, kn_labels *labels, kn_error *error) {
    const kn_keys *names = &self->table->names;
    if (names->rank <= KN_KEY_DISTINCT || is_sorted(&names->cells))
        return append_rows(self, NULL, labels, error);
    const char *example = kn_strings_at(&names->cells, 0);
    if (!self->reader && names->rank == KN_KEY_FILE)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: names files, such as '%.70s', out of a folder's order, and a judge "
                       "sees only each frame's index; sort the rows by name or, " IF_IN_ORDER,
                       self->table->name, example);
    if (are_shuffled_numbers(self, &names->cells))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: has numbered names, such as '%.70s', out of order, and %s has no names "
                       "to match; sort the rows by that number or, " IF_IN_ORDER,
                       self->table->name, example, frames_name(self));
    return append_unchecked(self, names, labels, error);
}

/* Every id is a frame's place. */
static kn_status append_placed(const join *self, kn_labels *labels, kn_error *error) {
    const kn_label_table *table = self->table;
    kn_pairing pairing = kn_likelier_pairing(self->reader, &table->labels, self->row_at);
    if (pairing == KN_PAIRING_BY_ORDER) {
        kn_notify(self->context, KN_NOTICE_WARNING,
                  "%s: its ids are shuffled, but its labels fit the frames of %s in the rows' "
                  "order and not by id, so that order is kept",
                  table->name, frames_name(self));
        return append_rows(self, NULL, labels, error);
    }
    bool is_in_doubt = pairing == KN_PAIRING_UNCLEAR && table->ids.rank <= KN_KEY_UNNAMED;
    kn_notify(self->context, is_in_doubt ? KN_NOTICE_WARNING : KN_NOTICE_CHOICE,
              "%s: joined by id, with the first frame as %" PRId64 "%s", table->name, self->base,
              is_in_doubt ? "; " IF_IN_ORDER : "");
    return append_rows(self, self->row_at, labels, error);
}

static kn_status join_ids(join *self, const kn_id_survey *survey, kn_labels *labels,
                          kn_error *error) {
    const kn_keys *ids = &self->table->ids;
    bool is_one_range = (uint64_t)(survey->high - survey->low) + 1 == self->frames;
    place_from(self, &ids->cells, kn_key_number, is_one_range ? survey->low : survey->low > 0);
    if (self->placed == self->rows && self->rows == self->frames)
        return append_placed(self, labels, error);
    /* Rows may have been dropped from both files, which equal counts bear out. */
    bool is_filtered = !survey->falls && self->reader && self->rows == self->frames;
    if (is_nearly_placed(self) && !is_filtered)
        return refuse_places(self, error);
    if (survey->falls && ids->rank >= KN_KEY_ID && is_sorted_by_label(self))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: is sorted by label, and its ids, such as %.40s, are not frame numbers "
                       "in %s; " IF_IN_ORDER,
                       self->table->name, example_of(self, ids), frames_name(self));
    if (self->rows != self->frames && ids->rank > KN_KEY_DISTINCT && 2 * self->placed > self->rows)
        return refuse_places(self, error);
    return append_unchecked(self, ids, labels, error);
}

/* Ids that count the rows, as in tables put end to end, say nothing that their order does not. */
static kn_status choose_join(join *self, kn_labels *labels, kn_error *error) {
    const kn_label_table *table = self->table;
    kn_id_survey survey = kn_id_survey_of(&table->ids.cells);
    bool counts_rows = !survey.skips && !survey.has_text && self->rows == self->frames &&
                       (!survey.falls || survey.last != survey.first);
    if (survey.count && !counts_rows)
        return join_ids(self, &survey, labels, error);
    if (table->names.cells.count && table->ids.rank < KN_KEY_ID)
        return join_names(self, labels, error);
    return append_rows(self, NULL, labels, error);
}

kn_status kn_join_by_order(const kn_label_table *table, kn_reader *reader, kn_labels *labels,
                           kn_context *context, kn_error *error) {
    size_t rows = table->labels.count;
    join self = {.table = table,
                 .reader = reader,
                 .context = context,
                 .rows = rows,
                 .frames = reader ? reader->frames : rows,
                 .row_at = malloc((rows + 1) * sizeof *self.row_at)};
    kn_status status =
        self.row_at ? choose_join(&self, labels, error) : KN_FAIL_MEMORY(error, table->name);
    free(self.row_at);
    return status;
}
