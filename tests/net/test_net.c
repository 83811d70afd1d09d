/* The server and the client through their public calls, within one process. */
#include <pthread.h>
#include <string.h>

#include "kenyon/client.h"
#include "net/wire/endpoint.h"
#include "tests/support/check.h"
#include "tests/support/streams.h"

enum { PATIENCE_MS = 120000, FRAMES = 100 };

typedef struct served {
    kn_model *model;
    kn_pipeline *pipeline;
    kn_server *server;
    pthread_t thread;
    kn_status outcome;
} served;

static void *run_server(void *argument) {
    served *s = argument;
    s->outcome = kn_server_run(s->server, NULL);
    return NULL;
}

static void open_server(served *s, const char *listen) {
    s->model = small_model(KN_NET_LOCAL);
    s->pipeline = open_pipeline(s->model, learning_settings(true, "cpu", "queue", 32));
    kn_server_settings settings;
    kn_server_defaults(&settings, sizeof settings);
    settings.listen = listen;
    assert_ok(kn_server_open(s->model, s->pipeline, &settings, &s->server, &test_error));
}

static void start_server(served *s, const char *listen) {
    open_server(s, listen);
    assert_int_equal(pthread_create(&s->thread, NULL, run_server, s), 0);
}

static void end_server(served *s) {
    kn_server_stop(s->server);
    pthread_join(s->thread, NULL);
    assert_int_equal(s->outcome, KN_OK);
    assert_refused(kn_server_run(s->server, &test_error), KN_ERR_ARGUMENT, "only once");
    kn_server_close(s->server);
    kn_pipeline_close(s->pipeline);
    kn_model_free(s->model);
}

static kn_client_settings settings_for(const served *s) {
    kn_client_settings settings;
    kn_client_defaults(&settings, sizeof settings);
    settings.endpoint = kn_server_endpoint(s->server);
    settings.server = *settings.endpoint ? NULL : s->server;
    return settings;
}

static kn_client *connected(kn_client_settings settings) {
    kn_client *client;
    assert_ok(kn_client_open(&settings, &client, &test_error));
    assert_ok(kn_client_connect(client, PATIENCE_MS, &test_error));
    return client;
}

static kn_event next_event(kn_client *client, kn_event_kind kind) {
    kn_event event;
    assert_ok(kn_client_receive(client, &event, sizeof event, PATIENCE_MS, &test_error));
    assert_int_equal(event.kind, kind);
    return event;
}

static kn_event ask_about(kn_client *client, size_t count) {
    static uint8_t frames[FRAMES * DRAWN_PIXELS];
    uint64_t tags[FRAMES];
    for (size_t i = 0; i < count; i++) {
        memcpy(frames + i * DRAWN_PIXELS, drawn_frame(i), DRAWN_PIXELS);
        tags[i] = i;
    }
    assert_ok(kn_client_send(client, frames, tags, count, &test_error));
    return next_event(client, KN_EVENT_ANSWERS);
}

static void every_form_gets_the_pipelines_answers(void **state) {
    (void)state;
    served s;
    start_server(&s, NULL);
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(true, "scalar", "auto", 7));
    for (uint32_t form = 0; form < 4; form++) {
        kn_answer wanted[FRAMES];
        kn_reward rewards[FRAMES];
        answer_drawn(pipeline, NULL, 0, FRAMES, wanted);
        kn_client_settings settings = settings_for(&s);
        settings.raw = form % 2;
        settings.lz4 = form / 2;
        kn_client *client = connected(settings);
        assert_memory_equal(ask_about(client, FRAMES).answers, wanted, sizeof wanted);
        for (size_t i = 0; i < FRAMES; i++)
            rewards[i] = judged(wanted[i]);
        assert_ok(kn_pipeline_reward(pipeline, rewards, FRAMES, &test_error));
        assert_ok(kn_client_reward(client, rewards, FRAMES, NULL, 0, &test_error));
        assert_memory_equal(next_event(client, KN_EVENT_OUTCOMES).outcomes,
                            (uint8_t[FRAMES]){KN_LEARNED}, FRAMES);
        kn_client_close(client);
    }
    kn_pipeline_close(pipeline);
    kn_model_free(model);
    end_server(&s);
}

static void a_judge_sees_packed_frames_in_black_and_white(void **state) {
    (void)state;
    served s;
    start_server(&s, NULL);
    kn_client *client = connected(settings_for(&s)), *judge = connected(settings_for(&s));
    const char *reply;
    assert_ok(kn_client_judge(judge, 1, 1, &test_error));
    assert_ok(kn_client_ask(judge, "stats", &reply, PATIENCE_MS, &test_error));
    assert_non_null(strstr(reply, "\"judges\":1"));
    ask_about(client, 1);
    const uint8_t *picture = next_event(judge, KN_EVENT_DELIVERY).pictures;
    uint64_t rows[28];
    kn_packer *packer = packer_for(s.model);
    kn_pack(packer, drawn_frame(0), 1, (uint8_t *)rows);
    for (size_t i = 0; i < DRAWN_PIXELS; i++)
        assert_int_equal(picture[i], (rows[i / 28] >> i % 28 & 1) * 255);
    kn_packer_close(packer);
    kn_client_close(client);
    kn_client_close(judge);
    end_server(&s);
}

