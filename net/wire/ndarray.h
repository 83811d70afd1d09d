/* A header's dtype and shape, and the payload's elements as bytes. */
#ifndef KN_NET_WIRE_NDARRAY_H
#define KN_NET_WIRE_NDARRAY_H

#include <jansson.h>

#include "net/wire/wire.h"

/* A NumPy array as its header describes it. */
typedef struct kn_ndarray {
    size_t rank, shape[3];
    const uint8_t *pixels; /* a byte for each element */
} kn_ndarray;

/* Elements that are not bytes are converted into `room`. */
kn_status kn_ndarray_read(const json_t *header, kn_view payload, kn_bytes *room, kn_ndarray *array,
                          kn_error *error);

#endif
