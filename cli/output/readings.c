#include "cli/output/readings.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "cli/output/tally.h"
#include "display/text.h"

typedef struct listing {
    FILE *out;
    const reading_style *style;
    const answered_picture *picture;
    size_t listed;
    kn_reading reading;
    const char *field; /* that reading's name, or NULL */
    kn_status status;
} listing;

static bool next_reading(listing *list) {
    const answered_picture *picture = list->picture;
    const kn_fields *fields = list->style->fields;
    size_t index = picture->field == ALL_FIELDS ? list->listed
                   : list->listed               ? ALL_FIELDS
                                                : picture->field;
    const kn_field *field = kn_fields_at(fields, index);
    list->field = field ? field->name : NULL;
    list->status = field    ? kn_field_reading(fields, index, picture->digits, picture->count,
                                               &list->reading, NULL)
                   : fields ? KN_ENDED
                            : kn_next_reading(picture->digits, picture->count, list->style->pattern,
                                              &list->reading, NULL);
    list->listed += list->status == KN_OK;
    return list->status == KN_OK;
}

static bool end_listing(listing *list) {
    kn_reading_clear(&list->reading);
    return list->status == KN_ENDED;
}

static const kn_origin *origin_of(const listing *list) {
    return &list->picture->seen.origin;
}

static const char *source_of(const listing *list) {
    return kn_source_origin_name(list->style->source, origin_of(list));
}

static uint64_t page_of(const listing *list) {
    return kn_source_origin_page(list->style->source, origin_of(list));
}

/* --- Text --- */

static void start_line(const listing *list) {
    const kn_origin *origin = origin_of(list);
    if (list->style->names_source) {
        text_print(list->out, source_of(list), QUOTE_PLAIN);
        fputc('\t', list->out);
    }
    if (origin->flags & (KN_FROM_VIDEO | KN_FROM_PAGES))
        fprintf(list->out, "%" PRIu64 "\t",
                origin->flags & KN_FROM_VIDEO ? origin->picture : page_of(list));
    if (list->field) {
        text_print(list->out, list->field, QUOTE_PLAIN);
        fputc('\t', list->out);
    }
}

static void print_lines(listing *list) {
    for (uint32_t row = 0; next_reading(list); row = list->reading.box.row) {
        bool starts_line = list->listed == 1 || list->reading.box.row != row;
        if (list->listed > 1)
            fputc(starts_line ? '\n' : ' ', list->out);
        if (starts_line)
            start_line(list);
        text_print(list->out, list->reading.text, QUOTE_PLAIN);
    }
    if (list->listed)
        fputc('\n', list->out);
}

/* --- Records --- */

#define RECORD_HEADER                                                                              \
    "id,source,picture,text,value,confidence,row,x,y,width,height,turn,field,page,time,date,"      \
    "implausible"

static bool is_csv(const listing *list) {
    return list->style->format == FORMAT_CSV;
}

/* Starts a column after the first. JSON leaves out one that is not there. */
static bool start_column(const listing *list, const char *key, bool is_there) {
    if (is_csv(list))
        fputc(',', list->out);
    else if (is_there)
        fprintf(list->out, ",\"%s\":", key);
    return is_there;
}

/* A spreadsheet takes -12.5 for a number, not for a formula. */
static void put_text(const listing *list, const char *text) {
    bool is_negative = text[0] == '-' && !text[1 + strspn(text + 1, "0123456789.")];
    text_print(list->out, text, !is_csv(list) ? QUOTE_JSON : is_negative ? QUOTE_PLAIN : QUOTE_CSV);
}

static void put_text_column(const listing *list, const char *key, const char *text) {
    if (start_column(list, key, text))
        put_text(list, text);
}

static void put_id(const listing *list) {
    char id[KN_ID_SIZE];
    const namer *names = &list->style->names;
    fputs(is_csv(list) ? "" : "{\"id\":", list->out);
    if (!*list->reading.text) {
        fputs(is_csv(list) ? "" : "null", list->out);
        return;
    }
    names->id(names->owner, list->picture->sequence + list->reading.first, id);
    fprintf(list->out, is_csv(list) ? "%s%s" : "\"%s%s\"", id, KN_READING_ID_SUFFIX);
}

static void put_place(const listing *list) {
    const kn_reading *reading = &list->reading;
    const kn_box *box = &reading->box;
    unsigned turn = *reading->text ? 90U * list->picture->digits[reading->first].hint.turn : 0;
    if (box->width)
        fprintf(list->out,
                is_csv(list) ? ",%u,%u,%u,%u,%u,%u"
                             : ",\"row\":%u,\"box\":[%u,%u,%u,%u],\"turn\":%u",
                box->row, box->x, box->y, box->width, box->height, turn);
    else if (is_csv(list))
        fputs(",,,,,,", list->out);
}

static void put_time(const listing *list) {
    const logged_picture *seen = &list->picture->seen;
    double time = seen->time + (seen->is_on_clock ? kn_unix_offset() : 0);
    if (start_column(list, "time", seen->origin.flags & KN_FROM_VIDEO))
        fprintf(list->out, "%.3f", time);
    put_text_column(list, "date", seen->is_on_clock ? kn_date_of(time).text : NULL);
}

