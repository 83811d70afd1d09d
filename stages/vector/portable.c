/* The kernels in the compiler's own vectors, which become SSE2 or NEON. */
#include "stages/ops.h"

#define VECTOR_BYTES 16
#include "stages/vector/kernels.h"

void kn_ops_portable(kn_ops *ops) {
    fill_ops(ops);
}
