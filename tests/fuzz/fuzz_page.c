/* HTTP requests to a page that this process serves on loopback. The rest of the input is the reply
 * of the server behind the page. No request may reach that server with an operation that the page
 * does not offer. */
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "net/view/assets.h"
#include "net/view/bridge.h"
#include "tests/fuzz/support/fuzz.h"

enum { METRICS_ONLY = 1, EXACT = 2, SILENCE_MS = 20 };

static uint8_t options;
static const char *server_reply;

/* --- Stand-ins for the client and the assets --- */

kn_status kn_client_connect(kn_client *client, int timeout_ms, kn_error *error) {
    (void)client, (void)timeout_ms, (void)error;
    return *server_reply ? KN_OK : KN_AGAIN;
}

void kn_client_describe(const kn_client *client, kn_server_info *info, size_t size) {
    (void)client, (void)size;
    *info = (kn_server_info){.mode = options & EXACT ? KN_MODE_EXACT : KN_MODE_LIVE};
}

void kn_client_interrupt(kn_client *client) {
    (void)client;
}

kn_status kn_client_request(kn_client *client, const char *header, const void *payload, size_t size,
                            const char **reply, int timeout_ms, kn_error *error) {
    (void)client, (void)size, (void)timeout_ms, (void)error;
    json_t *request = json_loads(header, 0, NULL);
    const char *op = json_string_value(json_object_get(request, "op"));
    char path[32];
    snprintf(path, sizeof path, "/api/%s", op ? op : "picture");
    REQUIRE(json_is_object(request) && !op == !!payload && page_call_limit(path));
    REQUIRE(!(options & METRICS_ONLY) || strcmp(path, "/api/stats") == 0);
    json_decref(request);
    *reply = server_reply;
    return KN_OK;
}

const page_asset *page_asset_at(const char *path) {
    static const char text[] = "page";
    static const page_asset asset = {.type = "text/html", .start = text, .end = text + 4};
    return strcmp(path, "/") == 0 ? &asset : NULL;
}

/* --- The browser --- */

/* It ends with a reset, so that no port is left in TIME_WAIT. */
static void exchange(uint16_t port, kn_view request) {
    struct sockaddr_in place = {AF_INET, htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct pollfd own = {socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0};
    char reply[4096];
    REQUIRE(connect(own.fd, (struct sockaddr *)&place, sizeof place) == 0);
    send(own.fd, request.data, request.size, MSG_NOSIGNAL);
    if (poll(&own, 1, 1) >= 0)
        shutdown(own.fd, SHUT_WR);
    while (poll(&own, 1, SILENCE_MS) > 0 && recv(own.fd, reply, sizeof reply, 0) > 0)
        ;
    setsockopt(own.fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(own.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    options = take_options(&input);
    kn_view request = take_until(&input, MESSAGE_END);
    char *reply = strndup((const char *)input.data, input.size);
    server_reply = reply;
    page *served;
    page_settings settings = {.metrics_address = options & METRICS_ONLY ? "127.0.0.1:0" : NULL};
    REQUIRE(page_open(&settings, &served, NULL) == KN_OK);
    exchange(page_port(served), request);
    page_close(served);
    free(reply);
    return 0;
}
