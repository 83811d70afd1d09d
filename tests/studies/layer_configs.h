/* Every schedule and form that a stack of levels can run in. */
#ifndef KN_TESTS_STUDIES_LAYER_CONFIGS_H
#define KN_TESTS_STUDIES_LAYER_CONFIGS_H

#include <string.h>

#include "studies/layers/layers.h"
#include "tests/support/check.h"

typedef void config_check(const void *data, layers_form form, const kn_graph_settings *settings);

static inline void check_each_config(const char *backend, config_check *check, const void *data) {
    static const char *const schedules[] = {"lockstep", "pipelined", "queue", "queue-follow",
                                            "graph"};
    const bool is_gpu = strcmp(backend, "cuda") == 0;
    kn_graph_settings settings;
    kn_graph_defaults(&settings, sizeof settings);
    settings.backend = backend;
    settings.threads = 3;
    for (size_t i = 0; i < KN_COUNT(schedules) - !is_gpu; i++)
        for (layers_form form = 0; form < LAYERS_FORMS; form++) {
            settings.schedule = schedules[i];
            settings.blocks_per_sm = is_gpu ? (uint32_t)form : 0;
            check(data, form, &settings);
        }
}

#endif
