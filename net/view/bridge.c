#include "net/view/bridge.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

enum { CONNECT_MS = 500, REPLY_MS = 60000, MOST_JSON_BYTES = 16384 };

#define EDIT_PATH                                                                                  \
    "/api/edit" /* which goes to the file of `serve --config`, and may bring a picture */

/* A call with a `header` brings a picture's file. The others bring the keys of the operation that
 * they are named for. `judge` is not among them: the page must hold no stream up. */
static const struct call {
    const char *path, *header;
} calls[] = {
    {"/api/picture", "{\"frames\":true,\"single\":\"auto\"}"},
    {"/api/symbol", "{\"frames\":true,\"single\":true}"},
    {"/api/about", NULL},
    {"/api/hello", NULL},
    {"/api/stats", NULL},
    {"/api/watch", NULL},
    {"/api/cells", NULL},
    {"/api/reward", NULL},
    {"/api/undo", NULL},
    {"/api/save", NULL},
    {"/api/snapshot", NULL},
    {"/api/history", NULL},
    {"/api/review", NULL},
    {EDIT_PATH, NULL},
};

static const struct call *find_call(const char *path) {
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strcmp(calls[i].path, path) == 0)
            return &calls[i];
    return NULL;
}

size_t page_call_limit(const char *path) {
    const struct call *call = find_call(path);
    return !call                                          ? 0
           : call->header || strcmp(path, EDIT_PATH) == 0 ? KN_MAX_MESSAGE
                                                          : MOST_JSON_BYTES;
}

page_reply page_reply_of(unsigned status, json_t *object) {
    page_reply reply = {status, .text = json_dumps(object, JSON_COMPACT)};
    json_decref(object);
    return reply;
}

page_reply page_refusal(unsigned status, const char *cause) {
    return page_reply_of(status, json_pack("{so}", "error", kn_json_string(cause)));
}

static page_reply unreachable(kn_status status, const kn_error *error, const char *silence) {
    const char *cause = status == KN_AGAIN   ? silence
                        : status == KN_ENDED ? "kenyon view is stopping"
                                             : error->message;
    return page_refusal(MHD_HTTP_SERVICE_UNAVAILABLE, cause);
}

/* In exact mode the reply to a picture can wait for rewards, which would come by this very thread.
 */
static page_reply forward(kn_client *client, const char *header, const char *picture, size_t size) {
    kn_error error;
    kn_status status = kn_client_connect(client, CONNECT_MS, &error);
    if (status != KN_OK)
        return unreachable(status, &error, "no server is listening");
    kn_server_info server;
    kn_client_describe(client, &server, sizeof server);
    if (picture && server.mode == KN_MODE_EXACT)
        return page_refusal(MHD_HTTP_CONFLICT, "a server in exact mode can only be watched");
    const char *reply;
    status = kn_client_request(client, header, picture, size, &reply, REPLY_MS, &error);
    if (status != KN_OK)
        return unreachable(status, &error, "the server did not reply within a minute");
    return (page_reply){MHD_HTTP_OK, .text = strdup(reply)};
}

static page_reply operate(kn_client *client, const char *name, const char *body, size_t size) {
    json_t *request = size ? json_loadb(body, size, 0, NULL) : json_object();
    bool is_object = json_object_set_new(request, "op", json_string(name)) == 0;
    char *header = is_object ? json_dumps(request, JSON_COMPACT) : NULL;
    json_decref(request);
    page_reply reply =
        header ? forward(client, header, NULL, 0)
               : page_refusal(MHD_HTTP_BAD_REQUEST, "the body must be a JSON object of valid text");
    free(header);
    return reply;
}

static page_reply add_refusals(page_reply stats, uint64_t refused) {
    static const char key[] = "refused_connections";
    json_t *object = refused && stats.text ? json_loads(stats.text, 0, NULL) : NULL;
    json_t *count = json_object_get(object, key);
    if (json_integer_set(count, json_integer_value(count) + (json_int_t)refused) != 0) {
        json_decref(object);
        return stats;
    }
    free(stats.text);
    return page_reply_of(stats.status, object);
}

static page_reply edit(const page_settings *settings, const char *body, size_t size) {
    kn_error error;
    if (!settings->edit)
        return page_refusal(MHD_HTTP_CONFLICT,
                            "only the page of 'kenyon serve --config' can change its file");
    if (settings->edit(settings->site, body, size, &error) != KN_OK)
        return page_refusal(MHD_HTTP_BAD_REQUEST, error.message);
    return page_reply_of(MHD_HTTP_OK, json_pack("{ss}", "status", "saved"));
}

page_reply page_call(const page_settings *settings, uint64_t refused, const char *path,
                     const char *body, size_t size) {
    const char *header = find_call(path)->header, *name = strrchr(path, '/') + 1;
    if (header)
        return forward(settings->client, header, body, size);
    if (strcmp(path, EDIT_PATH) == 0)
        return edit(settings, body, size);
    if (strcmp(name, "stats") == 0)
        return add_refusals(operate(settings->client, name, body, size), refused);
    if (strcmp(name, "about") != 0)
        return operate(settings->client, name, body, size);
    return page_reply_of(MHD_HTTP_OK,
                         json_pack("{so so}", "server", kn_json_string(settings->server), "model",
                                   kn_json_string(settings->model)));
}
