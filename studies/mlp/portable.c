/* The perceptron's items in the compiler's own vectors, which become SSE2 or NEON. */
#include "studies/mlp/mlp.h"

#define VECTOR_BYTES 16
#include "studies/mlp/vector.h"

void mlp_item_portable(const void *plan, const kn_task *task, uint32_t item, void *scratch) {
    run_item(plan, task, item, scratch);
}
