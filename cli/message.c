#include "cli/message.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"
#include "display/text.h"

static bool notes_are_silent, lines_are_dated;

__attribute__((format(printf, 1, 0))) static void write_line(const char *format, va_list values) {
    char line[10000]; /* room for two paths */
    vsnprintf(line, sizeof line, format, values);
    flockfile(stderr); /* a source's notices come from another thread */
    if (lines_are_dated)
        fprintf(stderr, "%s ", kn_date_of(kn_seconds_now() + kn_unix_offset()).text);
    fputs("kenyon: ", stderr);
    text_print(stderr, line, QUOTE_PLAIN);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void say(const char *format, ...) {
    va_list values;
    va_start(values, format);
    write_line(format, values);
    va_end(values);
}

void note(const char *format, ...) {
    if (notes_are_silent)
        return;
    va_list values;
    va_start(values, format);
    write_line(format, values);
    va_end(values);
}

void silence_notes(void) {
    notes_are_silent = true;
}

void date_messages(void) {
    lines_are_dated = true;
}
