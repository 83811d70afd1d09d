/* Outgoing messages that count against accounts of bytes until libzmq frees them. Its high-water
 * marks count messages only. */
#ifndef KN_NET_SERVER_IO_CHARGE_H
#define KN_NET_SERVER_IO_CHARGE_H

#include <stdatomic.h>

#include "net/wire/wire.h"

/* Makes `last` a copy of the last part, which bears the charge for all; false when out of memory.
 * `own` may be NULL. The accounts must outlive libzmq's context. */
bool kn_charge_message(zmq_msg_t *last, const kn_view *parts, size_t count, _Atomic uint64_t *total,
                       _Atomic uint64_t *own);

#endif
