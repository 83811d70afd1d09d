#include "producers/source/context.h"

#include <stdarg.h>
#include <stdio.h>

kn_status kn_context_open(kn_context *context, const kn_source_settings *settings,
                          kn_error *error) {
    *context =
        (kn_context){.settings = settings, .width = settings->width, .height = settings->height};
    return kn_stop_open(&context->stop, error);
}

void kn_context_close(kn_context *context) {
    kn_framer_close(&context->framer);
    kn_picture_clear(&context->picture);
    kn_stop_close(&context->stop);
}

void kn_notify(kn_context *context, kn_notice kind, const char *format, ...) {
    const kn_source_settings *settings = context->settings;
    context->skipped += kind == KN_NOTICE_SKIPPED;
    if (!settings->on_notice)
        return;
    char message[2 * sizeof(kn_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    settings->on_notice(settings->context, kind, message);
}
