#include "kenyon/bundled.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "pipeline/model/format.h"

#define HASH_OF_0_1 UINT64_C(0xfc79908c18ffdece)

/* The assembler copies a file in; as a C array it would take seconds to compile. */
#define INCLUDE_MODEL(symbol, name)                                                                \
    __asm__(".pushsection .rodata\n"                                                               \
            ".hidden " #symbol "_start, " #symbol "_end\n"                                         \
            ".globl " #symbol "_start, " #symbol "_end\n" #symbol                                  \
            "_start: .incbin \"" KN_MODELS_FOLDER "/" name ".kenyon\"\n" #symbol "_end:\n"         \
            ".popsection\n");                                                                      \
    extern const char symbol##_start[], symbol##_end[]

INCLUDE_MODEL(kn_bundled, KN_BUNDLED);
INCLUDE_MODEL(kn_bundled_0_1, KN_BUNDLED_0_1);

static kn_status load(const char *name, const char *start, const char *end, kn_model **model,
                      kn_error *error) {
    FILE *file = fmemopen((void *)start, (uintptr_t)end - (uintptr_t)start, "rb");
    if (!file)
        return KN_FAIL_SYSTEM(error, errno, "cannot open the bundled model");
    kn_status status = kn_model_read(file, name, model, error);
    fclose(file);
    return status;
}

kn_status kn_model_load_builtin(const char *name, kn_model **model, kn_error *error) {
    *model = NULL;
    if (strcmp(name, KN_BUNDLED) == 0)
        return load(name, kn_bundled_start, kn_bundled_end, model, error);
    if (strcmp(name, KN_BUNDLED_0_1) == 0)
        return load(name, kn_bundled_0_1_start, kn_bundled_0_1_end, model, error);
    return KN_FAIL(error, KN_ERR_ARGUMENT,
                   "the built-in models are " KN_BUNDLED " and " KN_BUNDLED_0_1 ", not '%s'", name);
}

kn_status kn_model_load_bundled(kn_model **model, kn_error *error) {
    return kn_model_load_builtin(KN_BUNDLED, model, error);
}

kn_status kn_model_take_earlier_bundled(kn_model *model, uint64_t hash, kn_error *error) {
    if (hash != HASH_OF_0_1)
        return KN_OK;
    kn_model *other;
    KN_TRY(kn_model_load_bundled(&other, error));
    bool is_bundled = kn_model_hash(other) == kn_model_hash(model);
    kn_model_free(other);
    if (!is_bundled)
        return KN_OK;
    KN_TRY(kn_model_load_builtin(KN_BUNDLED_0_1, &other, error));
    kn_model given = *model;
    *model = *other;
    model->save_guard = given.save_guard; /* with the caller's claim */
    given.save_guard = other->save_guard;
    *other = given;
    kn_model_free(other);
    return KN_OK;
}
