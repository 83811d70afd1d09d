#include "tests/support/agreement.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"

typedef struct network_case {
    const char *name;
    const char *changes;
    kn_net net;
    uint32_t classes, lag, frames;
} network_case;

/* Cell counts that fill no tile, odd frames, and streams that cross ticks. */
static const network_case cases[] = {
    {"local_at_lag_0", "cells=700 clip=6", KN_NET_LOCAL, 10, 0, 1100},
    {"local_in_whole_windows", "cells=513 clip=9 average=1 width=16 height=16", KN_NET_LOCAL, 10,
     1024, 6200},
    {"local_with_new_classes", "cells=2100", KN_NET_LOCAL, 7, 37, 500},
    {"local_from_one_class", "cells=1 on=1 off=1 shifts=1", KN_NET_LOCAL, 1, 5, 200},
    {"local_with_many_classes", "cells=600 on=9 off=12 width=13 height=21", KN_NET_LOCAL, 70, 100,
     1200},
    {"local_with_levels", "cells=900 levels=4 on=7 off=7 shifts=3 deskew=0", KN_NET_LOCAL, 10, 16,
     150},
    {"local_on_wide_frames", "cells=520 width=64 height=47 on=16 off=16 window=30", KN_NET_LOCAL,
     10, 1, 90},
    {"local_with_many_cells", "cells=17000", KN_NET_LOCAL, 10, 64, 130},
    {"edge_for_a_team", "cells=3600 early-cells=512 clip=9 width=12 height=12 window=6",
     KN_NET_EDGE, 18, 1024, 2600},
    {"paper_at_lag_0", "cells=1100", KN_NET_PAPER, 8, 0, 400},
    {"paper_with_a_lag", "cells=511 width=9 height=11 beta=3 start-weight=1 p-minus=0.3",
     KN_NET_PAPER, 9, 300, 2300},
    {"paper_on_wide_frames", "cells=530 width=40 height=33 levels=2 deskew=1 connectivity=0.5",
     KN_NET_PAPER, 17, 8, 100},
    {"paper_cells_with_the_local_rule", "cells=1500 rule=local", KN_NET_PAPER, 10, 64, 400},
    {"local_cells_with_the_paper_rule", "cells=800 rule=paper", KN_NET_LOCAL, 10, 2, 200},
    {"edge_in_whole_windows", "cells=700 clip=9 width=20 height=20", KN_NET_EDGE, 10, 1024, 2300},
    {"edge_with_greys", "cells=530 levels=10 deskew=0 on=4 off=3 shifts=3 edges=5 height=27",
     KN_NET_EDGE, 8, 16, 150},
    {"edge_on_wide_frames", "cells=520 width=41 height=21 shifts=1 on=2 off=1", KN_NET_EDGE, 10, 0,
     90},
    {"edge_on_tall_frames", "cells=512 width=9 height=35 on=5 off=12", KN_NET_EDGE, 10, 3, 90},
    {"edge_with_early_cells",
     "cells=1700 early-cells=512 early-lead=0.7 on=3 off=1 deskew=0 floored-classes=4", KN_NET_EDGE,
     8, 64, 1300},
    {"edge_with_early_cells_and_many_classes",
     "cells=1100 early-cells=1024 early-lead=0.3 width=16 height=16", KN_NET_EDGE, 70, 5, 400},
    {"local_with_early_cells", "cells=1200 early-cells=512 early-lead=0.5 off=4", KN_NET_LOCAL, 10,
     0, 400},
    {"one_frame", "cells=64", KN_NET_LOCAL, 10, 1024, 1},
    {"no_frame", "cells=64", KN_NET_PAPER, 10, 0, 0},
};

typedef struct outcome {
    kn_answer *learned, *read;
    uint64_t hash;
} outcome;

static const config *all_configs;
static size_t config_count;

/* Stops once on the way, so that every config also saves and takes up the snapshots. */
static outcome play(const network_case *which, const rig_stream *stream, config how, size_t stop) {
    kn_network network = rig_network(which->net, which->changes);
    kn_model *model = rig_model(&network, which->classes);
    kn_pipeline_settings settings = rig_settings(how.backend, how.schedule, which->lag);
    settings.kernels = how.kernels;
    settings.output = how.output;
    settings.batch = how.batch;
    settings.depth = how.depth;
    settings.threads = how.threads;
    setenv("KENYON_CUDA_TUNING", how.tuning ? how.tuning : "", 1);
    outcome result = {calloc(stream->count + 1, sizeof(kn_answer)),
                      calloc(stream->count + 1, sizeof(kn_answer)), 0};
    assert_true(result.learned && result.read);
    rig_play(model, &settings, stream, 0, stop, result.learned);
    if (stop < stream->count)
        rig_play(model, &settings, stream, stop, stream->count, result.learned);
    assert_int_equal(kn_model_sequence(model), stream->count);
    settings.learn = 0;
    rig_play(model, &settings, stream, 0, stream->count, result.read);
    result.hash = kn_model_hash(model);
    kn_model_free(model);
    return result;
}

static void agrees_with_scalar(void **state) {
    const network_case *which = *state;
    kn_network network = rig_network(which->net, which->changes);
    rig_stream stream = rig_stream_make(&network, which->frames);
    outcome wanted = play(which, &stream, (config){.backend = "scalar"}, stream.count);
    for (size_t i = 0; i < config_count; i++) {
        outcome got =
            play(which, &stream, all_configs[i], stream.count * (i + 1) / (config_count + 1));
        if (got.hash != wanted.hash ||
            memcmp(got.learned, wanted.learned, stream.count * sizeof(kn_answer)) != 0 ||
            memcmp(got.read, wanted.read, stream.count * sizeof(kn_answer)) != 0)
            print_error("config %zu differs: %s, %s\n", i, all_configs[i].backend,
                        all_configs[i].schedule);
        rig_assert_same_answers(got.learned, wanted.learned, stream.count);
        assert_int_equal(got.hash, wanted.hash);
        rig_assert_same_answers(got.read, wanted.read, stream.count);
        free(got.learned);
        free(got.read);
    }
    free(wanted.learned);
    free(wanted.read);
    rig_stream_free(&stream);
}

int run_agreement_tests(const config *configs, size_t count) {
    struct CMUnitTest tests[KN_COUNT(cases)];
    all_configs = configs;
    config_count = count;
    for (size_t i = 0; i < KN_COUNT(cases); i++)
        tests[i] = (struct CMUnitTest){.name = cases[i].name,
                                       .test_func = agrees_with_scalar,
                                       .initial_state = (void *)&cases[i]};
    return run_all_tests(tests, NULL, NULL);
}
