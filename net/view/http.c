/* The HTTP side. One thread serves all connections, so the client behind it needs no lock. */
#include <fcntl.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "net/view/assets.h"
#include "net/view/listener.h"
#include "net/view/metrics.h"

enum { MOST_CONNECTIONS = 128, IDLE_SECONDS = 120 };

struct page {
    page_settings settings;
    struct MHD_Daemon *daemon;
    page_listener listener;
    uint64_t refused; /* connections */
};

typedef struct MHD_Connection connection;

typedef struct upload {
    size_t size, expected;
    char body[];
} upload;

/* --- Replies --- */

static const char *const reply_headers[][2] = {
    {"Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; "
                                "frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static enum MHD_Result send_response(connection *to, unsigned status, const char *type,
                                     struct MHD_Response *response) {
    if (!response)
        return MHD_NO;
    bool is_whole = MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (size_t i = 0; is_whole && i < sizeof reply_headers / sizeof *reply_headers; i++)
        is_whole = MHD_add_response_header(response, reply_headers[i][0], reply_headers[i][1]);
    enum MHD_Result result = is_whole ? MHD_queue_response(to, status, response) : MHD_NO;
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_reply(connection *to, page_reply reply) {
    struct MHD_Response *response =
        reply.text
            ? MHD_create_response_from_buffer(strlen(reply.text), reply.text, MHD_RESPMEM_MUST_COPY)
            : NULL;
    free(reply.text);
    return send_response(to, reply.status, reply.type ? reply.type : "application/json", response);
}

static enum MHD_Result refuse(connection *to, unsigned status, const char *cause) {
    return send_reply(to, page_refusal(status, cause));
}

static enum MHD_Result send_asset(connection *to, const page_asset *asset) {
    size_t size = (uintptr_t)asset->end - (uintptr_t)asset->start;
    return send_response(
        to, MHD_HTTP_OK, asset->type,
        MHD_create_response_from_buffer(size, (void *)asset->start, MHD_RESPMEM_PERSISTENT));
}

/* --- Who may ask --- */

static const char *header(connection *from, const char *name) {
    const char *value = MHD_lookup_connection_value(from, MHD_HEADER_KIND, name);
    return value ? value : "";
}

static bool is_number(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

/* Another site can point a name of its own at 127.0.0.1, but not use these. The port may be any,
 * since a tunnel changes it. */
static bool is_loopback(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) == 0)
            return !host[length] || (host[length] == ':' && is_number(host + length + 1));
    }
    return false;
}

/* Browsers name the calling page's origin in every POST, and no script can change that. */
static bool is_from_our_page(connection *from) {
    static const char scheme[] = "http://";
    const char *origin = header(from, "Origin");
    return strncmp(origin, scheme, sizeof scheme - 1) == 0 &&
           strcasecmp(origin + sizeof scheme - 1, header(from, MHD_HTTP_HEADER_HOST)) == 0;
}

/* The connection has its descriptor by now, so the next free one tells whether that was the last
 * that connections may take. */
static enum MHD_Result admit(void *context, const struct sockaddr *address, socklen_t size) {
    (void)address;
    (void)size;
    page *self = context;
    int next_free = fcntl(self->listener.socket, F_DUPFD_CLOEXEC, 0);
    if (next_free >= 0)
        close(next_free);
    bool has_room = next_free >= 0 && next_free <= kn_first_reserved_descriptor();
    self->refused += !has_room;
    return has_room ? MHD_YES : MHD_NO;
}

/* --- Requests --- */

