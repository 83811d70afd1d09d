/* bench_net: what ZeroMQ costs, in rate and in round trip. docs/reference/serving.md has the
 * method. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/error.h"
#include "bench/net/trial.h"
#include "bench/timing.h"
#include "kenyon/bundled.h"
#include "kenyon/machine.h"

enum { MOST_FRAMES = 60000, MOST_ROUNDS = 99, CORES_A_CLIENT = 8 };

/* Each mode's first path is the one that the others are compared with. */
static const path link_paths[] = {
    {.mode = KN_MODE_READING},
    {"ipc", .mode = KN_MODE_READING},
    {"ipc", KN_MODE_READING, .packed = true},
    {.mode = KN_MODE_LIVE},
    {"tcp", .mode = KN_MODE_LIVE},
    {"tcp", KN_MODE_LIVE, .packed = true},
    {.mode = KN_MODE_EXACT},
    {"tcp", KN_MODE_EXACT, .packed = true},
};

/* Each that saves is compared with the last that does not. */
static const path journal_paths[] = {
    {"tcp", KN_MODE_LIVE, false, SAVES_NOTHING},
    {"tcp", KN_MODE_LIVE, false, JOURNAL_AND_CHECKPOINTS},
    {"tcp", KN_MODE_LIVE, true, SAVES_NOTHING},
    {"tcp", KN_MODE_LIVE, true, JOURNAL_AND_CHECKPOINTS},
    {"tcp", KN_MODE_LIVE, true, JOURNAL_ALONE},
    {"tcp", KN_MODE_EXACT, true, SAVES_NOTHING},
    {"tcp", KN_MODE_EXACT, true, JOURNAL_AND_CHECKPOINTS},
};

static kn_status open_source(const kn_source_part *part, kn_source **source, kn_error *error) {
    kn_source_settings settings;
    kn_source_defaults(&settings, sizeof settings);
    settings.limit = MOST_FRAMES;
    return kn_source_open(part, 1, &settings, source, error);
}

static kn_status read_frames(workload *work, kn_source *source, kn_error *error) {
    kn_source_info info;
    kn_source_describe(source, &info, sizeof info);
    work->width = info.width;
    work->height = info.height;
    work->pixels = (size_t)info.width * info.height;
    work->frames = malloc(MOST_FRAMES * work->pixels);
    work->classes = malloc(MOST_FRAMES * sizeof *work->classes);
    if (!work->frames || !work->classes)
        return KN_FAIL_MEMORY(error, "the benchmark");
    kn_status status = KN_OK;
    while (status == KN_OK && work->count < MOST_FRAMES) {
        kn_origin origin;
        size_t count;
        status = kn_source_read(source, work->frames + work->count * work->pixels, &origin, 1,
                                &count, error);
        if (status == KN_OK)
            work->classes[work->count++] = (uint32_t)origin.label;
    }
    if (status <= KN_ENDED && (work->count == 0 || !info.labelled))
        return KN_FAIL(error, KN_ERR_FORMAT, "there are no labelled frames");
    return status == KN_ENDED ? KN_OK : status;
}

/* The labels become the classes in their order, so a label's place is its class. */
static kn_status create_model(const workload *work, const kn_source *source, kn_model **model,
                              kn_error *error) {
    const char *names[KN_MAX_CLASSES];
    uint32_t classes = 0;
    while (classes < KN_MAX_CLASSES && (names[classes] = kn_source_label_name(source, classes)))
        classes++;
    kn_network network;
    kn_network_defaults(&network, sizeof network, KN_NET_LOCAL);
    network.width = work->width;
    network.height = work->height;
    return kn_model_create(&network, work->frames, work->count, names, classes, model, error);
}

static kn_status learn_one_pass(const workload *work, const kn_source_part *part, kn_model *model,
                                kn_error *error) {
    kn_pipeline_settings settings = work->pipeline;
    settings.learn = 1;
    kn_pipeline *pipeline;
    kn_source *source;
    KN_TRY(kn_pipeline_open(model, &settings, &pipeline, error));
    kn_pipeline_describe(pipeline, &settings, sizeof settings);
    printf("%s back end, %s kernels, %s schedule, %u threads; %u clients; %zu frames\n\n",
           settings.backend, settings.kernels, settings.schedule, settings.threads, work->clients,
           work->count);
    kn_status status = open_source(part, &source, error);
    if (status == KN_OK)
        status = kn_run(pipeline, source, NULL, error);
    kn_source_close(source);
    kn_pipeline_close(pipeline);
    return status == KN_OK ? kn_model_save(model, work->model, error) : status;
}

static kn_status prepare(workload *work, const kn_source_part *part, kn_error *error) {
    kn_source *source;
    kn_model *model = NULL;
    KN_TRY(open_source(part, &source, error));
    kn_status status = read_frames(work, source, error);
    if (status == KN_OK)
        status = work->uses_bundled ? kn_model_load_bundled(&model, error)
                                    : create_model(work, source, &model, error);
    kn_source_close(source);
    KN_TRY(status);
    status = learn_one_pass(work, part, model, error);
    kn_model_free(model);
    return status;
}

