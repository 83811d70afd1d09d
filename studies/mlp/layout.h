/* Cutting the perceptron's layers into tiles, and laying out the memory that they work in. */
#ifndef KN_STUDIES_MLP_LAYOUT_H
#define KN_STUDIES_MLP_LAYOUT_H

#include "studies/mlp/items.h"

/* A batch is at least 1. */
size_t mlp_side_bytes(const mlp_shape *shape, uint32_t batch, bool is_on_gpu);
mlp_side mlp_side_in(float *memory, const mlp_shape *shape, uint32_t batch, bool is_on_gpu);

#endif
