/* Modules: shared objects beside the library that link an optional dependency, so that a run which
 * does not need it never loads it. */
#ifndef KN_BASE_MODULE_H
#define KN_BASE_MODULE_H

#include "kenyon/status.h"

typedef struct kn_module {
    const char *file, *symbol;
    const char *purpose, *dependency; /* for messages: "video", and "FFmpeg" */
} kn_module;

/* Loads it from the library's own folder, and leaves it loaded. `name` is what needs it. */
kn_status kn_module_load(const kn_module *module, const char *name, const void **entry,
                         kn_error *error);

#endif