static enum MHD_Result begin_call(connection *from, size_t limit, void **state) {
    if (!is_from_our_page(from))
        return refuse(from, MHD_HTTP_FORBIDDEN, "the Origin is not this page's");
    const char *length = header(from, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (!is_number(length) || *header(from, MHD_HTTP_HEADER_TRANSFER_ENCODING))
        return refuse(from, MHD_HTTP_LENGTH_REQUIRED, "a call needs a Content-Length");
    uint64_t expected = strtoull(length, NULL, 10);
    if (expected > limit) {
        char cause[64];
        snprintf(cause, sizeof cause, "this call takes at most %zu bytes", limit);
        return refuse(from, 413, cause); /* libmicrohttpd has renamed it twice */
    }
    upload *started = *state = malloc(sizeof *started + expected);
    if (started)
        *started = (upload){.expected = expected};
    return started ? MHD_YES : MHD_NO;
}

/* With the headers alone. libmicrohttpd closes a connection that is answered now, so an asset waits
 * for the second turn, as an empty upload. */
static enum MHD_Result begin(const page *self, connection *from, const char *path,
                             const char *method, void **state) {
    bool has_page = !self->settings.metrics_address;
    if (has_page && !is_loopback(header(from, MHD_HTTP_HEADER_HOST)))
        return refuse(from, MHD_HTTP_FORBIDDEN, "the Host must be 127.0.0.1 or localhost");
    bool reads =
        strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
    if (reads && (page_is_monitoring(path) || (has_page && page_asset_at(path))))
        return (*state = calloc(1, sizeof(upload))) ? MHD_YES : MHD_NO;
    if (has_page && strcmp(method, MHD_HTTP_METHOD_POST) == 0 && page_call_limit(path))
        return begin_call(from, page_call_limit(path), state);
    return refuse(from, MHD_HTTP_NOT_FOUND, "no such path for that method");
}

static enum MHD_Result take_bytes(upload *into, const char *bytes, size_t *size) {
    if (*size > into->expected - into->size)
        return MHD_NO;
    memcpy(into->body + into->size, bytes, *size);
    into->size += *size;
    *size = 0;
    return MHD_YES;
}

static enum MHD_Result handle(void *context, connection *from, const char *path, const char *method,
                              const char *version, const char *bytes, size_t *size, void **state) {
    (void)version;
    const page *self = context;
    upload *sent = *state;
    if (!sent)
        return begin(self, from, path, method, state);
    if (*size)
        return take_bytes(sent, bytes, size);
    if (page_is_monitoring(path))
        return send_reply(from, page_monitor(&self->settings, path));
    bool is_sites_front = self->settings.edit && strcmp(path, "/") == 0;
    const page_asset *asset = page_asset_at(is_sites_front ? "/cameras.html" : path);
    return asset ? send_asset(from, asset)
                 : send_reply(from, page_call(&self->settings, self->refused, path, sent->body,
                                              sent->size));
}

static void forget(void *context, connection *from, void **state,
                   enum MHD_RequestTerminationCode why) {
    (void)context;
    (void)from;
    (void)why;
    free(*state);
    *state = NULL;
}

/* --- The server --- */

static kn_status start(page *self, kn_error *error) {
    KN_TRY(page_listen(&self->settings, &self->listener, error));
    self->daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, admit, self, handle, self,
        MHD_OPTION_LISTEN_SOCKET, self->listener.socket, MHD_OPTION_NOTIFY_COMPLETED, forget, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    return self->daemon ? KN_OK : KN_FAIL(error, KN_ERR_SYSTEM, "cannot start the HTTP server");
}

kn_status page_check(kn_error *error) {
    (void)error;
    return KN_OK;
}

kn_status page_open(const page_settings *settings, page **opened, kn_error *error) {
    *opened = NULL;
    page *self = malloc(sizeof *self);
    if (!self)
        return KN_FAIL(error, KN_ERR_MEMORY, "out of memory for the page");
    *self = (page){.settings = *settings};
    kn_status status = start(self, error);
    if (status == KN_OK)
        *opened = self;
    else
        free(self);
    return status;
}

uint16_t page_port(const page *self) {
    return self->listener.port;
}

void page_close(page *self) {
    if (!self)
        return;
    kn_client_interrupt(self->settings.client);
    MHD_stop_daemon(self->daemon);
    free(self);
}