static void print_record(const listing *list) {
    const kn_reading *reading = &list->reading;
    unsigned thousandths = thousandths_of(reading->confidence);
    put_id(list);
    put_text_column(list, "source", source_of(list));
    start_column(list, "picture", true);
    fprintf(list->out, "%" PRIu64, origin_of(list)->picture);
    put_text_column(list, "text", reading->text);
    start_column(list, "value", true);
    fputs(*reading->value || is_csv(list) ? reading->value : "null", list->out);
    start_column(list, "confidence", true);
    fprintf(list->out, "%u.%03u", thousandths / 1000, thousandths % 1000);
    put_place(list);
    put_text_column(list, "field", list->field);
    if (start_column(list, "page", origin_of(list)->flags & KN_FROM_PAGES))
        fprintf(list->out, "%" PRIu64, page_of(list));
    put_time(list);
    put_text_column(list, "implausible", kn_plausibility_name(list->picture->plausibility));
    fputs(is_csv(list) ? "\n" : "}\n", list->out);
}

static void print_records(listing *list) {
    while (next_reading(list))
        print_record(list);
    if (list->listed || list->status != KN_ENDED || !(origin_of(list)->flags & KN_FROM_VIDEO))
        return;
    listing blank = *list;
    blank.reading = (kn_reading){.text = "", .value = "", .confidence = 1};
    print_record(&blank);
}

/* --- A form's row --- */

/* In CSV they share a cell. */
static void put_unsure(const listing *list, const char *const *names, size_t count) {
    char cell[KN_MAX_FIELDS * (KN_MAX_NAME + 2) + 1] = "", *end = cell;
    fputs(is_csv(list) ? "," : "},\"unsure\":[", list->out);
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(stpcpy(end, i ? "; " : ""), names[i]);
        if (!is_csv(list)) {
            fputs(i ? "," : "", list->out);
            put_text(list, names[i]);
        }
    }
    if (is_csv(list))
        put_text(list, cell);
    fputs(is_csv(list) ? "\n" : "]}\n", list->out);
}

static void print_row(listing *list) {
    const char *unsure[KN_MAX_FIELDS];
    size_t count = 0;
    fputs(is_csv(list) ? "" : "{\"source\":", list->out);
    put_text(list, source_of(list));
    fprintf(list->out, is_csv(list) ? ",%" PRIu64 : ",\"page\":%" PRIu64 ",\"fields\":{",
            page_of(list));
    while (next_reading(list)) {
        fputs(is_csv(list) || list->listed > 1 ? "," : "", list->out);
        if (!is_csv(list)) {
            put_text(list, list->field);
            fputc(':', list->out);
        }
        put_text(list, list->reading.text);
        if (is_below(list->reading.confidence, list->style->unsure_below))
            unsure[count++] = list->field;
    }
    put_unsure(list, unsure, count);
}

static outcome check_column_names(const kn_fields *fields) {
    static const char *const taken[] = {"source", "file", "page", "unsure"};
    for (size_t i = 0; kn_fields_at(fields, i); i++)
        for (size_t j = 0; j < sizeof taken / sizeof *taken; j++)
            if (strcmp(kn_fields_at(fields, i)->name, taken[j]) == 0)
                return MISUSE("the column name '%s' is reserved in a form's table; give the field "
                              "another name",
                              taken[j]);
    return DONE;
}

outcome readings_print_header(FILE *out, const reading_style *style) {
    if (style->format != FORMAT_CSV)
        return DONE;
    if (style->is_table)
        TRY(check_column_names(style->fields));
    fputs(style->is_table ? "source,page," : RECORD_HEADER "\n", out);
    for (size_t i = 0; style->is_table && kn_fields_at(style->fields, i); i++) {
        text_print(out, kn_fields_at(style->fields, i)->name, QUOTE_CSV);
        fputc(',', out);
    }
    fputs(style->is_table ? "unsure\n" : "", out);
    return DONE;
}

bool readings_print(FILE *out, const reading_style *style, const answered_picture *picture) {
    listing list = {out, style, .picture = picture};
    (style->format == FORMAT_TEXT ? print_lines
     : style->is_table            ? print_row
                                  : print_records)(&list);
    return end_listing(&list);
}

bool readings_as_one(const reading_style *style, const answered_picture *picture,
                     kn_reading *whole) {
    size_t size;
    *whole = (kn_reading){.confidence = 1};
    listing list = {open_memstream(&whole->text, &size), style, .picture = picture};
    for (uint32_t row = 0; list.out && next_reading(&list); row = list.reading.box.row) {
        if (list.listed > 1)
            fputc(list.reading.box.row == row ? ' ' : '\n', list.out);
        fputs(list.reading.text, list.out);
        whole->confidence = fminf(whole->confidence, list.reading.confidence);
        free(whole->value);
        whole->value = list.listed == 1 ? strdup(list.reading.value) : NULL;
    }
    whole->value = list.listed == 1 ? whole->value : strdup("");
    bool is_written = list.out && fclose(list.out) == 0;
    return end_listing(&list) && is_written && whole->text && whole->value;
}
