/* Redirects libzmq's calls to a function of the C library, and nobody else's. It is the only way
 * to limit what libzmq's own threads accept and read: see gate.h and throttle.h. */
#ifndef KN_NET_SERVER_IO_IMPORTS_H
#define KN_NET_SERVER_IO_IMPORTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One for the process, zeroed at first. */
typedef struct kn_import {
    size_t users;
    uintptr_t original;
} kn_import;

/* False if libzmq has no such import, or it cannot be changed. Restore it in either case: the last
 * user's call puts the original back. */
bool kn_import_redirect(kn_import *import, const char *name, uintptr_t function);
void kn_import_restore(kn_import *import, const char *name);

#endif
