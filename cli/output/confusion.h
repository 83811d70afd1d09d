#ifndef KN_CLI_OUTPUT_CONFUSION_H
#define KN_CLI_OUTPUT_CONFUSION_H

#include <stdio.h>

#include "cli/output/tally.h"

/* Prints the confusion matrix, or its commonest mistakes when it is too wide for a screen. */
void confusion_print(FILE *out, const tally *t, const kn_model *model);

#endif
