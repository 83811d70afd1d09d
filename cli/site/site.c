#include "cli/site/site.h"

#include <errno.h>
#include <limits.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/system.h"
#include "cli/session/stop.h"
#include "cli/site/config_edit.h"
#include "cli/site/topics.h"
#include "display/text.h"
#include "net/view/page.h"

/* An HTTP server, and the client behind it. */
typedef struct web_server {
    kn_client *client;
    page *page;
} web_server;

struct site {
    const options *given;
    kn_server *server;
    mqtt_client *mqtt;
    web_server page, metrics;
    char state[PATH_MAX];

    pthread_mutex_t log_mutex;
    FILE *log;
    bool has_log_failed;

    pthread_mutex_t config_mutex; /* for SIGHUP and the page, which both load the file */
    sem_t hang_ups;
    pthread_t reloader;
    bool has_reloader;
    atomic_bool is_stopping;
};

/* --- Events --- */

static void take_event(void *context, const char *event) {
    site *self = context;
    topics_publish(self->mqtt, event);
    pthread_mutex_lock(&self->log_mutex);
    bool has_failed = fprintf(self->log, "%s\n", event) < 0 || fflush(self->log) != 0;
    if (has_failed && !self->has_log_failed)
        say("cannot write the log of readings: %s", strerror(errno));
    self->has_log_failed = has_failed;
    pthread_mutex_unlock(&self->log_mutex);
}

static void close_log(FILE *log) {
    if (log && log != stdout)
        fclose(log);
}

static kn_status open_log(const site_config *config, FILE **log, kn_error *error) {
    *log = !config->log || strcmp(config->log, "-") == 0 ? stdout : fopen(config->log, "ae");
    return *log ? KN_OK : KN_FAIL_SYSTEM(error, errno, "%s: cannot open the log", config->log);
}

/* --- Putting a file into effect --- */

static kn_status set_cameras(const site *self, const site_config *config, kn_error *error) {
    kn_camera cameras[KN_MAX_CAMERAS];
    for (size_t i = 0; i < config->camera_count; i++)
        cameras[i] = config->cameras[i].camera;
    return kn_server_set_cameras(self->server, cameras, config->camera_count, error);
}

/* The outputs come before the cameras, so that a new one's first event finds them ready. */
static kn_status apply(site *self, const site_config *config, kn_error *error) {
    FILE *log, *older = self->log;
    KN_TRY(config_check_site(config, error));
    KN_TRY(mqtt_check(&config->mqtt, error));
    KN_TRY(open_log(config, &log, error));
    pthread_mutex_lock(&self->log_mutex);
    self->log = log;
    pthread_mutex_unlock(&self->log_mutex);
    close_log(older);
    json_t *topics = topics_of_site(config);
    if (!topics)
        return KN_FAIL_MEMORY(error, "the topics");
    mqtt_configure(self->mqtt, &config->mqtt, topics);
    return set_cameras(self, config, error);
}

static bool differ(const char *one, const char *other) {
    return one && other ? strcmp(one, other) != 0 : one != other;
}

static bool needs_restart(const site_config *first, const site_config *now) {
    return differ(first->model, now->model) || differ(first->listen, now->listen) ||
           differ(first->publish, now->publish) || differ(first->metrics, now->metrics) ||
           first->port != now->port || first->review != now->review;
}

static kn_status reload(site *self, kn_error *error) {
    const char *path = self->given->config;
    site_config *config;
    KN_TRY(config_load(path, NULL, NULL, &config, error));
    kn_status status = apply(self, config, error);
    if (status == KN_OK)
        say("reloaded %s%s", path,
            needs_restart(self->given->site, config)
                ? "; model, listen, publish, port, metrics and review change only with a restart"
                : "");
    config_free(config);
    return status;
}

static kn_status edit(void *context, const char *body, size_t size, kn_error *error) {
    site *self = context;
    pthread_mutex_lock(&self->config_mutex);
    kn_status status = config_edit(self->given->config, body, size, error);
    if (status == KN_OK)
        status = reload(self, error);
    pthread_mutex_unlock(&self->config_mutex);
    return status;
}

static void *reload_on_request(void *context) {
    site *self = context;
    kn_error error;
    while (sem_wait(&self->hang_ups) != 0 || !self->is_stopping) {
        pthread_mutex_lock(&self->config_mutex);
        if (reload(self, &error) != KN_OK)
            say("not reloaded: %s", error.message);
        pthread_mutex_unlock(&self->config_mutex);
    }
    return NULL;
}

static void request_reload(void *context) {
    sem_post(&((site *)context)->hang_ups);
}

/* --- HTTP --- */

static outcome open_web_server(site *self, page_settings settings, web_server *opened) {
    kn_client_settings client;
    kn_error error;
    kn_client_defaults(&client, sizeof client);
    client.server = self->server;
    TRY(check(kn_client_open(&client, &opened->client, &error), &error));
    settings.client = opened->client;
    return check_blame(page_open(&settings, &opened->page, &error), &error);
}

static outcome open_web_servers(site *self) {
    const options *given = self->given;
    const char *metrics = given->site->metrics;
    if (page_check(NULL) != KN_OK && given->view.port == NOT_GIVEN && !metrics) {
        note("this build has no page, and no /metrics");
        return DONE;
    }
    page_settings settings = {
        .model = given->model, .port = given->view.port, .edit = edit, .site = self};
    TRY(open_web_server(self, settings, &self->page));
    say("the page is at http://127.0.0.1:%u/", page_port(self->page.page));
    if (!metrics)
        return DONE;
    TRY(open_web_server(self, (page_settings){.metrics_address = metrics}, &self->metrics));
    note("/metrics and /health are also on port %u", page_port(self->metrics.page));
    return DONE;
}

static void close_web_server(const web_server *server) {
    page_close(server->page);
    kn_client_close(server->client);
}

/* --- Opening and closing --- */

outcome site_open(options *given, site **opened) {
    kn_server_settings *server = &given->serve.server;
    kn_error error;
    site *self = *opened = malloc(sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    *self = (site){given, .log_mutex = PTHREAD_MUTEX_INITIALIZER,
                   .config_mutex = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&self->hang_ups, 0, 0);
    stop_divert_hang_up(request_reload, self);
    date_messages();
    server->on_event = take_event;
    server->context = self;
    snprintf(self->state, sizeof self->state, "%s.state", given->model);
    server->state = given->pipeline.learn ? self->state : NULL;
    TRY(check(mqtt_check(&given->site->mqtt, &error), &error));
    return check(mqtt_open(&self->mqtt, &error), &error);
}

outcome site_start(site *self, kn_server *server) {
    kn_error error;
    self->server = server;
    TRY(check_blame(apply(self, self->given->site, &error), &error));
    note("watching %s", counted(self->given->site->camera_count, "camera").text);
    TRY(check(kn_thread_start(&self->reloader, reload_on_request, self, &error), &error));
    self->has_reloader = true;
    return open_web_servers(self);
}

void site_stop(site *self) {
    if (!self)
        return;
    stop_divert_hang_up(NULL, NULL);
    close_web_server(&self->page);
    close_web_server(&self->metrics);
    self->is_stopping = true;
    request_reload(self);
    if (self->has_reloader)
        pthread_join(self->reloader, NULL);
}

void site_close(site *self) {
    if (!self)
        return;
    mqtt_close(self->mqtt);
    close_log(self->log);
    sem_destroy(&self->hang_ups);
    free(self);
}
