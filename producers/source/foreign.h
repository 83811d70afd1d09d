/* Kinds of file that people bring, and that are not read. */
#ifndef KN_PRODUCERS_SOURCE_FOREIGN_H
#define KN_PRODUCERS_SOURCE_FOREIGN_H

#include "producers/io/input.h"

/* Ends a message about a pipe whose content is of no known kind. */
#define KN_RAW_ADVICE "; raw video needs its size, as in --raw-size 640x480"

/* Refuses the kinds that `input->head` shows. */
kn_status kn_foreign_check_head(const kn_input *input, kn_error *error);

/* Refuses them all. It waits for more than the head, so it is for what will be read whole. */
kn_status kn_foreign_check(kn_input *input, kn_error *error);

/* The error for content that no signature names. */
kn_status kn_foreign_refuse_unknown(const kn_input *input, kn_error *error);

/* Refuses a PDF document, with the command that makes pictures of it. */
kn_status kn_foreign_check_pdf(const kn_input *input, kn_error *error);

#endif
