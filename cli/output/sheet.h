/* --seen: the first frames that the network was given, side by side in one picture. */
#ifndef KN_CLI_OUTPUT_SHEET_H
#define KN_CLI_OUTPUT_SHEET_H

#include <stddef.h>
#include <stdint.h>

#include "cli/message.h"

typedef struct sheet {
    uint8_t *frames; /* NULL unless it is open */
    uint32_t width, height;
    size_t count;
} sheet;

outcome sheet_open(sheet *s, uint32_t width, uint32_t height);
void sheet_add(sheet *s, const uint8_t *frames, size_t count);
outcome sheet_save(const sheet *s, const char *path);
void sheet_close(sheet *s);

#endif
