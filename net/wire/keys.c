#include "net/wire/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "net/wire/socket.h"

enum { KEY_CHARACTERS = 40, MOST_LINES = 100000, QUESTIONS_AT_ONCE = 64 };
enum { ZAP_VERSION, ZAP_REQUEST, ZAP_MECHANISM = 5, ZAP_KEY, ZAP_PARTS };

static kn_status check_curve(kn_error *error) {
    if (zmq_has("curve"))
        return KN_OK;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "this libzmq was built without CURVE");
}

/* --- Files --- */

static bool parse_key(const char *line, const char *field, uint8_t key[KN_KEY_BYTES]) {
    char name[16], text[KEY_CHARACTERS + 2];
    return sscanf(line, " %15[a-z-] = \"%41[^\"]", name, text) == 2 && strcmp(name, field) == 0 &&
           strlen(text) == KEY_CHARACTERS && zmq_z85_decode(key, text);
}

/* systemd sets this variable for a service that has credentials. */
static kn_status fail_to_open(const char *path, int code, kn_error *error) {
    const char *credentials = getenv("CREDENTIALS_DIRECTORY");
    if (code == EACCES && credentials)
        return KN_FAIL(error, KN_ERR_SYSTEM,
                       "cannot open the key file %s: %s; a service reads the copy that "
                       "LoadCredential= puts in %s",
                       path, strerror(code), credentials);
    return KN_FAIL_SYSTEM(error, code, "cannot open the key file %s", path);
}

/* Appends every key of that field. */
static kn_status read_keys(const char *path, const char *field, kn_bytes *keys, kn_error *error) {
    KN_TRY(check_curve(error));
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_to_open(path, errno, error);
    size_t before = keys->size;
    char line[256];
    uint8_t key[KN_KEY_BYTES];
    for (int lines = 0; lines < MOST_LINES && fgets(line, sizeof line, file); lines++)
        if (parse_key(line, field, key))
            kn_bytes_add(keys, key, sizeof key);
    fclose(file);
    if (keys->failed)
        return KN_FAIL_MEMORY(error, "the keys");
    if (keys->size == before)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s holds no %s; keygen writes the public key to NAME.key, and both to "
                       "NAME.key_secret",
                       path, field);
    return KN_OK;
}

static kn_status read_key(const char *path, const char *field, uint8_t key[KN_KEY_BYTES],
                          kn_error *error) {
    kn_bytes keys = {0};
    kn_status status = read_keys(path, field, &keys, error);
    if (status == KN_OK && keys.data)
        memcpy(key, keys.data, KN_KEY_BYTES);
    kn_bytes_free(&keys);
    return status;
}

/* `secret` may be NULL. */
static kn_status write_keys(const char *path, const char *public, const char *secret,
                            kn_error *error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, secret ? 0600 : 0644);
    if (fd < 0)
        return KN_FAIL_SYSTEM(error, errno, "cannot create %s", path);
    bool written = dprintf(fd, "# A ZeroMQ CURVE key. %s\ncurve\n    public-key = \"%s\"\n",
                           secret ? "Keep this file secret." : "Anyone may see it.", public) > 0 &&
                   (!secret || dprintf(fd, "    secret-key = \"%s\"\n", secret) > 0);
    if (close(fd) == 0 && written)
        return KN_OK;
    kn_status status = KN_FAIL_SYSTEM(error, errno, "cannot write %s", path);
    unlink(path);
    return status;
}

kn_status kn_keys_create(const char *name, kn_error *error) {
    char public[KEY_CHARACTERS + 1], secret[KEY_CHARACTERS + 1];
    char public_path[PATH_MAX], secret_path[PATH_MAX];
    KN_TRY(check_curve(error));
    if (snprintf(secret_path, sizeof secret_path, "%s.key_secret", name) >= PATH_MAX)
        return KN_FAIL_SYSTEM(error, ENAMETOOLONG, "cannot create %.100s...", name);
    snprintf(public_path, sizeof public_path, "%s.key", name);
    if (zmq_curve_keypair(public, secret) != 0)
        return KN_FAIL_ZMQ(error, "make a pair of keys");
    KN_TRY(write_keys(secret_path, public, secret, error));
    kn_status status = write_keys(public_path, public, NULL, error);
    if (status != KN_OK)
        unlink(secret_path);
    return status;
}

