#include "tests/stress/producer.h"

#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"

/* One thread cannot copy frames as fast as a card reads them. In a long round it renews one in so
 * many, which still changes what every item of a large batch must give. */
enum { RENEWED_ONE_IN = 31 };

static size_t batch_size(producer *self, uint32_t capacity) {
    uint32_t kind = roll(&self->dice, 16), size = capacity;
    if (kind < 4)
        size = kind == 0 ? 0 : roll_size(&self->dice, capacity);
    else if (kind < 10)
        size = 1 + roll(&self->dice, capacity);
    return KN_MIN(size, self->plan->frames - self->sent);
}

static void write_frame(producer *self, kn_buffer buffer, size_t index, bool is_packed) {
    const subject *source = self->plan->subject;
    size_t size = is_packed ? kn_packed_bytes(&source->network) : source->stream.pixels;
    size_t place = self->plan->settings.learn ? self->first_place + self->sent + index
                                              : roll(&self->dice, (uint32_t)source->stream.count);
    memcpy(buffer.frames + index * size,
           (is_packed ? source->packed : source->stream.frames) + place * size, size);
    buffer.tags[index] = place;
}

static void fill(producer *self, kn_buffer buffer, size_t count, bool is_packed) {
    size_t *filled = &self->filled[self->buffers++ % self->plan->settings.depth];
    size_t kept = self->plan->is_long && count > 1024 ? KN_MIN(*filled, count) : 0;
    for (size_t i = roll(&self->dice, RENEWED_ONE_IN); i < kept; i += RENEWED_ONE_IN)
        write_frame(self, buffer, i, is_packed);
    for (size_t i = kept; i < count; i++)
        write_frame(self, buffer, i, is_packed);
    *filled = KN_MAX(*filled, count);
    uint64_t first = self->sent;
    for (size_t i = 0; i < count; i++)
        buffer.tags[i] = (first + i) << PLACE_BITS | (buffer.tags[i] & PLACE_MASK);
}

static kn_status send_batch(producer *self) {
    kn_buffer buffer;
    inject_jitter();
    int timeout_ms = roll(&self->dice, 4) ? KN_FOREVER : (int)roll(&self->dice, 2);
    KN_TRY(kn_pipeline_acquire(self->pipeline, &buffer, timeout_ms, &self->error));
    size_t count = batch_size(self, (uint32_t)buffer.capacity);
    bool is_packed = !self->plan->is_long && roll(&self->dice, 4) == 0;
    fill(self, buffer, count, is_packed);
    inject_jitter();
    kn_status status = (is_packed ? kn_pipeline_submit_packed
                                  : kn_pipeline_submit)(self->pipeline, count, &self->error);
    self->sent += status == KN_OK ? count : 0;
    bool was_stopped = status == KN_ERR_ARGUMENT && self->plan->end != PRODUCER_FINISHES &&
                       strstr(self->error.message, "after the stream finished");
    return was_stopped ? KN_ENDED : status;
}

void *produce(void *argument) {
    producer *self = argument;
    while (self->status <= KN_AGAIN && self->sent < self->plan->frames &&
           kn_now() < self->plan->deadline)
        self->status = send_batch(self);
    kn_pipeline_finish(self->pipeline);
    return NULL;
}
