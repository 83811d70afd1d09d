/* The binary form of a message: a header part, and a payload of records. Records are the public
 * structs themselves, so that neither end converts them. */
#ifndef KN_NET_WIRE_WIRE_H
#define KN_NET_WIRE_WIRE_H

#include <zmq.h>

#include "kenyon/client.h"
#include "net/wire/bytes.h"

#define KN_WIRE_MAGIC "KNY1"
#define KN_INPROC_ENDPOINT "inproc://kenyon"

typedef enum kn_wire_kind {
    KN_WIRE_PIXELS = 1, /* tags, then frames */
    KN_WIRE_PACKED,     /* tags, then packed frames */
    KN_WIRE_REWARDS,    /* kn_reward, then names */
    KN_WIRE_ANSWERS,    /* kn_answer, then names */
    KN_WIRE_OUTCOMES,   /* a byte each */
    KN_WIRE_DELIVERY    /* kn_answer, then frames if there is a width, then names */
} kn_wire_kind;

/* Flags. With the second, the reply may have a warning as its third part. */
enum { KN_WIRE_LZ4 = 1, KN_WIRE_WARNINGS = 128 };

enum { KN_MOST_NAME_BYTES = KN_MAX_CLASSES * (KN_MAX_NAME + 1) };

typedef struct kn_wire_header {
    char magic[4];
    uint8_t kind, flags, width, height;
    uint32_t count, ref;
    uint64_t run;
} kn_wire_header;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the wire is little-endian");
_Static_assert(sizeof(kn_wire_header) == 24 && sizeof(kn_answer) == 24 && sizeof(kn_reward) == 16,
               "the records are part of the protocol");

typedef struct kn_view {
    const uint8_t *data;
    size_t size;
} kn_view;

static inline kn_view kn_view_of(zmq_msg_t *part) {
    return (kn_view){zmq_msg_data(part), zmq_msg_size(part)};
}

/* Names point into the payload that they were read from. */
typedef struct kn_wire_names {
    const char *items[KN_MAX_CLASSES];
    uint32_t count;
} kn_wire_names;

/* As "mode" has them, in the order of kn_mode. */
extern const char *const kn_mode_names[KN_MODE_LIVE + 1];

kn_wire_header kn_wire_header_for(kn_wire_kind kind, size_t count, uint64_t run);
bool kn_wire_is_binary(kn_view part);
kn_status kn_wire_read_header(kn_view part, kn_wire_header *header, kn_error *error);

/* Leaves `payload` as the records, which take `size` bytes and up to `extra` more. If they were
 * compressed they are then in `room`. */
kn_status kn_wire_open_payload(const kn_wire_header *header, size_t size, size_t extra,
                               kn_view *payload, kn_bytes *room, kn_error *error);
kn_status kn_wire_compress(kn_view payload, kn_bytes *room, kn_error *error);

/* The rest of a payload from `offset` on, each name ended by a zero byte. */
kn_status kn_wire_read_names(kn_view payload, size_t offset, kn_wire_names *names, kn_error *error);
void kn_wire_add_name(kn_bytes *payload, const char *name);

#endif