/* --- A client --- */

kn_status kn_client_keys_load(kn_client_keys *keys, const char *secret_path,
                              const char *server_path, kn_error *error) {
    KN_TRY(read_key(secret_path, "secret-key", keys->secret, error));
    KN_TRY(read_key(secret_path, "public-key", keys->own, error));
    return read_key(server_path, "public-key", keys->server, error);
}

void kn_client_keys_apply(const kn_client_keys *keys, void *socket) {
    zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, keys->server, KN_KEY_BYTES);
    zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, keys->own, KN_KEY_BYTES);
    zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, keys->secret, KN_KEY_BYTES);
}

/* --- The server --- */

kn_status kn_guard_open(kn_guard *guard, void *context, const kn_server_settings *settings,
                        kn_error *error) {
    if (!settings->key)
        return KN_OK;
    KN_TRY(read_key(settings->key, "secret-key", guard->secret, error));
    for (size_t i = 0; i < settings->allow_count; i++)
        KN_TRY(read_keys(settings->allow[i], "public-key", &guard->allowed, error));
    KN_TRY(kn_socket_open(context, ZMQ_REP, &guard->socket, error));
    if (zmq_bind(guard->socket, "inproc://zeromq.zap.01") != 0)
        return KN_FAIL_ZMQ(error, "start the ZAP handler");
    return KN_OK;
}

kn_status kn_guard_protect(const kn_guard *guard, void *socket, kn_error *error) {
    static const char domain[] = "kenyon";
    const int yes = 1;
    if (guard->socket &&
        (zmq_setsockopt(socket, ZMQ_CURVE_SERVER, &yes, sizeof yes) != 0 ||
         zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, guard->secret, KN_KEY_BYTES) != 0 ||
         zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, domain, strlen(domain)) != 0))
        return KN_FAIL_ZMQ(error, "turn CURVE on");
    return KN_OK;
}

static bool is_allowed(const kn_guard *guard, kn_message *question) {
    zmq_msg_t *key = &question->parts[ZAP_KEY];
    if (question->total != ZAP_PARTS || !kn_part_is(&question->parts[ZAP_MECHANISM], "CURVE") ||
        zmq_msg_size(key) != KN_KEY_BYTES)
        return false;
    for (size_t at = 0; at < guard->allowed.size; at += KN_KEY_BYTES)
        if (memcmp(guard->allowed.data + at, zmq_msg_data(key), KN_KEY_BYTES) == 0)
            return true;
    return false;
}

/* The version and the request's number go back as they came; the last three parts stay empty. */
static void send_verdict(void *socket, kn_message *question, bool allowed) {
    zmq_msg_send(&question->parts[ZAP_VERSION], socket, ZMQ_SNDMORE);
    zmq_msg_send(&question->parts[ZAP_REQUEST], socket, ZMQ_SNDMORE);
    zmq_send(socket, allowed ? "200" : "400", 3, ZMQ_SNDMORE);
    zmq_send(socket, "", 0, ZMQ_SNDMORE);
    zmq_send(socket, "", 0, ZMQ_SNDMORE);
    zmq_send(socket, "", 0, 0);
}

uint64_t kn_guard_answer(kn_guard *guard) {
    uint64_t turned_away = 0;
    kn_message question;
    for (int i = 0; i < QUESTIONS_AT_ONCE; i++) {
        if (!guard->socket || !kn_message_receive(guard->socket, &question))
            break;
        bool allowed = is_allowed(guard, &question);
        send_verdict(guard->socket, &question, allowed);
        kn_message_close(&question);
        turned_away += !allowed;
    }
    return turned_away;
}

void kn_guard_close(kn_guard *guard) {
    kn_socket_close(&guard->socket);
    kn_bytes_free(&guard->allowed);
    explicit_bzero(guard->secret, sizeof guard->secret);
}
