/* --annotate: keeps each picture until its answers come, then writes it with them drawn in. */
#ifndef KN_CLI_OUTPUT_ANNOTATOR_H
#define KN_CLI_OUTPUT_ANNOTATOR_H

#include "cli/options/options.h"
#include "cli/output/picture_answers.h"

typedef struct annotator annotator;

/* Before the first read. Creates the folder, if one is needed. */
outcome annotator_open(annotator **opened, const options *given, kn_source *source);

/* On the thread that reads the source. */
void annotator_keep(annotator *a, const kn_picture *picture, const kn_origin *origin);

/* For the oldest picture that was kept. */
void annotator_write(annotator *a, const picture_answers *answers);

/* A failure has been told of, and has interrupted the source. NULL has not failed. */
bool annotator_has_failed(const annotator *a);

/* Accepts NULL. */
void annotator_close(annotator *a);

#endif
