/* All that a line says about a source, a class or a label is quoted once, with its punctuation, so
 * that a line is a few copies and two numbers. */
#include "cli/output/printer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/output/layout.h"
#include "cli/output/reading_printer.h"
#include "cli/output/tally.h"
#include "display/text.h"

enum { FLUSH_AT = 1 << 18, NUMBERS_SIZE = 256 };
enum { LONGEST_PIECE = 6 * PATH_MAX + 64 }; /* of those to come: a class, or a file in a folder */
enum { RUN_LINES = 256, MOST_RUNS = 16, LINES_SIZE = 1 << 22 };

typedef struct piece {
    char *text;
    size_t length;
} piece;

struct printer {
    answer_format format;
    const layout *layout;
    const input *input;
    double min_confidence;
    picture_answers *picture;  /* NULL unless the sources have pictures */
    reading_printer *readings; /* NULL if pictures get a record for each digit, or nothing */
    FILE *readings_out;        /* which leads into the buffer */
    namer names;
    uint32_t class_count;
    uint64_t class_hash; /* of their names */
    piece ranked[KN_MAX_CLASSES];
    char *buffer, *end;
    char *lines; /* LINES_SIZE bytes for the workers, once they are needed */
    int error;
    size_t longest_piece, piece_count;
    piece *sources, *unsure, *classes, *labels; /* within `pieces` */
    piece pieces[];
};

static piece make_piece(const printer *p, const char *name, const char *const around[2]) {
    char *quoted = text_quoted(name, p->layout->quoting), *text = NULL;
    int length = quoted ? asprintf(&text, "%s%s%s", around[0], quoted, around[1]) : -1;
    free(quoted);
    return length < 0 ? (piece){0} : (piece){text, (size_t)length};
}

static outcome add_piece(printer *p, const char *name, const char *const around[2]) {
    piece made = p->pieces[p->piece_count++] = make_piece(p, name, around);
    if (p->longest_piece < made.length)
        p->longest_piece = made.length;
    return made.text ? DONE : FAIL_MEMORY();
}

static char *put_text(char *at, const char *text) {
    while (text && *text)
        *at++ = *text++;
    return at;
}

/* A judge outside may name a new class at any time. */
static outcome add_classes(printer *p) {
    for (const char *name; (name = p->names.class_name(p->names.owner, p->class_count));) {
        TRY(add_piece(p, name, p->layout->around_answer));
        if (p->input->ranking &&
            !(p->ranked[p->class_count] = make_piece(p, name, p->layout->around_ranked)).text)
            return FAIL_MEMORY();
        p->class_hash = kn_hash_text(p->class_hash + 1, name);
        p->class_count++;
    }
    return DONE;
}

static void forget_classes(printer *p) {
    while (p->pieces + p->piece_count > p->classes)
        free(p->pieces[--p->piece_count].text);
    p->class_hash = p->class_count = 0;
}

static bool have_classes_changed(const printer *p) {
    uint64_t hash = 0;
    const char *name;
    for (uint32_t i = 0; i < p->class_count && (name = p->names.class_name(p->names.owner, i)); i++)
        hash = kn_hash_text(hash + 1, name);
    return hash != p->class_hash;
}

static outcome add_pieces(printer *p, const input *in) {
    p->sources = p->pieces;
    for (size_t i = 0; i < in->count; i++)
        TRY(add_piece(p, input_part(in, i).name, p->layout->around_source));
    p->labels = p->pieces + p->piece_count;
    for (uint32_t i = 0; i < in->info.labels; i++)
        TRY(add_piece(p, kn_source_label_name(in->source, i), p->layout->around_label));
    p->unsure = p->pieces + p->piece_count;
    TRY(add_piece(p, "unsure", p->layout->around_answer));
    p->classes = p->pieces + p->piece_count;
    return add_classes(p);
}

static void flush_if_full(printer *p) {
    if (p->end - p->buffer >= FLUSH_AT)
        printer_flush(p);
}

static ssize_t add_bytes(void *context, const char *bytes, size_t size) {
    printer *p = context;
    for (size_t i = 0; i < size; i++) {
        *p->end++ = bytes[i];
        flush_if_full(p);
    }
    return (ssize_t)size;
}

bool prints_readings(const options *given, answer_format format) {
    return format == FORMAT_TEXT ||
           (format != FORMAT_NONE && (given->pictures.readings || given->source.fields));
}

static outcome open_readings(printer *p, const options *given) {
    if (!(p->readings_out = fopencookie(p, "w", (cookie_io_functions_t){.write = add_bytes})))
        return FAIL_MEMORY();
    TRY(reading_printer_open(&p->readings, p->readings_out, p->format, given, p->input, p->names));
    fflush(p->readings_out);
    return DONE;
}

