/* One frame at a time from a REQ socket, in the JSON form: to a live server, and to a ROUTER that
 * only sends the message back. They take turns with a pipeline in this process, so that all meet
 * the same machine. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zmq.h>

#include "base/error.h"
#include "bench/net/trial.h"
#include "bench/timing.h"

enum { TURN = 100, MOST_TRIPS = 200 * TURN, PATIENCE_MS = 10000 };
enum { ECHO, SERVED, IN_PROCESS, TARGETS };

typedef struct meter {
    const workload *work;
    void *echo_context, *context, *router, *sockets[2];
    char header[64];
    size_t trips;
    kn_pipeline *pipeline; /* like the server's */
    float microseconds[TARGETS][MOST_TRIPS];
} meter;

#define FAIL_ZMQ(error) KN_FAIL(error, KN_ERR_SYSTEM, "ZeroMQ: %s", zmq_strerror(zmq_errno()))

static void *echo(void *router) {
    zmq_msg_t part;
    zmq_msg_init(&part);
    while (zmq_msg_recv(&part, router, 0) >= 0)
        zmq_msg_send(&part, router, zmq_msg_more(&part) ? ZMQ_SNDMORE : 0);
    zmq_msg_close(&part);
    return NULL;
}

static void *open_socket(void *context, int type) {
    const int none = 0, patience = PATIENCE_MS;
    void *socket = zmq_socket(context, type);
    zmq_setsockopt(socket, ZMQ_LINGER, &none, sizeof none);
    if (type == ZMQ_REQ)
        zmq_setsockopt(socket, ZMQ_RCVTIMEO, &patience, sizeof patience);
    return socket;
}

static kn_status ask_socket(meter *m, int target, const uint8_t *frame, kn_error *error) {
    static const char answered[] = "{\"answers\":[{";
    void *socket = m->sockets[target];
    char reply[KN_MAX_SIDE * KN_MAX_SIDE];
    if (zmq_send(socket, m->header, strlen(m->header), ZMQ_SNDMORE) < 0 ||
        zmq_send(socket, frame, m->work->pixels, 0) < 0 ||
        zmq_recv(socket, reply, sizeof reply, 0) < 0 ||
        (target == ECHO && zmq_recv(socket, reply, sizeof reply, 0) < 0))
        return FAIL_ZMQ(error);
    if (target == SERVED && memcmp(reply, answered, sizeof answered - 1) != 0)
        return KN_FAIL(error, KN_ERR_FORMAT, "the server gave no answer");
    return KN_OK;
}

static kn_status ask_pipeline(meter *m, const uint8_t *frame, kn_error *error) {
    kn_buffer buffer;
    kn_answer answer;
    size_t count;
    KN_TRY(kn_pipeline_acquire(m->pipeline, &buffer, KN_FOREVER, error));
    memcpy(buffer.frames, frame, m->work->pixels);
    KN_TRY(kn_pipeline_submit(m->pipeline, 1, error));
    return kn_pipeline_poll(m->pipeline, &answer, 1, &count, KN_FOREVER, error);
}

static kn_status make_trip(meter *m, int target, size_t trip, kn_error *error) {
    const uint8_t *frame = m->work->frames + trip % m->work->count * m->work->pixels;
    double start = timing_now();
    KN_TRY(target == IN_PROCESS ? ask_pipeline(m, frame, error)
                                : ask_socket(m, target, frame, error));
    m->microseconds[target][trip] = (float)((timing_now() - start) * 1e6);
    return KN_OK;
}

static kn_status make_trips(meter *m, const char *const endpoints[2], kn_error *error) {
    for (int target = ECHO; target <= SERVED; target++)
        if (zmq_connect(m->sockets[target], endpoints[target]) != 0)
            return FAIL_ZMQ(error);
    double end = timing_now() + 2 * m->work->seconds;
    do {
        for (int target = ECHO; target < TARGETS; target++)
            for (size_t i = 0; i < TURN; i++)
                KN_TRY(make_trip(m, target, m->trips + i, error));
        m->trips += TURN;
    } while (m->trips < MOST_TRIPS && timing_now() < end);
    return KN_OK;
}

static kn_status run_beside_echo(meter *m, const trial *t, const char *transport, kn_error *error) {
    char bound[128];
    size_t size = sizeof bound;
    snprintf(bound, sizeof bound, "%s%s", endpoint_of(m->work, transport),
             strcmp(transport, "ipc") == 0 ? "-echo" : "");
    if (zmq_bind(m->router, bound) != 0 ||
        zmq_getsockopt(m->router, ZMQ_LAST_ENDPOINT, bound, &size) != 0)
        return FAIL_ZMQ(error);
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, echo, m->router)) != 0)
        return KN_FAIL_SYSTEM(error, errno, "cannot start a thread");
    kn_status status = make_trips(m, (const char *[]){bound, kn_server_endpoint(t->server)}, error);
    zmq_ctx_shutdown(m->echo_context);
    pthread_join(thread, NULL);
    if (strcmp(transport, "ipc") == 0)
        remove(bound + strlen("ipc://"));
    return status;
}

kn_status measure_round_trips(const workload *work, const char *transport, round_trips *trips,
                              kn_error *error) {
    meter m = {.work = work, .echo_context = zmq_ctx_new(), .context = zmq_ctx_new()};
    m.router = open_socket(m.echo_context, ZMQ_ROUTER);
    m.sockets[ECHO] = open_socket(m.context, ZMQ_REQ);
    m.sockets[SERVED] = open_socket(m.context, ZMQ_REQ);
    snprintf(m.header, sizeof m.header, "{\"dtype\": \"uint8\", \"shape\": [%u, %u]}", work->height,
             work->width);
    trial t, direct = {0};
    kn_status status = trial_open(&t, work, (path){transport, .mode = KN_MODE_LIVE}, error);
    if (status == KN_OK)
        status = trial_open(&direct, work, (path){.mode = KN_MODE_LIVE}, error);
    m.pipeline = direct.pipeline;
    if (status == KN_OK)
        status = run_beside_echo(&m, &t, transport, error);
    if (status == KN_OK)
        *trips = (round_trips){percentiles_of(m.microseconds[ECHO], m.trips).p50,
                               percentiles_of(m.microseconds[SERVED], m.trips).p50,
                               percentiles_of(m.microseconds[IN_PROCESS], m.trips).p50};
    zmq_close(m.router);
    zmq_close(m.sockets[ECHO]);
    zmq_close(m.sockets[SERVED]);
    zmq_ctx_term(m.echo_context);
    zmq_ctx_term(m.context);
    return trial_close(&t, trial_close(&direct, status, error), error);
}
