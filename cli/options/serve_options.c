/* Completes the settings of the server and the pipeline, and refuses those that conflict. */
#include <string.h>

#include "cli/options/options.h"

enum { MILLISECONDS = 1000 };

void serve_options_default(serve_options *given) {
    kn_server_defaults(&given->server, sizeof given->server);
    kn_client_defaults(&given->client, sizeof given->client);
    given->checkpoint = NOT_GIVEN;
    given->reward_deadline = (uint32_t)(given->server.reward_deadline_ms / MILLISECONDS);
}

static outcome settle_read_only(options *given, const char *exact_option) {
    kn_pipeline_settings *pipeline = &given->pipeline;
    if (exact_option || pipeline->live || pipeline->keep || given->from || given->classes ||
        given->serve.checkpoint != NOT_GIVEN)
        return MISUSE("--read-only cannot be combined with options for learning");
    pipeline->learn = 0;
    return DONE;
}

static outcome check_exact(const kn_pipeline_settings *pipeline, const char *exact_option) {
    if (pipeline->live)
        return MISUSE("%s is for exact mode, and cannot be combined with --live", exact_option);
    return pipeline->keep ? MISUSE("--keep applies only to live mode") : DONE;
}

/* `learn` is exact unless told otherwise, and `serve` live. */
static outcome settle_mode(options *given, bool is_serve) {
    kn_pipeline_settings *pipeline = &given->pipeline;
    const char *exact_option = given->serve.exact              ? "--exact"
                               : pipeline->lag != KN_MODEL_LAG ? "--lag"
                                                               : NULL;
    if (given->serve.read_only)
        return settle_read_only(given, exact_option);
    pipeline->learn |= is_serve;
    if (exact_option || !(is_serve || pipeline->live))
        return check_exact(pipeline, exact_option);
    pipeline->live = 1;
    return DONE;
}

/* The pipeline knows nothing of `zmq`: that link is built around it. */
static outcome settle_link(options *given, bool is_serve) {
    serve_options *serve = &given->serve;
    const char *link = given->pipeline.link;
    bool is_zmq = strcmp(link, "zmq") == 0, is_ring = strcmp(link, "ring") == 0;
    bool has_sockets = is_serve || serve->server.listen || serve->server.publish;
    if (!is_zmq && !is_ring && strcmp(link, "auto") != 0)
        return MISUSE("link must be auto, ring or zmq, not '%s'", link);
    if (is_ring && has_sockets)
        return MISUSE("serve, --listen and --publish use --link zmq, not ring");
    if (!has_sockets && (serve->server.key || serve->server.insecure))
        return MISUSE("--key and --insecure need --listen or --publish");
    serve->is_linked = is_zmq || has_sockets;
    if (serve->is_linked) {
        given->pipeline.link = "auto";
        given->pipeline.reward_deadline_ms = UINT32_MAX; /* the server keeps the deadline */
    }
    return DONE;
}

static void settle_server(options *given, bool is_serve) {
    serve_options *serve = &given->serve;
    kn_server_settings *server = &serve->server;
    if (is_serve && !server->listen)
        server->listen = KN_DEFAULT_ENDPOINT;
    if (serve->checkpoint != NOT_GIVEN)
        server->checkpoint_ms = serve->checkpoint * MILLISECONDS;
    else if (!server->listen)
        server->checkpoint_ms = 0;
    server->reward_deadline_ms = (uint64_t)serve->reward_deadline * MILLISECONDS;
    server->save = given->pipeline.learn ? given->model : NULL;
    server->subscribe = serve->subscribe.items;
    server->subscribe_count = serve->subscribe.count;
    server->allow = serve->allow.items;
    server->allow_count = serve->allow.count;
}

outcome serve_options_settle(options *given, unsigned groups) {
    bool is_serve = groups & GROUP_SERVE;
    kn_error error;
    TRY(settle_mode(given, is_serve));
    TRY(settle_link(given, is_serve));
    settle_server(given, is_serve);
    TRY(reward_options_settle(given, groups));
    TRY(check_usage(kn_server_check(&given->serve.server, &error), &error));
    return check_usage(kn_pipeline_check(&given->pipeline, &error), &error);
}
