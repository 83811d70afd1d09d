/* Decides which pictures' readings are printed: each of a still's, and of a video's the changes. */
#ifndef KN_CLI_OUTPUT_READING_PRINTER_H
#define KN_CLI_OUTPUT_READING_PRINTER_H

#include "cli/output/picture_answers.h"
#include "cli/output/readings.h"
#include "cli/session/input.h"

typedef struct reading_printer reading_printer;

/* Prints the header, if there is one. Close it after a failure too. */
outcome reading_printer_open(reading_printer **opened, FILE *out, answer_format format,
                             const options *given, const input *in, namer names);

/* Whether a digit that is unsure is still shown as the best guess. */
bool reading_printer_keeps_guesses(const reading_printer *self);

/* These three are false when out of memory. The second is for when no answer has come. */
bool reading_printer_add(reading_printer *self, const picture_answers *picture);
bool reading_printer_catch_up(reading_printer *self);
bool reading_printer_finish(reading_printer *self);

/* Accepts NULL. */
void reading_printer_close(reading_printer *self);

#endif
