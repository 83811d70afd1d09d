#include "net/wire/warnings.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

void kn_warn_once(kn_warnings *told, const char *warning, kn_listener listener, void *context) {
    if (!warning || !listener || told->count == KN_MOST_WARNINGS)
        return;
    uint32_t checksum = (uint32_t)crc32_z(0, (const Bytef *)warning, strlen(warning));
    for (uint32_t i = 0; i < told->count; i++)
        if (told->checksums[i] == checksum)
            return;
    told->checksums[told->count++] = checksum;
    char text[KN_WARNING_BYTES + 16];
    snprintf(text, sizeof text, "warning: %s", warning);
    listener(context, text);
}
