#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void kn_error_write(kn_error *error, kn_status status, int code, const char *format, ...) {
    if (!error)
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    if (code) {
        char text[128];
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used, ": %s",
                 strerror_r(code, text, sizeof text));
    }
}
