/* CURVE keys, in the certificate files that pyzmq and CZMQ use, and the ZAP handler. */
#ifndef KN_NET_WIRE_KEYS_H
#define KN_NET_WIRE_KEYS_H

#include "kenyon/server.h"
#include "net/wire/bytes.h"

enum { KN_KEY_BYTES = 32 };

typedef struct kn_client_keys {
    uint8_t secret[KN_KEY_BYTES], own[KN_KEY_BYTES], server[KN_KEY_BYTES];
} kn_client_keys;

kn_status kn_client_keys_load(kn_client_keys *keys, const char *secret_path,
                              const char *server_path, kn_error *error);
void kn_client_keys_apply(const kn_client_keys *keys, void *socket);

/* Decides who may connect. Without keys it stays zeroed, and does nothing. */
typedef struct kn_guard {
    void *socket; /* on which libzmq asks */
    uint8_t secret[KN_KEY_BYTES];
    kn_bytes allowed;
} kn_guard;

/* Before anything is bound: with no handler libzmq lets every key in. */
kn_status kn_guard_open(kn_guard *guard, void *context, const kn_server_settings *settings,
                        kn_error *error);
kn_status kn_guard_protect(const kn_guard *guard, void *socket, kn_error *error);

/* Answers the questions that have come, and returns how many clients it turned away. */
uint64_t kn_guard_answer(kn_guard *guard);
void kn_guard_close(kn_guard *guard);

#endif
