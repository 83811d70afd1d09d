/* Requests to a new server in this process. Each must get one reply, in valid JSON or the binary
 * form, and none may make the server fail. With a camera, the input starts with the files of the
 * server's state folder. */
#include <unistd.h>

#include "base/clock.h"
#include "net/server/cameras/events.h"
#include "net/server/requests.h"
#include "net/server/server.h"
#include "net/server/turns.h"
#include "net/wire/json_text.h"
#include "pipeline/core/pipeline.h"
#include "tests/fuzz/support/fuzz.h"

enum { PACKS = 4, PUBLISHED = 8, PAPER = 16, LAGGED = 32, DETECTS = 64, HAS_CAMERA = 128 };
enum { RUN = 7, MOST_MESSAGES = 24, MOST_PIXELS = 96 * 96 };

static void check_reply(kn_message *reply) {
    kn_view first = kn_view_of(reply->parts);
    if (first.size == 0 || (reply->total > 1 && zmq_msg_size(&reply->parts[1]) == 0))
        return; /* an envelope of the request's own */
    if (kn_wire_is_binary(first)) {
        kn_wire_header header;
        REQUIRE(reply->total > 2 || kn_wire_read_header(first, &header, NULL) == KN_OK);
    } else if (reply->total == 1) {
        json_t *json = NULL;
        REQUIRE(kn_json_parse_tagged(first, "a reply", &json, NULL) == KN_OK);
        REQUIRE(json_is_object(json));
        json_decref(json);
    }
}

static size_t take_replies(void *client) {
    size_t count = 0;
    for (kn_message reply; kn_message_receive(client, &reply); count++) {
        check_reply(&reply);
        kn_message_close(&reply);
    }
    return count;
}

/* The server's loop without its clock. In exact mode it stops where a reward is missing. */
static void settle(kn_server *server) {
    uint64_t answered;
    do {
        answered = server->history.answered;
        bool is_held = kn_pipeline_backlog(server->pipeline).holds_stream_up;
        REQUIRE(kn_intake_admit(&server->intake, NULL) == KN_OK);
        REQUIRE(kn_intake_flush(&server->intake, NULL) == KN_OK);
        REQUIRE(kn_server_collect(server, is_held ? 0 : KN_FOREVER, NULL) == KN_OK);
    } while (server->history.answered > answered);
    kn_judges_deliver(&server->judges);
    REQUIRE(server->writer.failure.status == KN_OK);
}

static void take_request(kn_server *server, bool is_published) {
    zmq_pollitem_t router = {server->router.socket, 0, ZMQ_POLLIN, 0};
    kn_request request;
    while (!kn_router_receive(&server->router, &request))
        kn_socket_wait(&router, 1, 100);
    if (is_published) {
        kn_message published = {.count = request.message.count - 1,
                                .total = request.message.total - 1};
        for (size_t i = 0; i < published.count; i++) {
            zmq_msg_init(&published.parts[i]);
            zmq_msg_move(&published.parts[i], &request.message.parts[i + 1]);
        }
        kn_server_handle_published(server, &published);
        kn_message_close(&published);
    } else {
        kn_server_handle(server, &request);
    }
    kn_message_close(&request.message);
}

/* As if the camera's last picture had been shown for long enough to settle. */
static void settle_readings(kn_server *server) {
    kn_cameras *cameras = &server->cameras;
    for (size_t i = 0; i < cameras->count; i++)
        kn_report_settled(cameras, &cameras->at[i], kn_seconds_now() + 10);
}

static void add_camera(kn_server *server) {
    kn_camera camera;
    kn_camera_defaults(&camera, sizeof camera);
    camera.name = "c";
    camera.fields = tiny_fields();
    camera.unsure_below = 1;
    REQUIRE(kn_server_set_cameras(server, &camera, 1, NULL) == KN_OK);
    kn_fields_close(camera.fields);
}

static void converse(kn_server *server, kn_view input, uint8_t options) {
    void *client;
    REQUIRE(kn_socket_open(server->host.context, ZMQ_DEALER, &client, NULL) == KN_OK);
    REQUIRE(zmq_connect(client, KN_INPROC_ENDPOINT) == 0);
    REQUIRE(kn_answer_writer_refresh(&server->writer, NULL) == KN_OK);
    size_t requests = 0, replies = 0;
    for (size_t i = 0; input.size && i < MOST_MESSAGES; i++) {
        bool is_published = options & PUBLISHED && i % 2;
        send_next_message(client, &input, options & PACKS);
        take_request(server, is_published);
        settle(server);
        while (server->pending.queues) { /* a picture is with a worker */
            usleep(200);
            REQUIRE(kn_server_take_turns(server, &(bool){false}, NULL) == KN_OK);
            settle(server);
        }
        settle_readings(server);
        requests += !is_published;
        replies += take_replies(client);
    }
    kn_intake_abandon(&server->intake);
    replies += take_replies(client);
    REQUIRE(server->judges.arrivals ? replies >= requests : replies == requests);
    kn_socket_close(&client);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    uint8_t options = take_options(&input);
    kn_net net = options & PAPER ? KN_NET_PAPER : KN_NET_LOCAL;
    kn_mode mode = (kn_mode)((options & 3) % 3);
    bool has_camera = options & HAS_CAMERA && mode != KN_MODE_EXACT;
    kn_model *model =
        options & DETECTS || has_camera ? tiny_detecting_model() : tiny_model(net, net);
    kn_pipeline_settings shape = tiny_pipeline(mode);
    shape.backend = model->detector ? "cpu" : shape.backend; /* a search takes many windows */
    shape.lag = options & LAGGED ? 4 : 0;
    kn_pipeline *pipeline;
    REQUIRE(kn_pipeline_open(model, &shape, &pipeline, NULL) == KN_OK);
    pipeline->run_number = RUN; /* so that an input can name an answer */
    kn_server_settings settings;
    kn_server_defaults(&settings, sizeof settings);
    settings.max_pixels = MOST_PIXELS;
    settings.latency_us = 0;
    settings.review = 2;
    if (has_camera) {
        enter_folder(take_until(&input, "\xFE\xFB"));
        settings.state = ".";
    }
    kn_server *server;
    REQUIRE(kn_server_open(model, pipeline, &settings, &server, NULL) == KN_OK);
    if (has_camera)
        add_camera(server);
    converse(server, input, options);
    kn_server_close(server);
    if (has_camera)
        leave_folder();
    REQUIRE(kn_pipeline_sync(pipeline, NULL) == KN_OK);
    kn_pipeline_close(pipeline);
    kn_model_free(model);
    return 0;
}
