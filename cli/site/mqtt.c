/* The loop is ours, since libmosquitto's gives up after a refusal or a TLS error, and waits with
 * select, which fails among many cameras' descriptors. */
#include "cli/site/mqtt.h"

#include <errno.h>
#include <mosquitto.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/system.h"
#include "cli/message.h"

enum { AT_LEAST_ONCE = 1, KEEPALIVE_SECONDS = 30, MOST_WAITING = 10000, MOST_UNCONFIRMED = 20 };
enum {
    FIRST_RETRY_MS = 100,
    LONGEST_RETRY_MS = 5000,
    POLL_MS = 200,
    CONNECT_MS = 10000,
    GOODBYE_MS = 1000
};

#define STATUS_TOPIC MQTT_PREFIX "/status"

struct mqtt_client {
    pthread_t thread;
    int wake;
    char fault[256]; /* the thread's: the last that it told of */

    pthread_mutex_t mutex; /* guards the rest */
    json_t *settings;      /* NULL for no broker */
    json_t *topics;        /* that may be retained, each with its payload or null */
    json_t *changed;       /* the payloads of these that the broker lacks */
    json_t *waiting;       /* [topic, payload] of what is not retained */
    uint64_t version;      /* of the settings */
    bool is_closing;
};

/* One attempt, from connecting to its end. It is the thread's. */
typedef struct connection {
    mqtt_client *client;
    json_t *settings;
    uint64_t version;
    struct mosquitto *handle;
    bool is_up;
    int unconfirmed;
    size_t sent; /* of the first that wait, which stay there until they are confirmed */
    char cause[256];
} connection;

static const char *setting(const connection *self, const char *name) {
    return json_string_value(json_object_get(self->settings, name));
}

static int port_of(const connection *self) {
    return (int)json_integer_value(json_object_get(self->settings, "port"));
}

static void nap(const mqtt_client *client, struct pollfd *socket, int milliseconds) {
    struct pollfd both[] = {{.fd = client->wake, .events = POLLIN}, *socket};
    eventfd_t count;
    poll(both, 2, milliseconds);
    eventfd_read(client->wake, &count);
    *socket = both[1];
}

/* --- A connection --- */

static void note_cause(connection *self, const char *cause) {
    if (!*self->cause)
        snprintf(self->cause, sizeof self->cause, "%s", cause);
}

static void on_connect(struct mosquitto *handle, void *context, int code) {
    (void)handle;
    connection *self = context;
    mqtt_client *client = self->client;
    if (code != 0) {
        note_cause(self, mosquitto_connack_string(code));
        return;
    }
    say("MQTT: connected to %s:%d", setting(self, "host"), port_of(self));
    self->is_up = true;
    *client->fault = '\0';
    pthread_mutex_lock(&client->mutex);
    json_object_update(client->changed, client->topics);
    json_object_set_new(client->changed, STATUS_TOPIC, json_string(MQTT_ONLINE));
    pthread_mutex_unlock(&client->mutex);
}

static void on_publish(struct mosquitto *handle, void *context, int id) {
    (void)handle, (void)id;
    ((connection *)context)->unconfirmed--;
}

/* Only here does libmosquitto say what was wrong with a certificate. */
static void on_log(struct mosquitto *handle, void *context, int level, const char *text) {
    (void)handle;
    if (level == MOSQ_LOG_ERR)
        note_cause(context, text);
}

/* The caller frees it. */
static char *full_topic(const connection *self, const char *topic) {
    bool is_ours = *topic == *MQTT_PREFIX;
    char *full;
    return asprintf(&full, "%s%s", is_ours ? setting(self, "topic") : "", topic + is_ours) < 0
               ? NULL
               : full;
}

static void publish(connection *self, const char *topic, const json_t *payload, bool is_retained) {
    char *full = full_topic(self, topic);
    if (full && json_is_string(payload))
        self->unconfirmed +=
            mosquitto_publish(self->handle, NULL, full, (int)json_string_length(payload),
                              json_string_value(payload), AT_LEAST_ONCE,
                              is_retained) == MOSQ_ERR_SUCCESS;
    free(full);
}

/* Under the mutex. The next lot goes once the broker has confirmed the last. True if nothing is
 * left. */
static bool publish_more(connection *self) {
    mqtt_client *client = self->client;
    const char *topic;
    json_t *payload;
    if (self->unconfirmed > 0)
        return false;
    for (; self->sent; self->sent--)
        json_array_remove(client->waiting, 0);
    for (; self->sent < KN_MIN(json_array_size(client->waiting), MOST_UNCONFIRMED); self->sent++) {
        const json_t *pair = json_array_get(client->waiting, self->sent);
        publish(self, json_string_value(json_array_get(pair, 0)), json_array_get(pair, 1), false);
    }
    json_object_foreach(client->changed, topic, payload) publish(self, topic, payload, true);
    json_object_clear(client->changed);
    return self->unconfirmed == 0;
}

