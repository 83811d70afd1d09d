/* What a header says of the array in its payload. */
#ifndef KN_NET_WIRE_NDARRAY_H
#define KN_NET_WIRE_NDARRAY_H

#include <jansson.h>

#include "net/wire/wire.h"
#include "producers/arrays/array.h"

/* Not to be copied: `array` points into it, and into the header and the payload. */
typedef struct kn_sent_array {
    kn_ndarray array;
    size_t shape[KN_MAX_RANK];
    kn_dtype type;
    kn_axis axes[KN_MAX_RANK];
} kn_sent_array;

/* Reads the dtype and the shape, and holds the payload's size to them. */
kn_status kn_ndarray_read(const json_t *header, kn_view payload, kn_sent_array *sent,
                          kn_error *error);

/* Lays the header's `ink`, `transpose`, `value_range` and `channels` over the settings. */
kn_status kn_ndarray_read_settings(const json_t *header, kn_array_settings *settings,
                                   kn_error *error);

#endif
