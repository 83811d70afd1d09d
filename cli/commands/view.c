/* kenyon view */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/command.h"
#include "cli/session/files.h"
#include "cli/session/new_model.h"
#include "cli/session/recording.h"
#include "cli/session/sockets.h"
#include "cli/session/stop.h"
#include "display/text.h"
#include "net/view/page.h"

enum { CHECKPOINT_MS = 10000, FIRST_CONNECT_MS = 1000 };

_Static_assert(NOT_GIVEN == PAGE_USUAL_PORT, "--port goes to the page as it is");

typedef struct viewer {
    options given; /* a copy, which gains what a live server needs */
    stream stream;
    kn_client *client;
    page *page;
    char chosen_model[4096];
} viewer;

static outcome open_page(viewer *self) {
    const options *given = &self->given;
    page_settings settings = {self->client, given->view.connect, given->model,
                              .port = given->view.port};
    kn_error error;
    TRY(check(page_open(&settings, &self->page, &error), &error));
    say("the page is at http://127.0.0.1:%u/ until Ctrl-C", page_port(self->page));
    return DONE;
}

/* --- Attached to a server --- */

static bool asks_for_a_pipeline(const options *given) {
    const kn_pipeline_settings *asked = &given->pipeline;
    const char *const names[] = {asked->backend, asked->schedule, asked->kernels, asked->output};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(names[i], "auto") != 0)
            return true;
    return asked->batch || asked->depth || asked->threads || given->trace || given->summary ||
           given->model || given->from || given->serve.server.record ||
           given->serve.server.no_journal || given->serve.checkpoint != NOT_GIVEN;
}

static outcome attach(viewer *self) {
    options *given = &self->given;
    if (asks_for_a_pipeline(given))
        return MISUSE("with --connect the model and the pipeline are the server's: give their "
                      "options to the server");
    given->serve.client.endpoint = given->view.connect;
    TRY(client_open(given, &self->client));
    kn_error error;
    kn_status status = kn_client_connect(self->client, FIRST_CONNECT_MS, &error);
    if (status > KN_ENDED)
        return check(status, &error);
    if (status == KN_AGAIN)
        note("waiting for a server at %s", given->view.connect);
    TRY(open_page(self));
    while (!stop_requested())
        nanosleep(&(struct timespec){.tv_nsec = 100 * KN_MILLISECOND}, NULL);
    return DONE;
}

/* --- With a pipeline of its own --- */

static bool choose_model_in(viewer *self, const char *folder) {
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    /* The process's number keeps apart two that start in one second. */
    snprintf(self->chosen_model, sizeof self->chosen_model, "%s%staught-%s-%d.kenyon", folder,
             *folder ? "/" : "", stamp, (int)getpid());
    return kn_model_check_path(self->chosen_model, NULL) == KN_OK;
}

/* What is taught always has a file to go to. */
static outcome settle_model(viewer *self) {
    options *given = &self->given;
    const char *home = getenv("HOME");
    if (!given->model && !choose_model_in(self, "") && !(home && choose_model_in(self, home)))
        return FAIL(
            "cannot write here or in the home folder: give --model FILE, to save what you teach");
    if (!given->model)
        given->model = self->chosen_model;
    if (!given->from && !file_exists(given->model))
        given->from = "bundled";
    return model_check_paths(given);
}

static outcome settle_own(viewer *self) {
    options *given = &self->given;
    kn_server_settings *server = &given->serve.server;
    if (given->serve.client.key || given->serve.client.server_key)
        return MISUSE("--key and --server-key need --connect");
    TRY(settle_model(self));
    given->pipeline.learn = given->pipeline.live = 1;
    given->pipeline.guard = KN_GUARD_WARNS;
    server->save = given->model;
    server->max_pixels = KN_MAX_PICTURE_PIXELS; /* as in `read`: no other client would wait */
    if (given->serve.checkpoint == NOT_GIVEN)
        server->checkpoint_ms = CHECKPOINT_MS;
    return stream_check_outputs(given);
}

static outcome conclude(viewer *self) {
    stream *s = &self->stream;
    const char *path = self->given.model;
    kn_server_counts counts;
    kn_server_count(s->server, &counts, sizeof counts);
    s->tally.frames = counts.answers;
    kn_error error;
    if (counts.rewards[KN_LEARNED] || (path != self->chosen_model && !file_exists(path))) {
        TRY(check(kn_model_save(s->model, path, &error), &error));
        (path == self->chosen_model ? say : note)(
            "saved %s in %s; give that as --model to continue",
            counted(counts.rewards[KN_LEARNED], "reward").text, path);
    }
    return stream_write_outputs(s);
}

static outcome run_own(viewer *self) {
    options *given = &self->given;
    stream *s = &self->stream;
    TRY(settle_own(self));
    TRY(stream_load_model(s, given->from ? given->from : given->model));
    TRY(stream_open_pipeline(s));
    TRY(record_start(s, serve_open));
    kn_error error;
    given->serve.client.server = s->server;
    TRY(check(kn_client_open(&given->serve.client, &self->client, &error), &error));
    note("what you teach is saved in %s", given->model);
    TRY(open_page(self));
    if (kn_server_run(s->server, &error) != KN_OK)
        return serve_salvage(s, &error);
    return conclude(self);
}

static outcome run_view(const options *given) {
    kn_error error;
    TRY(check(page_check(&error), &error));
    if (given->operands.count)
        return MISUSE(
            "view takes no source, such as '%s': drop a photo on the page, or attach with "
            "--connect to the 'serve' or 'learn --listen' that reads it",
            given->operands.items[0]);
    viewer self = {.given = *given, .stream.given = &self.given};
    outcome result = given->view.connect ? attach(&self) : run_own(&self);
    page_close(self.page);
    client_close(self.client);
    stream_close(&self.stream);
    return result;
}

const command view_command = {
    .name = "view",
    .usage = "[--model FILE | --connect ENDPOINT] [OPTION...]",
    .brief = "draw, watch and teach in a browser",
    .description = "Serves a web page on localhost. On it you can draw, drop a photo, use the "
                   "camera or watch a server's stream, and then mark each answer right or wrong, "
                   "or name its class. The page shows the active cells, the learning curve and the "
                   "pipeline's stages. Unless it attaches to a server, it learns in live mode, by "
                   "default on a copy of the bundled model. Ctrl-C stops and saves.",
    .groups = GROUP_VIEW | GROUP_PIPELINE | GROUP_RECORDING | GROUP_REPORT,
    .run = run_view,
};
