/* The client, hearing from a server in this process that says whatever the input does. */
#include <zlib.h>

#include "net/wire/socket.h"
#include "net/wire/warnings.h"
#include "tests/fuzz/support/fuzz.h"

enum { PACKS = 1, MOST_MESSAGES = 16 };

/* Of a server, a client in its process uses only the context. */
static kn_inproc_host impostor;

static void *open_router(void) {
    static void *router;
    if (!router) {
        REQUIRE(kn_zmq_open(&impostor.context, NULL) == KN_OK);
        REQUIRE(kn_socket_open(impostor.context, ZMQ_ROUTER, &router, NULL) == KN_OK);
        REQUIRE(zmq_bind(router, KN_INPROC_ENDPOINT) == 0);
    }
    return router;
}

/* Touches all that the event promises, so that the sanitizer can object. */
static void use_event(const kn_client *client, const kn_event *event) {
    kn_network network;
    kn_client_network(client, &network, sizeof network);
    uLong sum = 0;
    for (size_t i = 0; event->answers && i < event->count; i++)
        sum += strlen(event->class_names[event->answers[i].class_index]);
    for (size_t i = 0; event->outcomes && i < event->count; i++)
        REQUIRE(event->outcomes[i] <= KN_UNKNOWN);
    for (size_t i = 0; event->pictures && i < event->count * network.width * network.height; i++)
        sum += event->pictures[i];
    REQUIRE(!event->warning || strlen(event->warning) < KN_WARNING_BYTES);
    REQUIRE(!event->answers || sum >= event->count);
}

static void listen_to_all(kn_client *client) {
    static const uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE] = {0, UINT8_MAX, UINT8_MAX};
    kn_error error = {0};
    if (!is_accepted(kn_client_connect(client, 0, &error), &error))
        return;
    is_accepted(kn_client_send(client, frame, NULL, 1, &error), &error);
    for (size_t i = 0; i < MOST_MESSAGES; i++) {
        kn_event event;
        kn_status status = kn_client_receive(client, &event, sizeof event, 0, &error);
        if (is_accepted(status, &error))
            use_event(client, &event);
        if (status == KN_AGAIN)
            return;
    }
}

static void answer_hello(void *router, kn_view input, bool packs) {
    zmq_pollitem_t item = {router, 0, ZMQ_POLLIN, 0};
    kn_message hello;
    while (!kn_message_receive(router, &hello))
        kn_socket_wait(&item, 1, 100);
    kn_view route = kn_view_of(hello.parts);
    for (size_t i = 0; input.size && i < MOST_MESSAGES; i++) {
        REQUIRE(zmq_send(router, route.data, route.size, ZMQ_SNDMORE) >= 0);
        send_next_message(router, &input, packs);
    }
    kn_message_close(&hello);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    uint8_t options = take_options(&input);
    void *router = open_router();
    kn_client_settings settings;
    kn_client_defaults(&settings, sizeof settings);
    settings.server = (kn_server *)&impostor;
    kn_client *client;
    REQUIRE(kn_client_open(&settings, &client, NULL) == KN_OK);
    REQUIRE(kn_client_connect(client, 0, NULL) == KN_AGAIN);
    answer_hello(router, input, options & PACKS);
    listen_to_all(client);
    for (kn_message sent; kn_message_receive(router, &sent);)
        kn_message_close(&sent);
    kn_client_close(client);
    return 0;
}
