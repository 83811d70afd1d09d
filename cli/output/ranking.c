#include "cli/output/ranking.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"

/* The frames of one read. */
typedef struct ranked_batch {
    struct ranked_batch *next;
    size_t count, taken;
    ranked_class classes[];
} ranked_batch;

struct ranking {
    kn_inspector *inspector;
    uint32_t classes, length;
    pthread_mutex_t mutex; /* for the list */
    ranked_batch *oldest, *newest;
};

outcome ranking_open(ranking **opened, const kn_model *model, const options *given) {
    ranking *self = *opened = malloc(sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    uint32_t classes = kn_model_classes(model);
    *self =
        (ranking){NULL, classes, KN_MIN(given->top, classes), .mutex = PTHREAD_MUTEX_INITIALIZER};
    kn_error error;
    return check(kn_inspector_open(model, &given->pipeline, &self->inspector, &error), &error);
}

uint32_t ranking_length(const ranking *self) {
    return self->length;
}

/* Of equals the first comes first, as in an answer. It uses the probabilities up. */
static void rank(const ranking *self, float *probabilities, ranked_class *ranked) {
    for (uint32_t place = 0; place < self->length; place++) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < self->classes; i++)
            best = probabilities[i] > probabilities[best] ? i : best;
        ranked[place] = (ranked_class){best, probabilities[best]};
        probabilities[best] = -1;
    }
}

bool ranking_add(ranking *self, const uint8_t *frames, size_t count) {
    ranked_batch *batch = calloc(1, sizeof *batch + count * self->length * sizeof(ranked_class));
    float *probabilities = calloc(count * self->classes, sizeof *probabilities);
    bool is_ranked =
        batch && probabilities &&
        kn_inspect(self->inspector, frames, count, NULL, probabilities, NULL, NULL) == KN_OK;
    for (size_t i = 0; is_ranked && i < count; i++)
        rank(self, probabilities + i * self->classes, batch->classes + i * self->length);
    free(probabilities);
    if (!is_ranked) {
        free(batch);
        return false;
    }
    batch->count = count;
    pthread_mutex_lock(&self->mutex);
    *(self->oldest ? &self->newest->next : &self->oldest) = batch;
    self->newest = batch;
    pthread_mutex_unlock(&self->mutex);
    return true;
}

bool ranking_take(ranking *self, ranked_class classes[KN_MAX_CLASSES]) {
    pthread_mutex_lock(&self->mutex);
    ranked_batch *batch = self->oldest;
    bool has_next = batch;
    if (batch)
        memcpy(classes, batch->classes + batch->taken++ * self->length,
               self->length * sizeof *classes);
    if (batch && batch->taken == batch->count) {
        self->oldest = batch->next;
        free(batch);
    }
    pthread_mutex_unlock(&self->mutex);
    return has_next;
}

void ranking_close(ranking *self) {
    if (!self)
        return;
    for (ranked_batch *batch; (batch = self->oldest); free(batch))
        self->oldest = batch->next;
    kn_inspector_close(self->inspector);
    pthread_mutex_destroy(&self->mutex);
    free(self);
}
