/* The public calls of kenyon/status.h. They lie apart from error.c, which the command has too. */
#include "kenyon/status.h"

#include <stddef.h>

const char *kn_status_name(kn_status status) {
#define STATUS_TEXT(name, text) text,
    static const char *const names[] = {KN_STATUS_LIST(STATUS_TEXT)};
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

const char *kn_version(void) {
    return KN_VERSION;
}
