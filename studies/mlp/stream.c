#include "studies/mlp/stream.h"

#include "base/arith.h"
#include "base/error.h"

static uint32_t batch_of(const mlp_stream *stream) {
    return stream->net->plan.sides[MLP_READER].batch;
}

static size_t bytes_of(const mlp_stream *stream, uint32_t rows) {
    return (size_t)rows * stream->net->plan.shape.layers[0].depth * sizeof(float);
}

static mlp_span frames_of(const mlp_stream *stream, uint64_t index) {
    uint32_t number = (uint32_t)(index % kn_ceil_div(stream->count, batch_of(stream)));
    return mlp_take_span(&number, batch_of(stream), stream->count);
}

kn_status mlp_stream_place(mlp_stream *stream, mlp_net *net, kn_graph *features, uint32_t count,
                           kn_error *error) {
    *stream = (mlp_stream){.net = net, .features = features, .count = count};
    const size_t bytes = bytes_of(stream, batch_of(stream));
    for (mlp_slot *slot = stream->slots; slot < stream->slots + MLP_STREAM_SLOTS; slot++) {
        KN_TRY(kn_graph_alloc(net->graph, KN_MEMORY_OF_HOST, bytes, &slot->host_rows, error));
        slot->placed_rows = slot->host_rows;
        if (net->is_on_gpu)
            KN_TRY(
                kn_graph_alloc(net->graph, KN_MEMORY_OF_WORKERS, bytes, &slot->placed_rows, error));
    }
    return kn_graph_alloc(net->graph, KN_MEMORY_OF_HOST, count, &stream->answers, error);
}

static kn_status prepare(mlp_stream *stream, uint64_t index, kn_error *error) {
    mlp_slot *slot = &stream->slots[index % MLP_STREAM_SLOTS];
    mlp_span frames = frames_of(stream, index);
    KN_TRY(kn_graph_wait(stream->net->graph, slot->answered, KN_FOREVER, error));
    return mlp_post_features(stream->features, frames.first, frames.count, slot->host_rows,
                             &slot->prepared, error);
}

static kn_status classify(mlp_stream *stream, uint64_t index, kn_error *error) {
    mlp_net *net = stream->net;
    mlp_slot *slot = &stream->slots[index % MLP_STREAM_SLOTS];
    mlp_span frames = frames_of(stream, index);
    mlp_examples rows = {slot->placed_rows, stream->answers + frames.first, frames.count};
    kn_ticket copied = 0;
    KN_TRY(kn_graph_wait(stream->features, slot->prepared, KN_FOREVER, error));
    if (net->is_on_gpu)
        KN_TRY(kn_graph_post_copy(net->graph, MLP_COPY_LANE, slot->placed_rows, slot->host_rows,
                                  bytes_of(stream, rows.count), 0, &copied, error));
    KN_TRY(mlp_post_reading(net, rows, copied, error));
    slot->answered = net->last[MLP_READER];
    return kn_graph_flush(net->graph, error);
}

kn_status mlp_stream_run(mlp_stream *stream, uint64_t batches, bool overlaps, kn_error *error) {
    for (uint64_t index = 0, prepared = 0; index < batches; index++) {
        while (prepared < KN_MIN(index + 1 + overlaps, batches))
            KN_TRY(prepare(stream, prepared++, error));
        KN_TRY(classify(stream, index, error));
        if (!overlaps)
            KN_TRY(mlp_wait(stream->net, MLP_READER, error));
    }
    return mlp_wait(stream->net, MLP_READER, error);
}
