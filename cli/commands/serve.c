/* kenyon serve */
#include "cli/session/sockets.h"

#include "cli/command.h"
#include "cli/output/report.h"
#include "cli/session/files.h"
#include "cli/session/new_model.h"
#include "cli/session/recording.h"
#include "cli/site/site.h"
#include "display/text.h"

/* A client waits for each answer, so the cells cannot be conditioned on what clients send. */
static outcome create_model(stream *s, const class_list *classes) {
    options given = *s->given;
    given.condition = NULL;
    kn_network network;
    TRY(network_from_options(&given, &network));
    TRY(input_plan_one(&s->input, s->given->condition ? s->given->condition : "pen"));
    TRY(stream_open_input(s, &network, 0));
    TRY(new_model(&given, network, &s->input, classes, &s->model));
    note("%s is a new model, conditioned on %s", given.model, input_title(s->input.parts[0].name));
    input_close(&s->input);
    return DONE;
}

static outcome open_model(stream *s, const class_list *classes) {
    const options *given = s->given;
    const char *path = given->from ? given->from : given->model;
    if (given->pipeline.learn)
        TRY(model_check_paths(given));
    if (given->pipeline.learn && !given->from && !file_exists(path))
        return create_model(s, classes);
    TRY(stream_load_model(s, path));
    kn_network network;
    kn_model_network(s->model, &network, sizeof network);
    return network_check_agrees(given, &network, path ? path : stream_model_title(s));
}

static outcome save_model(const stream *s) {
    return s->given->pipeline.learn ? stream_save_model(s) : DONE;
}

static outcome conclude(stream *s) {
    kn_server_counts counts;
    kn_server_count(s->server, &counts, sizeof counts);
    s->tally.frames = counts.answers;
    if (!s->given->quiet) {
        report_print(s);
        serve_print_rewards(counts.rewards);
    }
    return stream_write_outputs(s);
}

static outcome serve(stream *s, site *watched) {
    const options *given = s->given;
    if (given->operands.count)
        return MISUSE("serve takes no source, such as '%s': clients send the frames",
                      given->operands.items[0]);
    if (!given->model && given->pipeline.learn)
        return MISUSE("serve needs --model FILE, the model to create or continue");
    class_list classes;
    TRY(classes_parse(&classes, given->classes));
    TRY(stream_check_outputs(given));
    TRY(open_model(s, &classes));
    TRY(stream_open_pipeline(s));
    TRY(classes_add(&classes, s->pipeline));
    TRY(record_start(s, serve_open));
    if (given->model && !file_exists(given->model))
        TRY(save_model(s));
    if (watched)
        TRY(site_start(watched, s->server));
    kn_error error;
    if (kn_server_run(s->server, &error) != KN_OK)
        return serve_salvage(s, &error);
    TRY(save_model(s));
    return conclude(s);
}

static outcome run_serve(const options *asked) {
    options given = *asked;
    stream s = {.given = &given};
    site *watched = NULL;
    outcome result = given.site ? site_open(&given, &watched) : DONE;
    if (result == DONE)
        result = serve(&s, watched);
    site_stop(watched);
    stream_close(&s);
    site_close(watched);
    return result;
}

const command serve_command = {
    .name = "serve",
    .usage = "--model FILE | --config FILE [OPTION...]",
    .brief = "serve inference and learning over ZeroMQ, or watch cameras",
    .description = "Answers the frames that ZeroMQ clients send, and learns from their rewards, in "
                   "live mode unless --lag or --exact is given. Loads the model, or creates it "
                   "with cells built from --condition (default pen). With --config it also watches "
                   "cameras, reports each reading once it is stable, and serves a web page; a new "
                   "model is then a copy of the bundled one. Ctrl-C or SIGTERM stops and saves.",
    .groups = GROUP_MODEL | GROUP_SERVE | GROUP_SITE | GROUP_SERVE_INPUT | GROUP_REWARDS |
              GROUP_SOCKETS | GROUP_NETWORK | GROUP_PIPELINE | GROUP_RECORDING | GROUP_REPORT,
    .run = run_serve,
};
