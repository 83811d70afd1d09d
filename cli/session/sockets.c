#include "cli/session/sockets.h"

#include <stdio.h>
#include <sys/resource.h>

#include "base/descriptors.h"
#include "cli/session/stop.h"
#include "display/text.h"

void serve_tell(void *context, const char *text) {
    (void)context;
    say("%s", text);
}

static void stop_server(void *server) {
    kn_server_stop(server);
}

/* The usual soft limit of 1,024 is for programs that use select, and a server does not. */
static void raise_descriptor_limit(uint32_t clients) {
    enum { BESIDE_CLIENTS = 4096 };
    struct rlimit limit;
    rlim_t wanted = KN_MIN(clients + BESIDE_CLIENTS, KN_MOST_DESCRIPTORS);
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < wanted)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){KN_MIN(wanted, limit.rlim_max), limit.rlim_max});
}

outcome serve_open(stream *s) {
    kn_server_settings settings = s->given->serve.server;
    raise_descriptor_limit(settings.clients);
    settings.notice = serve_tell;
    kn_error error;
    TRY(check_blame(kn_server_open(s->model, s->pipeline, &settings, &s->server, &error), &error));
    stop_also(stop_server, s->server);
    if (settings.publish)
        note("publishing on %s", kn_server_feed_endpoint(s->server));
    if (settings.listen)
        note("listening on %s%s", kn_server_endpoint(s->server), settings.key ? " with CURVE" : "");
    return DONE;
}

void serve_close(stream *s) {
    if (!s->server)
        return;
    stop_also(NULL, NULL);
    kn_server_close(s->server);
}

outcome serve_salvage(const stream *s, const kn_error *cause) {
    say("%s", cause->message);
    if (!s->given->pipeline.learn)
        return FAILED;
    TRY(stream_save_model(s));
    return FAIL("saved %s, which has learned from %s", s->given->model,
                counted(kn_model_sequence(s->model), "frame").text);
}

void serve_print_rewards(const uint64_t rewards[4]) {
    fprintf(stderr, "%-10s %s learned, %s duplicate, %s expired, %s unknown\n", "rewards",
            grouped(rewards[KN_LEARNED]).text, grouped(rewards[KN_DUPLICATE]).text,
            grouped(rewards[KN_EXPIRED]).text, grouped(rewards[KN_UNKNOWN]).text);
}

static void interrupt_client(void *client) {
    kn_client_interrupt(client);
}

outcome client_open(const options *given, kn_client **client) {
    kn_error error;
    TRY(check_blame(kn_client_open(&given->serve.client, client, &error), &error));
    stop_also(interrupt_client, *client);
    return DONE;
}

void client_close(kn_client *client) {
    stop_also(NULL, NULL);
    kn_client_close(client);
}
