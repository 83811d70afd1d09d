#include "tests/fuzz/support/fuzz.h"

static bool claims_lz4(kn_view part) {
    kn_wire_header header;
    return kn_wire_is_binary(part) && kn_wire_read_header(part, &header, NULL) == KN_OK &&
           header.flags & KN_WIRE_LZ4;
}

void send_next_message(void *socket, kn_view *input, bool packs) {
    kn_view message = take_until(input, MESSAGE_END), part = {0};
    kn_bytes room = {0};
    do {
        bool is_packed = packs && claims_lz4(part);
        kn_view sent = part = take_until(&message, PART_END);
        if (is_packed && kn_wire_compress(part, &room, NULL) == KN_OK)
            sent = view_of(&room);
        REQUIRE(zmq_send(socket, sent.data, sent.size, message.size ? ZMQ_SNDMORE : 0) >= 0);
    } while (message.size);
    kn_bytes_free(&room);
}
