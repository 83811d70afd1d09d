/* Prints answers on stdout, as fast as the pipeline gives them. */
#ifndef KN_CLI_OUTPUT_PRINTER_H
#define KN_CLI_OUTPUT_PRINTER_H

#include "cli/output/readings.h"
#include "cli/session/input.h"

typedef struct printer printer;

/* Whether pictures are printed as readings. The input must then keep its log. */
bool prints_readings(const options *given, answer_format format);

/* Pictures also go to the input's annotator, which is all that happens with FORMAT_NONE. */
outcome printer_open(printer **opened, answer_format format, const options *given, const input *in,
                     namer names);
void printer_add(printer *p, const kn_answer *answers, const kn_origin *origins, size_t count);
void printer_flush(printer *p);

/* Flushes, also a last picture that lacks some of its digits. */
void printer_finish(printer *p);

/* The errno of the first write that failed, after which nothing more is written; else 0. */
int printer_error(const printer *p);

/* Accepts NULL. */
void printer_close(printer *p);

#endif