static int start_connecting(connection *self) {
    struct mosquitto *handle = self->handle;
    const char *authorities = setting(self, "tls_ca"), *key = setting(self, "tls_key");
    char *status = full_topic(self, STATUS_TOPIC);
    int code =
        mosquitto_will_set(handle, status, strlen(MQTT_OFFLINE), MQTT_OFFLINE, AT_LEAST_ONCE, true);
    free(status);
    mosquitto_threaded_set(handle,
                           true); /* so that it writes in the loop alone, and not under our mutex */
    mosquitto_int_option(handle, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_connect_callback_set(handle, on_connect);
    mosquitto_publish_callback_set(handle, on_publish);
    mosquitto_log_callback_set(handle, on_log);
    if (!code)
        code =
            mosquitto_username_pw_set(handle, setting(self, "username"), setting(self, "password"));
    if (!code && json_is_true(json_object_get(self->settings, "tls")) && !authorities)
        code = mosquitto_int_option(handle, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
    /* It takes no key without authorities, so the system's then get a folder that has none. */
    if (!code && (authorities || key))
        code = mosquitto_tls_set(handle, authorities, authorities ? NULL : "/",
                                 setting(self, "tls_certificate"), key, NULL);
    return code ? code
                : mosquitto_connect_async(handle, setting(self, "host"), port_of(self),
                                          KEEPALIVE_SECONDS);
}

static int exchange(connection *self) {
    struct mosquitto *handle = self->handle;
    struct pollfd socket = {.fd = mosquitto_socket(handle),
                            .events = POLLIN | (mosquitto_want_write(handle) ? POLLOUT : 0)};
    if (socket.fd < 0)
        return MOSQ_ERR_CONN_LOST;
    nap(self->client, &socket, POLL_MS);
    int code = socket.revents & ~POLLOUT ? mosquitto_loop_read(handle, 1) : MOSQ_ERR_SUCCESS;
    if (!code && socket.revents & POLLOUT)
        code = mosquitto_loop_write(handle, 1);
    return code ? code : mosquitto_loop_misc(handle);
}

/* It leaves without a DISCONNECT, so that the broker sends its will, as after a crash. */
static int converse(connection *self) {
    mqtt_client *client = self->client;
    uint64_t connect_by = kn_now() + CONNECT_MS * KN_MILLISECOND, leave_by = KN_NEVER;
    int code = start_connecting(self);
    while (!code) {
        pthread_mutex_lock(&client->mutex);
        bool is_current = client->version == self->version;
        bool is_done = !is_current || !self->is_up || publish_more(self);
        if ((client->is_closing || !is_current) && leave_by == KN_NEVER)
            leave_by = kn_now() + GOODBYE_MS * KN_MILLISECOND;
        pthread_mutex_unlock(&client->mutex);
        if (leave_by != KN_NEVER && (is_done || kn_now() > leave_by))
            break;
        code = !self->is_up && kn_now() > connect_by ? MOSQ_ERR_TIMEOUT : exchange(self);
    }
    return code;
}

/* False after a failure, which is told unless it is the last one again. */
static bool connect_once(connection *self) {
    char *told = self->client->fault;
    self->handle = mosquitto_new(setting(self, "client_id"), true, self);
    int code = self->handle ? converse(self) : MOSQ_ERR_ERRNO;
    note_cause(self, code == MOSQ_ERR_ERRNO     ? strerror(errno)
                     : code == MOSQ_ERR_TIMEOUT ? "the broker does not answer"
                                                : mosquitto_strerror(code));
    mosquitto_destroy(self->handle);
    if (code && strcmp(told, self->cause) != 0)
        say("MQTT: %s %s:%d, and will try again: %s", self->is_up ? "lost" : "cannot connect to",
            setting(self, "host"), port_of(self), self->cause);
    memcpy(told, self->cause, sizeof self->cause);
    return code == MOSQ_ERR_SUCCESS;
}

static void *keep_connected(void *context) {
    mqtt_client *client = context;
    uint64_t version = 0, retry_at = 0, retry_ms = FIRST_RETRY_MS;
    for (bool is_closing = false; !is_closing;) {
        pthread_mutex_lock(&client->mutex);
        connection next = {client, json_deep_copy(client->settings), .version = client->version};
        is_closing = client->is_closing;
        pthread_mutex_unlock(&client->mutex);
        if (!is_closing && next.settings && (next.version != version || kn_now() >= retry_at)) {
            bool is_well = connect_once(&next) || next.is_up;
            retry_ms = is_well ? FIRST_RETRY_MS : KN_MIN(2 * retry_ms, LONGEST_RETRY_MS);
            retry_at = kn_now() + retry_ms * KN_MILLISECOND;
            version = next.version;
        } else if (!is_closing) {
            nap(client, &(struct pollfd){.fd = -1}, FIRST_RETRY_MS);
        }
        json_decref(next.settings);
    }
    return NULL;
}

/* --- The client --- */

kn_status mqtt_check(const mqtt_config *settings, kn_error *error) {
    (void)settings, (void)error;
    return KN_OK;
}

static void free_client(mqtt_client *client) {
    json_decref(client->settings);
    json_decref(client->topics);
    json_decref(client->changed);
    json_decref(client->waiting);
    if (client->wake >= 0)
        close(client->wake);
    free(client);
    mosquitto_lib_cleanup();
}

kn_status mqtt_open(mqtt_client **opened, kn_error *error) {
    mqtt_client *client = malloc(sizeof *client);
    if (!client)
        return KN_FAIL_MEMORY(error, "MQTT");
    mosquitto_lib_init();
    *client = (mqtt_client){.mutex = PTHREAD_MUTEX_INITIALIZER,
                            .changed = json_object(),
                            .waiting = json_array(),
                            .wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    kn_status status = client->wake >= 0 && client->changed && client->waiting
                           ? kn_thread_start(&client->thread, keep_connected, client, error)
                           : KN_FAIL_SYSTEM(error, errno, "cannot start MQTT");
    if (status == KN_OK)
        *opened = client;
    else
        free_client(client);
    return status;
}

static void unlock_and_wake(mqtt_client *client) {
    pthread_mutex_unlock(&client->mutex);
    eventfd_write(client->wake, 1);
}

void mqtt_close(mqtt_client *client) {
    if (!client)
        return;
    pthread_mutex_lock(&client->mutex);
    client->is_closing = true;
    unlock_and_wake(client);
    pthread_join(client->thread, NULL);
    free_client(client);
}

static json_t *copy_settings(const mqtt_config *from) {
    return json_pack("{ss si ss ss sb ss* ss* ss* ss* ss*}", "host", from->host, "port",
                     (int)from->port, "topic", from->topic, "client_id", from->client_id, "tls",
                     from->tls, "username", from->username, "password", from->password, "tls_ca",
                     from->tls_ca, "tls_certificate", from->tls_certificate, "tls_key",
                     from->tls_key);
}

/* An empty payload makes the broker forget. */
static void replace_topics(mqtt_client *client, json_t *topics) {
    const char *topic;
    json_t *payload;
    json_object_foreach(client->topics, topic, payload) {
        const json_t *next = json_object_get(topics, topic);
        if (!next)
            json_object_set_new(client->changed, topic, json_string(""));
        if (json_is_null(next))
            json_object_set(topics, topic, payload);
    }
    json_object_foreach(topics, topic, payload) {
        if (!json_equal(payload, json_object_get(client->topics, topic)))
            json_object_set(client->changed, topic, payload);
    }
    json_decref(client->topics);
    client->topics = topics;
}

void mqtt_configure(mqtt_client *client, const mqtt_config *settings, json_t *topics) {
    json_t *copy = settings->host ? copy_settings(settings) : NULL;
    pthread_mutex_lock(&client->mutex);
    client->version += !json_equal(copy, client->settings);
    json_decref(client->settings);
    client->settings = copy;
    replace_topics(client, topics);
    unlock_and_wake(client);
}

void mqtt_retain(mqtt_client *client, const char *topic, const char *payload) {
    pthread_mutex_lock(&client->mutex);
    if (json_object_get(client->topics, topic)) {
        json_object_set_new(client->topics, topic, json_string(payload));
        json_object_set_new(client->changed, topic, json_string(payload));
    }
    unlock_and_wake(client);
}

void mqtt_send(mqtt_client *client, const char *topic, const char *payload) {
    pthread_mutex_lock(&client->mutex);
    if (json_array_size(client->waiting) == MOST_WAITING) /* the oldest that cannot be on its way */
        json_array_remove(client->waiting, MOST_UNCONFIRMED);
    if (client->settings)
        json_array_append_new(client->waiting, json_pack("[ss]", topic, payload));
    unlock_and_wake(client);
}
