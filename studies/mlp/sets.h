/* The perceptron's CPU items. Each set is mlp_vector.h, compiled for one kind of processor. */
#ifndef KN_STUDIES_MLP_SETS_H
#define KN_STUDIES_MLP_SETS_H

#include "studies/mlp/items.h"

typedef void mlp_item_body(const void *plan, const kn_task *task, uint32_t item, void *scratch);

mlp_item_body mlp_item_portable;

#ifdef __x86_64__
mlp_item_body mlp_item_avx2, mlp_item_avx512;
#endif

#endif
