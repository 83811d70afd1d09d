#include "cli/output/readings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output/tally.h"
#include "display/text.h"

typedef struct listing {
    const picture_answers *picture;
    const char *pattern;
    const char *prefix; /* of a row; or a record's source */
    answer_format format;
    namer names;
    size_t listed;
    uint32_t row; /* of the last */
} listing;

static void add_to_row(FILE *out, const listing *list, const kn_reading *reading) {
    if (list->listed && reading->box.row == list->row)
        fputc(' ', out);
    else
        fprintf(out, "%s%s", list->listed ? "\n" : "", list->prefix);
    text_print(out, reading->text, QUOTE_PLAIN);
}

/* A spreadsheet takes -12.5 for a number, not for a formula. */
static void put_csv_text(FILE *out, const char *text) {
    bool is_plain_number = text[0] == '-' && !text[1 + strspn(text + 1, "0123456789.")];
    text_print(out, text, is_plain_number ? QUOTE_PLAIN : QUOTE_CSV);
}

static void add_record(FILE *out, const listing *list, const kn_reading *reading) {
    const kn_origin *origin = &list->picture->origins[reading->first];
    const kn_box *box = &reading->box;
    unsigned thousandths = thousandths_of(reading->confidence), turn = 90U * origin->hint.turn;
    bool is_csv = list->format == FORMAT_CSV;
    char id[KN_ID_SIZE];
    list->names.id(list->names.owner, list->picture->answers[reading->first].sequence, id);
    fprintf(out, is_csv ? "%s%s," : "{\"id\":\"%s%s\",\"source\":", id, KN_READING_ID_SUFFIX);
    text_print(out, list->prefix, is_csv ? QUOTE_CSV : QUOTE_JSON);
    fprintf(out, is_csv ? ",%" PRIu64 "," : ",\"picture\":%" PRIu64 ",\"text\":", origin->picture);
    if (is_csv)
        put_csv_text(out, reading->text);
    else
        text_print(out, reading->text, QUOTE_JSON);
    fprintf(out,
            is_csv ? ",%s,%u.%03u,%u,%u,%u,%u,%u,%u\n"
                   : ",\"value\":%s,\"confidence\":%u.%03u,\"row\":%u,\"box\":[%u,%u,%u,%u],"
                     "\"turn\":%u}\n",
            is_csv || *reading->value ? reading->value : "null", thousandths / 1000,
            thousandths % 1000, box->row, box->x, box->y, box->width, box->height, turn);
}

static char *list_all(listing list) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    kn_reading reading = {0};
    kn_status status = KN_OK;
    if (!out)
        return NULL;
    while ((status = kn_next_reading(list.picture->digits, list.picture->count, list.pattern,
                                     &reading, NULL)) == KN_OK) {
        (list.format == FORMAT_TEXT ? add_to_row : add_record)(out, &list, &reading);
        list.listed++;
        list.row = reading.box.row;
    }
    if (list.format == FORMAT_TEXT && list.listed)
        fputc('\n', out);
    if (fclose(out) == 0 && status == KN_ENDED)
        return text;
    free(text);
    return NULL;
}

char *readings_as_rows(const picture_answers *picture, const char *pattern, const char *prefix) {
    return list_all((listing){picture, pattern, prefix, .format = FORMAT_TEXT});
}

char *readings_as_records(const picture_answers *picture, const char *pattern, answer_format format,
                          const char *source, namer names) {
    return list_all((listing){picture, pattern, source, format, .names = names});
}