static kn_status report_rates(const workload *work, kn_error *error) {
    static const char *const modes[] = {"reading", "exact, rewarded", "live, rewarded"};
    static const char *const savings[] = {"", "  journal", "  journal, no checkpoints"};
    const path *paths = work->times_journal ? journal_paths : link_paths;
    size_t count = work->times_journal ? KN_COUNT(journal_paths) : KN_COUNT(link_paths);
    float rates[KN_COUNT(link_paths) + KN_COUNT(journal_paths)][MOST_ROUNDS];
    for (size_t round = 0; round < work->rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            double rate;
            KN_TRY(measure_rate(work, paths[i], &rate, error));
            rates[i][round] = (float)rate;
        }
    }
    printf("%-16s %-11s %-7s %10s %10s %10s %6s\n", "mode", "link", "form", "frames/s", "least",
           "most", "share");
    double whole = 0;
    for (size_t i = 0; i < count; i++) {
        double median = percentiles_of(rates[i], work->rounds).p50;
        if (work->times_journal ? paths[i].saving == SAVES_NOTHING : !paths[i].transport)
            whole = median;
        printf("%-16s %-11s %-7s %10.0f %10.0f %10.0f %5.0f%%%s\n", modes[paths[i].mode],
               paths[i].transport ? paths[i].transport : "in process",
               paths[i].packed ? "packed" : "pixels", median, rates[i][0],
               rates[i][work->rounds - 1], 100 * median / whole, savings[paths[i].saving]);
    }
    return KN_OK;
}

static kn_status report_round_trips(const workload *work, kn_error *error) {
    static const char *const transports[] = {"ipc", "tcp"};
    printf("\n%-16s %10s %10s %10s %11s\n", "round trip, us", "echo", "served", "more",
           "in process");
    for (size_t i = 0; i < KN_COUNT(transports); i++) {
        round_trips trips;
        KN_TRY(measure_round_trips(work, transports[i], &trips, error));
        printf("%-16s %10.1f %10.1f %10.1f %11.1f\n", transports[i], trips.echo, trips.served,
               trips.served - trips.echo, trips.in_process);
    }
    return KN_OK;
}

static bool parse_options(workload *work, int count, char **arguments) {
    static const struct option options[] = {{"backend", 1, NULL, 'b'},  {"schedule", 1, NULL, 's'},
                                            {"threads", 1, NULL, 't'},  {"clients", 1, NULL, 'c'},
                                            {"seconds", 1, NULL, 'd'},  {"rounds", 1, NULL, 'r'},
                                            {"journal", 0, NULL, 'j'},  {"bundled", 0, NULL, 'm'},
                                            {"no-guard", 0, NULL, 'g'}, {0}};
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        if (option == 'b')
            work->pipeline.backend = optarg;
        else if (option == 's')
            work->pipeline.schedule = optarg;
        else if (option == 't')
            work->pipeline.threads = (uint32_t)strtoul(optarg, NULL, 10);
        else if (option == 'c')
            work->clients = (uint32_t)strtoul(optarg, NULL, 10);
        else if (option == 'd')
            work->seconds = strtod(optarg, NULL);
        else if (option == 'r')
            work->rounds = (uint32_t)strtoul(optarg, NULL, 10);
        else if (option == 'j')
            work->times_journal = true;
        else if (option == 'm')
            work->uses_bundled = true;
        else if (option == 'g')
            work->pipeline.guard = KN_GUARD_OFF;
        else
            return false;
    }
    return count - optind == 2 && work->clients >= 1 && work->clients <= MOST_CLIENTS &&
           work->seconds > 0 && work->rounds >= 1 && work->rounds <= MOST_ROUNDS;
}

static kn_status run(workload *work, const kn_source_part *part, kn_error *error) {
    if (!mkdtemp(work->folder))
        return KN_FAIL_SYSTEM(error, errno, "cannot make a folder");
    snprintf(work->model, sizeof work->model, "%s/model", work->folder);
    snprintf(work->saved, sizeof work->saved, "%s/saved", work->folder);
    snprintf(work->ipc, sizeof work->ipc, "ipc://%s/socket", work->folder);
    kn_status status = prepare(work, part, error);
    if (status == KN_OK)
        status = report_rates(work, error);
    if (status == KN_OK && !work->times_journal)
        status = report_round_trips(work, error);
    remove(work->model);
    rmdir(work->folder);
    free(work->frames);
    free(work->classes);
    return status;
}

int main(int count, char **arguments) {
    kn_machine machine;
    kn_machine_describe(&machine, sizeof machine);
    workload work = {.clients = KN_MIN(1 + machine.cores / CORES_A_CLIENT, MOST_CLIENTS),
                     .rounds = 3,
                     .seconds = 0.35,
                     .folder = "/tmp/kenyon-bench-XXXXXX"};
    kn_pipeline_defaults(&work.pipeline, sizeof work.pipeline);
    if (!parse_options(&work, count, arguments)) {
        fputs("Usage: bench_net [--backend NAME] [--schedule NAME] [--threads N] [--clients 1-16]\n"
              "                 [--seconds A_SAMPLE] [--rounds 1-99] [--journal] [--bundled]\n"
              "                 [--no-guard] IMAGES LABELS\n",
              stderr);
        return 2;
    }
    kn_error error;
    if (run(&work, &(kn_source_part){arguments[optind], arguments[optind + 1]}, &error) == KN_OK)
        return 0;
    fprintf(stderr, "bench_net: %s\n", error.message);
    return 1;
}
