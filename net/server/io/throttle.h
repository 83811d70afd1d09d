/* Bounds the bytes that libzmq has read and the server has not yet taken.
 *
 * libzmq's high-water mark counts messages: one low enough for raw video cuts the rate of small
 * messages to a fifth, and one that changes can stall a connection for good. But libzmq asks recv
 * for the whole rest of a large part, which tells its size. So while a throttle is open those calls
 * come here, and a part that does not fit waits its turn in the kernel, which holds its sender
 * back.
 */
#ifndef KN_NET_SERVER_IO_THROTTLE_H
#define KN_NET_SERVER_IO_THROTTLE_H

#include "net/server/io/log.h"
#include "net/wire/socket.h"

typedef struct kn_throttle kn_throttle;

/* For all sockets of a context that has none yet. Close it after the context; NULL is ignored. */
kn_status kn_throttle_open(void *context, uint64_t budget, kn_log *log, kn_throttle **throttle,
                           kn_error *error);
void kn_throttle_close(kn_throttle *self);

/* Frees the room of a message that has been received. */
void kn_throttle_release(kn_throttle *self, kn_message *message);

/* While a connection is paused, libzmq starts on no further message of it. */
void kn_throttle_pause(int connection, bool is_paused);

/* Call it now and then, with whether the sockets have no message waiting. It frees the room of
 * parts whose senders are slow or gone, so that they hold nobody up. */
void kn_throttle_watch(kn_throttle *self, bool is_idle);

#endif
