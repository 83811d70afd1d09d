#include "net/server/io/charge.h"

#include <stdlib.h>
#include <string.h>

#include "net/sanitizer/order.h"

/* What libzmq spends on a queued message of two parts, about. */
enum { MESSAGE_OVERHEAD = 320 };

typedef struct charged_part {
    _Atomic uint64_t *total, *own;
    uint64_t charge;
    uint8_t data[];
} charged_part;

static void release_part(void *data, void *hint) {
    (void)data;
    KN_AFTER_RECEIVING();
    charged_part *charged = hint;
    *charged->total -= charged->charge;
    if (charged->own)
        *charged->own -= charged->charge;
    free(charged);
}

bool kn_charge_message(zmq_msg_t *last, const kn_view *parts, size_t count, _Atomic uint64_t *total,
                       _Atomic uint64_t *own) {
    kn_view view = parts[count - 1];
    charged_part *charged = malloc(sizeof *charged + view.size);
    if (!charged || zmq_msg_init_data(last, charged->data, view.size, release_part, charged) != 0) {
        free(charged);
        return false;
    }
    *charged = (charged_part){total, own, MESSAGE_OVERHEAD};
    for (size_t i = 0; i < count; i++)
        charged->charge += parts[i].size;
    *total += charged->charge;
    if (own)
        *own += charged->charge;
    if (view.size)
        memcpy(charged->data, view.data, view.size);
    return true;
}
