#include "kenyon/bundled.h"

#include <errno.h>

#include "base/error.h"
#include "pipeline/model/format.h"

/* The assembler copies the file in; as a C array it would take seconds to compile. */
__asm__(".pushsection .rodata\n"
        ".hidden kn_bundled_start, kn_bundled_end\n"
        ".globl kn_bundled_start, kn_bundled_end\n"
        "kn_bundled_start: .incbin \"" KN_BUNDLED_PATH "\"\n"
        "kn_bundled_end:\n"
        ".popsection\n");

extern const char kn_bundled_start[], kn_bundled_end[];

kn_status kn_model_load_bundled(kn_model **model, kn_error *error) {
    *model = NULL;
    size_t size = (uintptr_t)kn_bundled_end - (uintptr_t)kn_bundled_start;
    FILE *file = fmemopen((void *)kn_bundled_start, size, "rb");
    if (!file)
        return KN_FAIL_SYSTEM(error, errno, "cannot open the bundled model");
    kn_status status = kn_model_read(file, "bundled", model, error);
    fclose(file);
    return status;
}
