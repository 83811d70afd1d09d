#include "tests/stress/subject.h"

#include <stdlib.h>

#include "stages/model.h"
#include "tests/support/check.h"
#include "tests/support/streams.h"

#define SMALL "width=16 height=16 "
#define SMALL_LOCAL SMALL "on=4 off=5 window=8 shifts=3 average=1 "

/* The count of ticks passes 2^32 at the sequence 2^42, and a double stops being exact at 2^53. */
static const struct {
    const char *name, *changes;
    kn_net net;
    uint32_t lag, frames, sequence_bits;
} recipes[SUBJECTS] = {
    {"local", SMALL_LOCAL "cells=600", KN_NET_LOCAL, 64, 1200, 32},
    {"paper", SMALL "cells=520", KN_NET_PAPER, 100, 600, 31},
    {"local-lag-0", SMALL_LOCAL "cells=300", KN_NET_LOCAL, 0, 200, 42},
    {"paper-lag-0", SMALL "cells=300", KN_NET_PAPER, 0, 200, 32},
    {"local-lag-7", SMALL_LOCAL "cells=1030 deskew=0", KN_NET_LOCAL, 7, 300, 53},
    {"edge-early", SMALL_LOCAL "cells=1100 early-cells=512 early-lead=0.5", KN_NET_EDGE, 32, 600,
     32},
};

static kn_model *untaught_model(const subject *self) {
    kn_model *model = rig_model(&self->network, SUBJECT_CLASSES);
    model->sequence = self->first_sequence;
    return model;
}

static kn_answer *ask_the_reference(const subject *self, bool learn) {
    kn_pipeline_settings settings = rig_settings("scalar", "auto", self->lag);
    settings.learn = learn;
    kn_answer *answers = calloc(self->stream.count, sizeof *answers);
    assert_non_null(answers);
    rig_play(self->reader, &settings, &self->stream, 0, self->stream.count, answers);
    return answers;
}

static void pack_stream(subject *self) {
    kn_packer *packer = packer_for(self->reader);
    self->packed = malloc(self->stream.count * kn_packed_bytes(&self->network));
    assert_non_null(self->packed);
    kn_pack(packer, self->stream.frames, self->stream.count, self->packed);
    kn_packer_close(packer);
}

/* Answers that were all alike would hide a frame that got another's. */
static void assert_varied(const kn_answer *answers, size_t count) {
    size_t changes = 0;
    for (size_t i = 1; i < count; i++)
        changes += answers[i].class_index != answers[i - 1].class_index ||
                   answers[i].confidence != answers[i - 1].confidence;
    assert_true(changes > count * 9 / 10);
}

void subject_make(subject *made, size_t index) {
    uint32_t frames = recipes[index].frames;
    *made = (subject){.name = recipes[index].name,
                      .network = rig_network(recipes[index].net, recipes[index].changes),
                      .lag = recipes[index].lag,
                      .first_sequence = (UINT64_C(1) << recipes[index].sequence_bits) - frames / 2};
    made->stream = rig_stream_make(&made->network, frames);
    made->reader = untaught_model(made);
    made->learned = ask_the_reference(made, true);
    made->hash = kn_model_hash(made->reader);
    made->reader->sequence = made->first_sequence;
    made->read = ask_the_reference(made, false);
    assert_varied(made->read, frames);
    pack_stream(made);
    subject_restart(made);
}

void subject_restart(subject *old) {
    kn_model_free(old->learner);
    old->learner = untaught_model(old);
}

void subject_free(subject *old) {
    kn_model_free(old->learner);
    kn_model_free(old->reader);
    rig_stream_free(&old->stream);
    free(old->packed);
    free(old->learned);
    free(old->read);
}
