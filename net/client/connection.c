/* A client's life: opening, connecting, heartbeats and loss. */
#include "net/client/connection.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/sized.h"
#include "net/wire/json.h"
#include "net/wire/json_text.h"
#include "pipeline/core/deadline.h"
#include "pipeline/core/judges.h"

enum { IDLE_MS = 100, REFUSALS_BEFORE_GIVING_UP = 3 };

#define RETRY_AFTER (50 * KN_MILLISECOND)
#define WORTH_TELLING (KN_SECOND / 2)
#define PING_AFTER KN_SECOND

void kn_client_defaults(kn_client_settings *settings, size_t size) {
    kn_client_settings defaults = {.endpoint = KN_DEFAULT_ENDPOINT, .silence_ms = 30000};
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

static kn_status write_hello(kn_client *client, kn_error *error) {
    const kn_client_settings *settings = &client->settings;
    if (!(settings->unsure_below >= 0 && settings->unsure_below <= 1))
        return KN_FAIL(error, KN_ERR_LIMIT, "unsure_below must be from 0 to 1");
    if (settings->name)
        KN_TRY(kn_check_judge_name(settings->name, error));
    kn_json_add(&client->hello, json_pack("{ss ss*}", "op", "hello", "name", settings->name));
    return client->hello.failed ? KN_FAIL_MEMORY(error, "a client") : KN_OK;
}

static kn_status set_up(kn_client *client, const kn_client_settings *asked, kn_error *error) {
    kn_client_settings *settings = &client->settings;
    if ((client->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return KN_FAIL_SYSTEM(error, errno, "cannot open a client");
    kn_client_defaults(settings, sizeof *settings);
    KN_TRY(kn_settings_take(settings, sizeof *settings, asked, error));
    if (!settings->key != !settings->server_key)
        return KN_FAIL(
            error, KN_ERR_ARGUMENT,
            "the client's key (--key) and the server's (--server-key) must be given together");
    KN_TRY(write_hello(client, error));
    if (settings->server) {
        client->context = ((const kn_inproc_host *)settings->server)->context;
        client->endpoint = (kn_endpoint){.text = KN_INPROC_ENDPOINT};
        return KN_OK;
    }
    KN_TRY(kn_endpoint_parse(settings->endpoint ? settings->endpoint : KN_DEFAULT_ENDPOINT, false,
                             &client->endpoint, error));
    if (settings->key)
        KN_TRY(kn_client_keys_load(&client->keys, settings->key, settings->server_key, error));
    return kn_zmq_open(&client->context, error);
}

kn_status kn_client_open(const kn_client_settings *settings, kn_client **opened, kn_error *error) {
    *opened = NULL;
    kn_client *client = calloc(1, sizeof *client);
    if (!client)
        return KN_FAIL_MEMORY(error, "a client");
    kn_status status = set_up(client, settings, error);
    if (status == KN_OK)
        *opened = client;
    else
        kn_client_close(client);
    return status;
}

static void forget_message(kn_client *client) {
    kn_message_close(&client->message);
    json_decref(client->json);
    client->json = NULL;
}

static void disconnect(kn_client *client) {
    kn_monitor_close(client->socket, &client->monitor);
    kn_socket_close(&client->socket);
    client->is_connected = client->is_broken = false;
    client->retry_at = kn_now() + RETRY_AFTER;
}

void kn_client_close(kn_client *client) {
    if (!client)
        return;
    forget_message(client);
    if (client->is_connected)
        kn_socket_set(client->socket, ZMQ_LINGER, KN_LINGER_MS);
    disconnect(client);
    if (!client->settings.server)
        kn_zmq_close(client->context);
    if (client->wake >= 0)
        close(client->wake);
    kn_packer_close(client->packer);
    kn_bytes_free(&client->hello);
    kn_bytes_free(&client->request);
    kn_bytes_free(&client->records);
    kn_bytes_free(&client->compressed);
    explicit_bzero(&client->keys, sizeof client->keys);
    free(client);
}

void kn_client_wake(kn_client *client) {
    eventfd_write(client->wake, 1);
}

void kn_client_interrupt(kn_client *client) {
    client->is_interrupted = true;
    kn_client_wake(client);
}

/* With no high-water mark, a send fails only once the connection has gone. */
void kn_client_post(kn_client *client, const void *header, size_t size, zmq_msg_t *payload) {
    KN_BEFORE_SENDING();
    bool sent = !client->is_broken;
    while (sent &&
           zmq_send(client->socket, header, size, ZMQ_DONTWAIT | (payload ? ZMQ_SNDMORE : 0)) < 0)
        sent = zmq_errno() == EINTR;
    while (sent && payload && zmq_msg_send(payload, client->socket, ZMQ_DONTWAIT) < 0)
        sent = zmq_errno() == EINTR;
    if (payload)
        zmq_msg_close(payload);
    client->is_broken = !sent;
}

/* --- Waiting for a message --- */

/* A wrong server key shows only as a connection that closes unexplained. Without keys, that is a
 * tunnel whose far end is not up yet. */
static void watch_connection(kn_client *client) {
    uint16_t event;
    uint32_t value;
    while (kn_monitor_next(client->monitor, &event, &value)) {
        client->refused_handshakes +=
            event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH ||
            event == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL ||
            (event == ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL && client->settings.key);
        client->is_broken = true;
    }
}

/* The clock starts at the ping, so a caller who was away for long loses nothing. */
static void check_heartbeat(kn_client *client, uint64_t now) {
    static const char ping[] = "{\"op\":\"ping\"}";
    if (client->settings.server)
        return;
    if (client->pinged_at) {
        uint64_t silence_ms = (now - client->pinged_at) / KN_MILLISECOND;
        client->is_broken |= silence_ms > client->settings.silence_ms;
    } else if (now > client->heard_at + PING_AFTER) {
        kn_client_post(client, ping, sizeof ping - 1, NULL);
        client->pinged_at = now;
    }
}

/* A wait that ends far too late was suspended, as was libzmq's thread. That is no silence of the
 * server's, and the reply may yet be in the kernel. */
static void excuse_suspension(kn_client *client, uint64_t planned) {
    uint64_t now = kn_now();
    if (now < planned + KN_ABSENCE)
        return;
    client->patient_until = now + KN_ABSENCE;
    if (client->pinged_at)
        client->pinged_at = now;
}

/* False if it was woken. */
static bool await_event(kn_client *client, uint64_t deadline) {
    zmq_pollitem_t items[] = {{NULL, client->wake, ZMQ_POLLIN, 0},
                              {client->socket, 0, ZMQ_POLLIN, 0},
                              {client->monitor, 0, ZMQ_POLLIN, 0}};
    uint64_t now = kn_now(), left = KN_MIN(deadline - KN_MIN(now, deadline), PING_AFTER / 4);
    kn_socket_wait(items, 1u + (client->socket != NULL) + (client->monitor != NULL),
                   (int)((left + KN_MILLISECOND - 1) / KN_MILLISECOND));
    excuse_suspension(client, now + left);
    if (items[2].revents)
        watch_connection(client);
    eventfd_t count;
    return !items[0].revents || eventfd_read(client->wake, &count) != 0;
}

static kn_status take_message(kn_client *client, kn_error *error) {
    kn_view header = kn_view_of(client->message.parts);
    client->heard_at = kn_now();
    client->pinged_at = 0;
    if (kn_wire_is_binary(header))
        return KN_OK;
    if (kn_json_parse_tagged(header, "a reply", &client->json, NULL) == KN_ERR_MEMORY)
        return KN_FAIL_MEMORY(error, "a reply");
    if (!json_is_object(client->json))
        return KN_FAIL(error, KN_ERR_FORMAT, "what answers at %s is not a Kenyon server",
                       client->endpoint.text);
    return KN_OK;
}

kn_status kn_client_next(kn_client *client, uint64_t deadline, kn_error *error) {
    forget_message(client);
    bool is_waiting = kn_now() < deadline;
    for (bool may_wait = true; !client->is_interrupted;) {
        if (kn_message_receive(client->socket, &client->message))
            return take_message(client, error);
        check_heartbeat(client, kn_now());
        if (client->is_broken) {
            watch_connection(client);
            disconnect(client);
            return KN_ERR_UNAVAILABLE;
        }
        if (!may_wait)
            return KN_AGAIN;
        may_wait = await_event(client, deadline);
        if (is_waiting)
            deadline = KN_MAX(deadline, client->patient_until);
        may_wait &= kn_now() < deadline;
    }
    return KN_ENDED;
}

kn_status kn_client_refusal(const kn_client *client, kn_error *error) {
    const char *cause = json_string_value(json_object_get(client->json, "error"));
    return cause ? KN_FAIL(error, KN_ERR_ARGUMENT, "the server refused: %s", cause) : KN_OK;
}

/* --- Connecting --- */

static kn_status start_connecting(kn_client *client, kn_error *error) {
    const int events = ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CLOSED | ZMQ_EVENT_CONNECT_RETRIED |
                       ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                       ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL;
    KN_TRY(kn_socket_open(client->context, ZMQ_DEALER, &client->socket, error));
    kn_socket_set(client->socket, ZMQ_SNDHWM, 0);
    kn_socket_set(client->socket, ZMQ_RECONNECT_IVL, -1);
    if (client->settings.key && !client->settings.server)
        kn_client_keys_apply(&client->keys, client->socket);
    if (!client->settings.server)
        KN_TRY(kn_monitor_open(client->context, client->socket, events, &client->monitor, error));
    KN_TRY(kn_endpoint_connect(&client->endpoint, client->socket, error));
    kn_client_post(client, client->hello.data, client->hello.size, NULL);
    client->pinged_at = kn_now();
    return KN_OK;
}

void kn_client_keep_class(kn_client *client, uint32_t index, const char *name) {
    snprintf(client->classes[index], sizeof client->classes[index], "%s", name);
    client->class_count = index + 1;
}

static kn_status read_network(kn_client *client, const json_t *settings, kn_error *error) {
    const kn_setting *setting;
    kn_network_defaults(&client->network, sizeof client->network, KN_NET_LOCAL);
    for (size_t i = 0; (setting = kn_network_setting(i)); i++)
        if (*kn_text_in(settings, setting->name))
            KN_TRY(kn_network_set(&client->network, setting->name,
                                  kn_text_in(settings, setting->name), error));
    kn_packer_close(client->packer);
    client->packer = NULL;
    return kn_packer_open(&client->network, &client->packer, error);
}

static kn_status read_hello(kn_client *client, kn_error *error) {
    const json_t *hello = client->json, *classes = json_object_get(hello, "classes");
    KN_TRY(kn_client_refusal(client, error));
    if (json_integer_value(json_object_get(hello, "protocol")) != KN_PROTOCOL)
        return KN_FAIL(error, KN_ERR_FORMAT, "what answers at %s does not support protocol %d",
                       client->endpoint.text, KN_PROTOCOL);
    client->may_ask_warnings = json_is_true(json_object_get(hello, "warnings"));
    client->info = (kn_server_info){
        .run = strtoull(kn_text_in(hello, "run"), NULL, 16),
        .sequence = (uint64_t)json_integer_value(json_object_get(hello, "sequence")),
        .lag = (uint32_t)json_integer_value(json_object_get(hello, "lag"))};
    client->info.ink = strcmp(kn_text_in(hello, "ink"), "light") == 0 ? KN_INK_LIGHT : KN_INK_AUTO;
    for (uint32_t mode = 0; mode < KN_COUNT(kn_mode_names); mode++)
        if (strcmp(kn_text_in(hello, "mode"), kn_mode_names[mode]) == 0)
            client->info.mode = mode;
    for (uint32_t i = 0; i < KN_MAX_CLASSES && json_is_string(json_array_get(classes, i)); i++)
        kn_client_keep_class(client, i, json_string_value(json_array_get(classes, i)));
    return read_network(client, json_object_get(hello, "network"), error);
}

/* KN_AGAIN if nobody is there yet. */
static kn_status try_connecting(kn_client *client, uint64_t deadline, kn_error *error) {
    if (!client->socket && kn_now() < client->retry_at) {
        await_event(client, KN_MIN(deadline, client->retry_at));
        return client->is_interrupted ? KN_ENDED : KN_AGAIN;
    }
    if (!client->socket)
        KN_TRY(start_connecting(client, error));
    kn_status status = kn_client_next(client, deadline, error);
    if (status == KN_OK)
        return read_hello(client, error);
    /* One alone may be a server that died just then. */
    if (client->refused_handshakes >= REFUSALS_BEFORE_GIVING_UP)
        return KN_FAIL(
            error, KN_ERR_UNAVAILABLE, "%s rejected the connection: %s", client->endpoint.text,
            client->settings.key
                ? "the client's key is not on its --allow list, --server-key is not its key, or it "
                  "has too many connections"
                : "it requires keys (--key and --server-key), or is not a Kenyon server");
    return status == KN_ERR_UNAVAILABLE ? KN_AGAIN : status;
}

kn_status kn_client_connect(kn_client *client, int timeout_ms, kn_error *error) {
    if (client->is_connected)
        return KN_OK;
    uint64_t deadline = kn_deadline(timeout_ms);
    kn_status status;
    uint64_t now = kn_now();
    do {
        /* In short steps, so that one which ends far too late shows a suspension. */
        uint64_t planned = KN_MIN(deadline, now + IDLE_MS * KN_MILLISECOND);
        status = try_connecting(client, planned, error);
        now = kn_now();
        if (timeout_ms > 0 && now >= planned + KN_ABSENCE)
            deadline = KN_MAX(deadline + (now - planned), now + KN_ABSENCE);
    } while (status == KN_AGAIN && now < deadline);
    if (status > KN_ENDED)
        disconnect(client);
    if (status != KN_AGAIN)
        client->refused_handshakes = 0;
    client->is_connected = status == KN_OK;
    return status;
}

static void tell(const kn_client *client, kn_wait_hooks hooks, const char *what) {
    char text[sizeof client->endpoint.text + 64];
    snprintf(text, sizeof text, "%s %s", what, client->endpoint.text);
    if (hooks.notice)
        hooks.notice(hooks.context, text);
}

kn_status kn_client_await(kn_client *client, kn_wait_hooks hooks, kn_error *error) {
    uint64_t tell_at = kn_now() + WORTH_TELLING;
    kn_status status;
    while ((status = kn_client_connect(client, IDLE_MS, error)) == KN_AGAIN) {
        if (kn_now() > tell_at) {
            tell(client, hooks, "waiting for a server at");
            tell_at = KN_NEVER;
        }
        if (hooks.idle && (status = hooks.idle(hooks.context, NULL, NULL, 0, error)) > KN_ENDED)
            return status;
    }
    if (status == KN_OK && tell_at == KN_NEVER)
        tell(client, hooks, "connected to");
    return status;
}
