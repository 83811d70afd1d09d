/* A report as one HTML page, which loads nothing and has no script. */
#include <stdlib.h>
#include <string.h>

#include "bench/report/report.h"

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2128;background:#fff;margin:2em auto;"
    "max-width:84em;padding:0 1.5em}\n"
    "h2{margin:2em 0 .3em;border-bottom:1px solid #d0d7de}\n"
    "dl{display:grid;grid-template-columns:max-content auto;gap:.1em "
    "1.5em}dd{margin:0;overflow-wrap:anywhere}\n"
    "dt,p{color:#57606a;overflow-wrap:anywhere}\n"
    ".scroll{overflow-x:auto}\n"
    "table{border-collapse:collapse;font-size:13px;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.2em .6em;text-align:right;white-space:nowrap}.text{text-align:left}\n"
    "th{border-bottom:1px solid #57606a}tbody tr:nth-child(even){background:#f3f5f7}\n"
    "figure{display:inline-block;vertical-align:top;margin:.5em 2em 1em "
    "0;width:560px;max-width:100%}\n"
    "figure.wide{width:960px}summary{cursor:pointer;margin:.6em 0}\n"
    ".found{font-size:17px;max-width:60em}.found li{margin:.3em 0}\n"
    "figcaption{font-weight:600}svg{width:100%;font-size:12px}\n"
    "figure ul{list-style:none;margin:0;padding:0;font-size:13px}\n"
    "figure li{display:inline-block;margin-right:1.2em}li svg{width:28px;height:10px}\n";

void html_text(FILE *out, const char *text) {
    char *plain = text_quoted(text, QUOTE_PLAIN);
    for (const char *at = plain ? plain : "?"; *at; at++) {
        if (strchr("<>&\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    free(plain);
}

static void write_element(FILE *out, const char *tag, const char *attributes, const char *text) {
    fprintf(out, "<%s%s>", tag, attributes);
    html_text(out, text);
    fprintf(out, "</%s>", tag);
}

/* A row, or with TITLES the heads. */
static void write_row(FILE *out, const table *rows, column_set shown, size_t index) {
    fputs("<tr>", out);
    for (const table_column *field = rows->columns; field->key; field++) {
        phrase room;
        if (shown & column_bit(rows, field))
            write_element(out, index == TITLES ? "th" : "td",
                          field->kind == CELL_TEXT ? " class=\"text\"" : "",
                          cell_text(rows, index, field, &room));
    }
    fputs("</tr>\n", out);
}

static void write_table(FILE *out, const table *rows, column_set shown) {
    fputs("<div class=\"scroll\"><table>\n<thead>", out);
    write_row(out, rows, shown, TITLES);
    fputs("</thead><tbody>\n", out);
    for (size_t i = 0; i < rows->count; i++)
        write_row(out, rows, shown, i);
    fputs("</tbody></table></div>\n", out);
}

static void write_meanings(FILE *out, const table *rows, column_set shown) {
    fputs("<details open><summary>What the columns mean</summary>\n<dl>\n", out);
    for (const table_column *field = rows->columns; field->key; field++) {
        const char *meaning = column_meaning(field->key);
        if (meaning && shown & column_bit(rows, field)) {
            write_element(out, "dt", "", field->title);
            write_element(out, "dd", "", meaning);
        }
    }
    fputs("\n</dl></details>\n", out);
}

/* A page is written when all rows are known, so context that varies can have columns. */
static void write_section(FILE *out, const section *shown) {
    const table *rows = &shown->rows;
    column_set varying = table_varying(rows), filled = varying | table_filled(rows, 0);
    write_element(out, "h2", "", shown->title);
    fputs("\n<p>", out);
    html_text(out, table_description(rows, 0, rows->context & ~varying).text);
    fputs("</p>\n", out);
    for (size_t i = 0; i < shown->plot_count; i++)
        plot_svg(out, rows, &shown->plots[i]);
    column_set columns = (rows->shown & filled) | (rows->context & varying);
    write_table(out, rows, columns);
    write_meanings(out, rows, columns);
    for (const char *rest = shown->remark; rest && *rest; rest += strspn(rest, "\n")) {
        char line[256];
        snprintf(line, sizeof line, "%.*s", (int)strcspn(rest, "\n"), rest);
        write_element(out, "p", "", line);
        rest += strlen(line);
    }
}

static void write_conclusions(FILE *out, const report *whole) {
    fputs("\n<h2>What this run found</h2>\n<ul class=\"found\">\n", out);
    for (size_t i = 0; i < whole->conclusion_count; i++)
        write_element(out, "li", "", whole->conclusions[i]);
    fputs("\n</ul>\n", out);
}

static void write_timelines(FILE *out, const report *whole) {
    fputs("<h2>The schedules over the same stretch of time</h2>\n", out);
    write_element(out, "p", "", whole->timeline_caption);
    fputs("\n<figure class=\"wide\">\n", out);
    timelines_svg(out, whole->timelines, whole->timeline_count);
    fputs("</figure>\n", out);
}

bool report_html(FILE *out, const report *whole) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width\">\n",
          out);
    write_element(out, "title", "", whole->title);
    fprintf(out, "\n<style>\n%s</style>\n", style);
    write_element(out, "h1", "", whole->title);
    if (whole->conclusion_count)
        write_conclusions(out, whole);
    if (whole->timeline_count)
        write_timelines(out, whole);
    fputs("\n<h2>The machine and the run</h2>\n<dl>\n", out);
    for (size_t i = 0; i < whole->fact_count; i++) {
        write_element(out, "dt", "", whole->facts[i].key);
        write_element(out, "dd", "", whole->facts[i].text);
    }
    fputs("\n</dl>\n", out);
    for (size_t i = 0; i < whole->section_count; i++)
        if (whole->sections[i].rows.count)
            write_section(out, &whole->sections[i]);
    fputs("</html>\n", out);
    return true;
}
