/* Boxes and lettering on an RGB copy of a grey picture. */
#ifndef KN_CLI_OUTPUT_DRAWING_H
#define KN_CLI_OUTPUT_DRAWING_H

#include "cli/output/picture_answers.h"

/* Gives width * height * 3 bytes, which the caller frees, or NULL. `answers` may be NULL. */
uint8_t *drawing_of(const uint8_t *grey, uint32_t width, uint32_t height, const scene *answers);

#endif
