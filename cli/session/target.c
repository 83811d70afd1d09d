#include "cli/session/target.h"

#include <stdlib.h>

#include "cli/session/sockets.h"

enum { CONNECT_MS = 5000, REPLY_MS = 60000 };

outcome target_check(const options *given) {
    if (!given->model == !given->view.connect)
        return MISUSE("name either a file with --model, or a running server with --connect");
    if (given->model && (given->serve.client.key || given->serve.client.server_key))
        return MISUSE("--key and --server-key need --connect");
    return DONE;
}

static outcome exchange(const options *given, kn_client *client, const char *request,
                        json_t **reply) {
    kn_error error;
    const char *text = NULL;
    kn_status status = kn_client_connect(client, CONNECT_MS, &error);
    if (status == KN_AGAIN)
        return FAIL("no server answers at %s", given->view.connect);
    if (status == KN_OK)
        status = kn_client_request(client, request, NULL, 0, &text, REPLY_MS, &error);
    if (status == KN_AGAIN || status == KN_ENDED)
        return FAIL(
            "the server has not replied, so the request may or may not have been carried out");
    TRY(check(status, &error));
    if (!(*reply = json_loads(text, 0, NULL)))
        return FAIL_MEMORY();
    const char *cause = json_string_value(json_object_get(*reply, "error"));
    return cause ? FAIL("the server refused: %s", cause) : DONE;
}

outcome target_ask(const options *given, json_t *request, json_t **reply) {
    if (!request)
        return MISUSE("a name must be UTF-8");
    char *text = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    options connected = *given;
    connected.serve.client.endpoint = given->view.connect;
    kn_client *client = NULL;
    json_t *own = NULL;
    outcome result = text ? client_open(&connected, &client) : FAIL_MEMORY();
    if (result == DONE)
        result = exchange(given, client, text, &own);
    client_close(client);
    free(text);
    if (reply && result == DONE)
        *reply = own;
    else
        json_decref(own);
    return result;
}

outcome target_claim(const options *given, kn_model *model) {
    kn_error error;
    if (kn_model_claim(model, given->model, &error) != KN_OK)
        return FAIL("%s%s", error.message,
                    error.status == KN_ERR_CONFLICT ? "; for a running server, give --connect"
                                                    : "");
    return check(kn_journal_recover(model, given->model, serve_tell, NULL, &error), &error);
}

outcome target_keep(const options *given) {
    kn_error error;
    return check(kn_checkpoint_keep(given->model, KN_MAX_CHECKPOINTS, &error), &error);
}