static void a_client_outlives_a_refusal_and_hears_of_a_loss(void **state) {
    (void)state;
    served s;
    start_server(&s, "0");
    kn_client *client = connected(settings_for(&s));
    kn_event event;
    const char *reply;
    char ours[KN_ID_SIZE], theirs[KN_ID_SIZE];
    kn_reward reward = {ask_about(client, 1).answers[0].sequence, KN_LABEL, 0};
    kn_client_id(client, reward.sequence, ours);
    kn_pipeline_id(s.pipeline, reward.sequence, theirs);
    assert_string_equal(ours, theirs);
    assert_ok(kn_client_reward(client, &reward, 1, (const char *[]){"a\tb"}, 1, &test_error));
    assert_refused(kn_client_receive(client, &event, sizeof event, PATIENCE_MS, &test_error),
                   KN_ERR_ARGUMENT, "control");
    assert_refused(kn_client_ask(client, "save", &reply, PATIENCE_MS, &test_error), KN_ERR_ARGUMENT,
                   "no model file");
    assert_refused(kn_client_send(client, NULL, NULL, KN_MAX_RECORDS + 1, &test_error),
                   KN_ERR_LIMIT, "65536");
    assert_ok(kn_client_reward(client, &reward, 1, (const char *[]){"new"}, 1, &test_error));
    assert_int_equal(next_event(client, KN_EVENT_OUTCOMES).outcomes[0], KN_LEARNED);
    assert_int_equal(ask_about(client, 0).classes, 11);
    assert_string_equal(kn_client_class_name(client, 10), "new");
    end_server(&s);
    next_event(client, KN_EVENT_LOST);
    assert_refused(kn_client_judge(client, 1, 0, &test_error), KN_ERR_ARGUMENT, "not connected");
    kn_client_interrupt(client);
    assert_int_equal(kn_client_connect(client, KN_FOREVER, &test_error), KN_ENDED);
    kn_client_close(client);
}

/* Once its loop has ended the connection stays up, as it would to a machine that froze. */
static void heartbeats_find_a_silent_server(void **state) {
    (void)state;
    served s;
    start_server(&s, "0");
    kn_client_settings settings = settings_for(&s);
    settings.silence_ms = 500;
    kn_client *client = connected(settings);
    kn_server_stop(s.server);
    next_event(client, KN_EVENT_LOST);
    kn_client_close(client);
    end_server(&s);
}

static void only_loopback_and_ipc_need_no_keys(void **state) {
    (void)state;
    static const char *const local[] = {"5555",           ":5555",      "tcp://:*", "localhost:1",
                                        "127.9.9.9:5555", "[::1]:5555", "ipc://x"};
    static const char *const open[] = {
        "*:5555", "0.0.0.0:5555",        "[::]:5555",         "eth0:5555",
        "0:5555", "127.0.0.1.example:1", "127.0.0.1:1;*:5555"};
    kn_server_settings settings;
    kn_server_defaults(&settings, sizeof settings);
    for (size_t i = 0; i < sizeof local / sizeof *local; i++) {
        settings.listen = local[i];
        assert_ok(kn_server_check(&settings, &test_error));
    }
    for (size_t i = 0; i < sizeof open / sizeof *open; i++) {
        kn_server_settings exposed = settings;
        *(i % 2 ? &exposed.listen : &exposed.publish) = open[i];
        assert_refused(kn_server_check(&exposed, &test_error), KN_ERR_ARGUMENT, "poison");
        exposed.insecure = 1;
        assert_ok(kn_server_check(&exposed, &test_error));
        exposed.insecure = 0;
        exposed.key = "server.key_secret";
        exposed.allow = (const char *[]){"client.key"};
        exposed.allow_count = 1;
        assert_ok(kn_server_check(&exposed, &test_error));
    }
    kn_endpoint endpoint;
    assert_ok(kn_endpoint_parse("5555", true, &endpoint, &test_error));
    assert_string_equal(endpoint.text, KN_DEFAULT_ENDPOINT);
}

/* No judge ever comes, so the server's own limit does not run. */
static void the_pipelines_deadline_ends_a_server_and_leaves_it_usable(void **state) {
    (void)state;
    static const uint8_t frames[2 * DRAWN_PIXELS];
    served s = {.model = small_model(KN_NET_LOCAL)};
    kn_pipeline_settings settings = learning_settings(false, "cpu", "queue", 32);
    settings.lag = 0;
    settings.reward_deadline_ms = 20;
    s.pipeline = open_pipeline(s.model, settings);
    assert_ok(kn_server_open(s.model, s.pipeline, NULL, &s.server, &test_error));
    assert_int_equal(pthread_create(&s.thread, NULL, run_server, &s), 0);
    kn_client *client = connected(settings_for(&s));
    assert_ok(kn_client_send(client, frames, NULL, 2, &test_error));
    pthread_join(s.thread, NULL);
    assert_int_equal(s.outcome, KN_ERR_DEADLINE);
    kn_client_close(client);
    kn_server_close(s.server);

    /* The pipeline has its deadline back. */
    kn_answer answer;
    size_t count;
    assert_ok(kn_pipeline_sync(s.pipeline, &test_error));
    assert_refused(kn_pipeline_poll(s.pipeline, &answer, 1, &count, PATIENCE_MS, &test_error),
                   KN_ERR_DEADLINE, "got no reward within 20 ms");
    kn_pipeline_close(s.pipeline);
    kn_model_free(s.model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gets_the_pipelines_answers),
        cmocka_unit_test(a_judge_sees_packed_frames_in_black_and_white),
        cmocka_unit_test(a_client_outlives_a_refusal_and_hears_of_a_loss),
        cmocka_unit_test(heartbeats_find_a_silent_server),
        cmocka_unit_test(the_pipelines_deadline_ends_a_server_and_leaves_it_usable),
        cmocka_unit_test(only_loopback_and_ipc_need_no_keys),
    };
    return run_all_tests(tests, NULL, NULL);
}
