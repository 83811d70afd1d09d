/* A process that is stopped past its deadlines takes what came meanwhile. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kenyon/client.h"
#include "tests/support/check.h"
#include "tests/support/streams.h"

enum { LIMIT_MS = 1000, SETTLE_US = 100000, SUSPENDED_US = 1200000 };

/* It runs `work`, which says through the descriptor when it is about to wait. */
static pid_t start_child(kn_status (*work)(int ready, const char *text), const char *text) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    assert_true(child >= 0); /* or kill would signal every process */
    if (child == 0)
        _exit((int)work(ends[1], text));
    close(ends[1]);
    assert_int_equal(read(ends[0], &(char){0}, 1), 0);
    close(ends[0]);
    usleep(SETTLE_US);
    kill(child, SIGSTOP);
    return child;
}

static int resume_and_await(pid_t child) {
    int status;
    usleep(SUSPENDED_US);
    kill(child, SIGCONT);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void *reward_once_resumed(void *pipeline) {
    sigset_t resumed;
    sigemptyset(&resumed);
    sigaddset(&resumed, SIGCONT);
    sigwait(&resumed, &(int){0});
    usleep(SETTLE_US / 2);
    kn_pipeline_reward(pipeline, &(kn_reward){0, KN_RIGHT, 0}, 1, NULL);
    return NULL;
}

static kn_status poll_for_a_held_answer(int ready, const char *text) {
    (void)text;
    sigset_t resumed;
    sigemptyset(&resumed);
    sigaddset(&resumed, SIGCONT);
    pthread_sigmask(SIG_BLOCK, &resumed, NULL);
    kn_pipeline_settings settings = learning_settings(false, "cpu", "queue", 32);
    settings.lag = 0;
    settings.reward_deadline_ms = LIMIT_MS;
    kn_pipeline *pipeline = open_pipeline(small_model(KN_NET_LOCAL), settings);
    kn_buffer buffer;
    kn_pipeline_acquire(pipeline, &buffer, KN_FOREVER, NULL);
    fill_with_drawn(pipeline, buffer, NULL, 0, 2);
    kn_answer answer;
    size_t count;
    kn_pipeline_poll(pipeline, &answer, 1, &count, KN_FOREVER, NULL);
    pthread_t judge;
    pthread_create(&judge, NULL, reward_once_resumed, pipeline);
    pthread_detach(judge);
    close(ready);
    return kn_pipeline_poll(pipeline, &answer, 1, &count, KN_FOREVER, NULL);
}

static void a_pipeline_does_not_count_the_time(void **state) {
    (void)state;
    assert_int_equal(resume_and_await(start_child(poll_for_a_held_answer, NULL)), KN_OK);
}

static kn_status connect_in_time(int ready, const char *endpoint) {
    kn_client_settings settings;
    kn_client_defaults(&settings, sizeof settings);
    settings.endpoint = endpoint;
    settings.silence_ms = LIMIT_MS;
    kn_client *client;
    kn_status status = kn_client_open(&settings, &client, NULL);
    close(ready);
    return status == KN_OK ? kn_client_connect(client, LIMIT_MS, NULL) : status;
}

static void *run_server(void *server) {
    kn_server_run(server, NULL);
    return NULL;
}

/* The server comes while the client is stopped. */
static void a_client_looks_again_before_it_gives_up(void **state) {
    (void)state;
    char endpoint[64];
    snprintf(endpoint, sizeof endpoint, "ipc://suspension-%d", (int)getpid());
    pid_t child = start_child(connect_in_time, endpoint);
    kn_model *model = small_model(KN_NET_LOCAL);
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(true, "cpu", "queue", 32));
    kn_server_settings settings;
    kn_server_defaults(&settings, sizeof settings);
    settings.listen = endpoint;
    kn_server *server;
    pthread_t thread;
    assert_ok(kn_server_open(model, pipeline, &settings, &server, &test_error));
    assert_int_equal(pthread_create(&thread, NULL, run_server, server), 0);
    int outcome = resume_and_await(child);
    kn_server_stop(server);
    pthread_join(thread, NULL);
    kn_server_close(server);
    kn_pipeline_close(pipeline);
    kn_model_free(model);
    assert_int_equal(outcome, KN_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pipeline_does_not_count_the_time),
        cmocka_unit_test(a_client_looks_again_before_it_gives_up),
    };
    return run_all_tests(tests, NULL, NULL);
}
