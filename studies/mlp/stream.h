/* The paper's proposal: the CPU preprocesses a batch while the net classifies the one before. */
#ifndef KN_STUDIES_MLP_STREAM_H
#define KN_STUDIES_MLP_STREAM_H

#include "studies/mlp/features.h"
#include "studies/mlp/mlp.h"

enum { MLP_STREAM_SLOTS = 3 }; /* one each for preprocessing, copying and classifying */

typedef struct mlp_slot {
    float *host_rows, *placed_rows; /* the same if the net is on the CPU */
    kn_ticket prepared, answered;
} mlp_slot;

typedef struct mlp_stream {
    mlp_net *net;
    kn_graph *features; /* of mlp_features_workload; close it before the net's */
    uint32_t count;
    uint8_t *answers;
    mlp_slot slots[MLP_STREAM_SLOTS];
} mlp_stream;

/* For `count` frames, in the reader's batches. Its memory goes with the net's graph. */
kn_status mlp_stream_place(mlp_stream *stream, mlp_net *net, kn_graph *features, uint32_t count,
                           kn_error *error);

/* Goes round the frames from the first. Without `overlaps`, a batch is answered before the next is
 * begun. */
kn_status mlp_stream_run(mlp_stream *stream, uint64_t batches, bool overlaps, kn_error *error);

#endif
