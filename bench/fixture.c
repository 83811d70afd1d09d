#include "bench/fixture.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "kenyon/bundled.h"

enum { MOST_TRAINING = 10000, FEWEST_CHECKED = 16 };

/* Frames times cells that `scalar` gets through in about half a second. */
enum { LOCAL_CHECKED_CELLS = 1024 * 16384, PAPER_CHECKED_CELLS = 64 * 50000 };

/* Stands where a lag would, for the answers of the trained model. */
#define READING UINT32_MAX
#define READING_NO_EARLY (READING - 1)

typedef struct cached_results {
    struct cached_results *next;
    uint32_t lag;
    expected_results *expected;
} cached_results;

struct cached_network {
    cached_network *next;
    uint32_t name; /* bench_config's `net` */
    kn_network network;
    scratch fresh;
    uint32_t usual_lag;
    kn_model *trained;
    bool is_trained;
    cached_results *results;
};

static kn_status run_once(digits *data, expected_results *expected, kn_model *model,
                          const kn_pipeline_settings *settings, flow plan, kn_error *error) {
    rig *once = calloc(1, sizeof *once);
    if (!once)
        return KN_FAIL_MEMORY(error, "the benchmark");
    once->data = data;
    once->expected = expected;
    plan.frames = KN_MIN(plan.frames, data->count);
    flow_result result;
    kn_status status = rig_open(once, model, settings, error);
    if (status == KN_OK)
        status = rig_stream(once, &plan, &result, error);
    rig_close(once);
    free(once);
    return status;
}

/* On the CPU, so that a fault of the card shows as a row that differs. */
static kn_status train(fixture_cache *all, cached_network *net, kn_error *error) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = "cpu";
    settings.learn = 1;
    if (net->usual_lag == 0)
        settings.threads = 1;
    net->is_trained = true;
    return run_once(all->data, NULL, net->trained, &settings,
                    (flow){.frames = MOST_TRAINING, .keep = true}, error);
}

static size_t checked_frames(const fixture_cache *all, const kn_network *network) {
    size_t work = network->cell_kind == KN_NET_PAPER ? PAPER_CHECKED_CELLS : LOCAL_CHECKED_CELLS;
    if (all->checked)
        return all->checked;
    return work / network->cells > FEWEST_CHECKED ? work / network->cells : FEWEST_CHECKED;
}

/* A new model's windows are short, so learning shows in the first answers at any lag. */
static kn_status ask_scalar(fixture_cache *all, cached_network *net, const cached_results *entry,
                            kn_error *error) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = "scalar";
    flow plan = {.frames = checked_frames(all, &net->network)};
    settings.no_early = entry->lag == READING_NO_EARLY;
    if (entry->lag >= READING_NO_EARLY)
        return run_once(all->data, entry->expected, net->trained, &settings, plan, error);
    settings.learn = 1;
    settings.lag = entry->lag;
    kn_model *model;
    KN_TRY(kn_model_load(net->fresh.path, &model, error));
    kn_status status = run_once(all->data, entry->expected, model, &settings, plan, error);
    kn_model_free(model);
    return status;
}

static kn_status find_expected(fixture_cache *all, cached_network *net, uint32_t lag,
                               expected_results **expected, kn_error *error) {
    for (cached_results *entry = net->results; entry; entry = entry->next)
        if (entry->lag == lag) {
            *expected = entry->expected;
            return KN_OK;
        }
    cached_results *entry = malloc(sizeof *entry);
    if (!entry)
        return KN_FAIL_MEMORY(error, "the benchmark");
    *entry = (cached_results){net->results, lag, *expected = expected_create(all->data->count)};
    net->results = entry;
    return *expected ? ask_scalar(all, net, entry, error) : KN_FAIL_MEMORY(error, "the benchmark");
}

static kn_status take_bundled(cached_network *net, kn_error *error) {
    KN_TRY(kn_model_load_bundled(&net->trained, error));
    kn_model_network(net->trained, &net->network, sizeof net->network);
    net->is_trained = true;
    return scratch_save_model(net->trained, &net->fresh, error);
}

static kn_status create_fresh(const fixture_cache *all, cached_network *net, kn_error *error) {
    KN_TRY(digits_fresh_model(all->data, &net->network, &net->fresh, error));
    return kn_model_load(net->fresh.path, &net->trained, error);
}

static kn_status find_network(fixture_cache *all, uint32_t name, const kn_network *network,
                              cached_network **found, kn_error *error) {
    for (*found = all->first; *found; *found = (*found)->next)
        if ((*found)->name == name &&
            (name == NET_BUNDLED || (*found)->network.cells == network->cells))
            return KN_OK;
    KN_TRY(kn_network_check(network, error));
    cached_network *net = *found = malloc(sizeof *net);
    if (!net)
        return KN_FAIL_MEMORY(error, "the benchmark");
    *net = (cached_network){.next = all->first, .name = name, .network = *network};
    all->first = net;
    KN_TRY(name == NET_BUNDLED ? take_bundled(net, error) : create_fresh(all, net, error));
    net->usual_lag = kn_model_lag(net->trained);
    return KN_OK;
}

kn_status fixture_find(fixture_cache *all, const bench_config *asked, fixture *found,
                       kn_error *error) {
    kn_network network;
    kn_network_defaults(&network, sizeof network, (kn_net)KN_MIN(asked->net, KN_NET_EDGE));
    if (asked->net == NET_BUNDLED &&
        (asked->cells || all->data->width != network.width || all->data->height != network.height))
        return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                       "the bundled model has its own cells, for frames of 28x28");
    network.width = all->data->width;
    network.height = all->data->height;
    if (asked->cells)
        network.cells = asked->cells;
    cached_network *net;
    KN_TRY(find_network(all, asked->net, &network, &net, error));
    *found = (fixture){net->trained, net->fresh.path, NULL};
    uint32_t lag = asked->pipeline.lag == KN_MODEL_LAG ? net->usual_lag : asked->pipeline.lag;
    if (!asked->pipeline.learn && !net->is_trained)
        KN_TRY(train(all, net, error));
    uint32_t reading = asked->pipeline.no_early ? READING_NO_EARLY : READING;
    return find_expected(all, net, asked->pipeline.learn ? lag : reading, &found->expected, error);
}

void fixture_cache_free(fixture_cache *all) {
    for (cached_network *net; (net = all->first); free(net)) {
        all->first = net->next;
        for (cached_results *entry; (entry = net->results); free(entry)) {
            net->results = entry->next;
            expected_free(entry->expected);
        }
        scratch_close(&net->fresh);
        kn_model_free(net->trained);
    }
}
