#include "bench/finder/mnist.h"

#include <stdlib.h>

#include "base/error.h"

static kn_status read_all(kn_source *source, mnist *known, kn_error *error) {
    kn_source_info info;
    kn_source_describe(source, &info, sizeof info);
    if (info.width != MNIST_SIDE || info.height != MNIST_SIDE || info.labels != 10 ||
        info.frames > UINT32_MAX)
        return KN_FAIL(error, KN_ERR_FORMAT, "the examples must be 28x28, with ten labels");
    known->frames = calloc(info.frames, MNIST_PIXELS);
    known->origins = calloc(info.frames, sizeof *known->origins);
    if (!known->frames || !known->origins)
        return KN_FAIL_MEMORY(error, "the examples");
    for (size_t got = 0; known->count < info.frames; known->count += got)
        KN_TRY(kn_source_read(source, known->frames + known->count * MNIST_PIXELS,
                              known->origins + known->count, info.frames - known->count, &got,
                              error));
    return KN_OK;
}

kn_status mnist_load(mnist *known, const char *images, const char *labels, kn_error *error) {
    kn_source *source;
    KN_TRY(kn_source_open(&(kn_source_part){images, labels}, 1, NULL, &source, error));
    kn_status status = read_all(source, known, error);
    kn_source_close(source);
    return status;
}

void mnist_free(mnist *known) {
    free(known->frames);
    free(known->origins);
}