outcome printer_open(printer **opened, answer_format format, const options *given, const input *in,
                     namer names) {
    size_t pieces = in->count + 1 + KN_MAX_CLASSES + in->info.labels;
    printer *p = *opened = calloc(1, sizeof *p + pieces * sizeof(piece));
    if (!p)
        return FAIL_MEMORY();
    p->layout = &layouts[format];
    p->format = format;
    p->input = in;
    p->min_confidence = given->min_confidence;
    p->names = names;
    TRY(add_pieces(p, in));
    /* Four pieces: the fourth covers the layout's own text before the id. */
    size_t longest_line = 4 * KN_MAX(p->longest_piece, LONGEST_PIECE) + KN_ID_SIZE + NUMBERS_SIZE;
    if (!(p->buffer = malloc(FLUSH_AT + longest_line)))
        return FAIL_MEMORY();
    if (in->info.has_pictures && !(p->picture = calloc(1, sizeof *p->picture)))
        return FAIL_MEMORY();
    p->end = p->buffer;
    if (p->picture && prints_readings(given, format))
        TRY(open_readings(p, given));
    if (p->readings && format != FORMAT_TEXT)
        return DONE;
    p->end = put_text(p->end, p->layout->header);
    p->end = put_text(p->end, p->picture ? p->layout->box_header : NULL);
    for (uint32_t i = 1; p->layout->header && in->ranking && i <= ranking_length(in->ranking); i++)
        p->end += sprintf(p->end, ",top%u,probability%u", i, i);
    p->end = put_text(p->end, p->layout->header ? "\n" : NULL);
    return DONE;
}

static char *put_piece(char *at, const piece *what) {
    return mempcpy(at, what->text, what->length);
}

static char *put_number(char *at, uint64_t number) {
    char digits[20], *first = digits + sizeof digits;
    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    return mempcpy(at, first, (size_t)(digits + sizeof digits - first));
}

/* From 0.000 to 1.000. */
static char *put_confidence(char *at, float confidence) {
    unsigned thousandths = thousandths_of(confidence);
    *at++ = (char)('0' + thousandths / 1000);
    *at++ = '.';
    for (unsigned unit = 100; unit; unit /= 10)
        *at++ = (char)('0' + thousandths / unit % 10);
    return at;
}

static char *put_box(const layout *l, char *at, const kn_origin *origin) {
    if (!(origin->flags & KN_FROM_PICTURE))
        return put_text(at, l->no_box);
    const uint64_t numbers[] = {origin->picture, origin->row,   origin->x,
                                origin->y,       origin->width, origin->height};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        at = put_number(put_text(at, l->before_number[i]), numbers[i]);
    at = put_text(at, l->after_box);
    return origin->track ? put_number(put_text(at, l->before_track), origin->track)
                         : put_text(at, l->no_track);
}

static void write_all(printer *p, const char *at, const char *end) {
    while (at < end && !p->error) {
        ssize_t written = write(STDOUT_FILENO, at, (size_t)(end - at));
        if (written >= 0)
            at += written;
        else if (errno == EAGAIN) /* whoever shares the descriptor has made it non-blocking */
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            p->error = errno;
    }
}

/* Without its end. */
static char *put_line(const printer *p, char *at, const piece *source, const kn_answer *answer,
                      const kn_origin *origin) {
    const layout *l = p->layout;
    if (l->before_id) {
        at = stpcpy(at, l->before_id);
        p->names.id(p->names.owner, answer->sequence, at);
        at += strlen(at);
    }
    at = put_number(put_piece(at, source), origin->index);
    bool is_sure = !is_unsure(answer, p->min_confidence);
    at = put_piece(at, is_sure ? &p->classes[answer->class_index] : p->unsure);
    at = put_confidence(at, answer->confidence);
    at = origin->label == KN_NO_LABEL ? put_text(at, l->no_label)
                                      : put_piece(at, &p->labels[origin->label]);
    return p->picture ? put_box(l, at, origin) : at;
}

static void add_top(printer *p) {
    const layout *l = p->layout;
    ranked_class top[KN_MAX_CLASSES];
    if (!ranking_take(p->input->ranking, top)) {
        p->error = ENOMEM;
        return;
    }
    for (uint32_t i = 0; i < ranking_length(p->input->ranking); i++) {
        flush_if_full(p);
        p->end = put_text(p->end, i ? l->between_ranked : l->before_top);
        p->end =
            put_confidence(put_piece(p->end, &p->ranked[top[i].class_index]), top[i].probability);
    }
    p->end = put_text(p->end, l->after_top);
}

static void add_line(printer *p, const piece *source, const kn_answer *answer,
                     const kn_origin *origin) {
    p->end = put_line(p, p->end, source, answer, origin);
    if (p->input->ranking)
        add_top(p);
    p->end = put_text(p->end, p->layout->line_end);
    flush_if_full(p);
}

/* --- Many lines at once, by the workers --- */

/* Each run of lines has room of its own. */
typedef struct formatting {
    const printer *printer;
    const kn_answer *answers;
    const kn_origin *origins;
    size_t longest_line;
    piece runs[MOST_RUNS];
} formatting;

/* It stops at a class that has no piece yet. */
static size_t format_range(void *context, size_t first, size_t end) {
    formatting *self = context;
    const printer *p = self->printer;
    char *start = p->lines + first * self->longest_line, *at = start;
    size_t line = first;
    for (; line < end && self->answers[line].class_index < p->class_count; line++) {
        at = put_line(p, at, &p->sources[self->origins[line].part], &self->answers[line],
                      &self->origins[line]);
        at = put_text(at, p->layout->line_end);
    }
    self->runs[first / RUN_LINES] = (piece){start, (size_t)(at - start)};
    return line;
}

/* Gives the number of lines that it has written; 0 leaves them to the caller. */
static size_t write_lines(printer *p, const kn_answer *answers, const kn_origin *origins,
                          size_t count) {
    formatting job = {p, answers, origins,
                      .longest_line = 3 * p->longest_piece + KN_ID_SIZE + NUMBERS_SIZE};
    count = KN_MIN(count, KN_MIN(LINES_SIZE / job.longest_line, (size_t)MOST_RUNS * RUN_LINES));
    if (count < RUN_LINES || (!p->lines && !(p->lines = malloc(LINES_SIZE))))
        return 0;
    count =
        kn_workers_spread(p->input->workers, KN_WORK_FORMAT, count, RUN_LINES, format_range, &job);
    printer_flush(p);
    for (const piece *run = job.runs; (size_t)(run - job.runs) * RUN_LINES < count; run++)
        if (run->length)
            write_all(p, run->text, run->text + run->length);
    return count;
}

/* --- Pictures --- */

static void note_printed(printer *p, bool is_made) {
    if (!is_made)
        p->error = ENOMEM;
    if (p->readings)
        fflush(p->readings_out);
}

static bool add_digit_records(printer *p) {
    picture_answers *picture = p->picture;
    const input *in = p->input;
    if ((picture->origins[0].flags & KN_FROM_VIDEO) && !in->info.shuffled &&
        picture_answers_track(picture) != DONE)
        return false;
    piece source = make_piece(p, kn_source_origin_name(in->source, &picture->origins[0]),
                              p->layout->around_source);
    bool is_made = source.text;
    for (size_t i = 0; is_made && i < picture->count; i++)
        add_line(p, &source, &picture->answers[i], &picture->origins[i]);
    free(source.text);
    return is_made;
}

static bool add_picture(printer *p) {
    picture_answers *picture = p->picture;
    bool keeps_guesses = p->readings && reading_printer_keeps_guesses(p->readings);
    for (size_t i = 0; i < picture->count; i++)
        picture_answers_name(
            picture, i,
            !keeps_guesses && is_unsure(&picture->answers[i], p->min_confidence)
                ? NULL
                : p->names.class_name(p->names.owner, picture->answers[i].class_index));
    if (p->input->annotator)
        annotator_write(p->input->annotator, picture);
    if (p->readings)
        return reading_printer_add(p->readings, picture);
    return p->format == FORMAT_NONE || add_digit_records(p);
}

static void end_picture(printer *p) {
    if (p->picture->count)
        note_printed(p, add_picture(p));
    p->picture->count = 0;
}

void printer_add(printer *p, const kn_answer *answers, const kn_origin *origins, size_t count) {
    size_t i = 0;
    if (count > 0 && p->names.is_remote && have_classes_changed(p))
        forget_classes(p);
    bool are_plain = !p->picture && !p->input->ranking && p->format != FORMAT_NONE;
    for (size_t written = are_plain; written; i += written)
        written = write_lines(p, answers + i, origins + i, count - i);
    for (; i < count; i++) {
        if (answers[i].class_index >= p->class_count && add_classes(p) != DONE) {
            p->error = ENOMEM;
            return;
        }
        if (p->picture && !picture_answers_accepts(p->picture, &origins[i]))
            end_picture(p);
        if (!p->picture || !(origins[i].flags & KN_FROM_PICTURE)) {
            if (p->format != FORMAT_NONE)
                add_line(p, &p->sources[origins[i].part], &answers[i], &origins[i]);
        } else if (picture_answers_add(p->picture, &answers[i], &origins[i])) {
            end_picture(p);
        }
    }
    if (p->readings)
        note_printed(p, reading_printer_catch_up(p->readings));
}

void printer_finish(printer *p) {
    if (p->picture)
        end_picture(p);
    if (p->readings)
        note_printed(p, reading_printer_finish(p->readings));
    printer_flush(p);
}

void printer_flush(printer *p) {
    write_all(p, p->buffer, p->end);
    p->end = p->buffer;
}

int printer_error(const printer *p) {
    return p->error;
}

void printer_close(printer *p) {
    if (!p)
        return;
    for (size_t i = 0; i < KN_MAX_CLASSES; i++)
        free(p->ranked[i].text);
    for (size_t i = 0; i < p->piece_count; i++)
        free(p->pieces[i].text);
    if (p->picture)
        picture_answers_clear(p->picture);
    free(p->picture);
    reading_printer_close(p->readings);
    if (p->readings_out)
        fclose(p->readings_out);
    free(p->buffer);
    free(p->lines);
    free(p);
}
