/* The operation `cells`: what the network makes of one frame. */
#include <string.h>

#include "net/server/server.h"
#include "net/wire/base64.h"

static void count_levels(const kn_plan *plan, const uint64_t *packed, uint8_t *levels) {
    memset(levels, 0, plan->pixels);
    for (uint32_t row = 0; row < plan->rows; row++)
        for (uint32_t x = 0; x < plan->width; x++)
            levels[row % plan->height * plan->width + x] += packed[row] >> x & 1;
}

static void write_reply(const kn_probe *probe, const kn_plan *plan, kn_bytes *text) {
    uint8_t levels[KN_MAX_SIDE * KN_MAX_SIDE];
    count_levels(plan, probe->packed, levels);
    uint64_t active = 0;
    for (uint32_t word = 0; word < plan->words; word++)
        active += (uint64_t)__builtin_popcount(probe->activity[word]);
    kn_write_field(text, "{\"active\":", active);
    kn_base64_write(text, ",\"input\":", levels, plan->pixels);
    kn_base64_write(text, ",\"cells\":", probe->activity, kn_ceil_div(plan->cells, 8));
}

kn_status kn_show_cells(kn_server *server, kn_asker asker, const json_t *request, kn_error *error) {
    const kn_plan *plan = &server->model->plan;
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
    if (!kn_base64_read(json_string_value(json_object_get(request, "frame")), frame, plan->pixels))
        return KN_FAIL(error, KN_ERR_FORMAT, "\"frame\" must be %ux%u bytes in base64", plan->width,
                       plan->height);
    KN_TRY(kn_probe_open(&server->probe, server->model, error));
    kn_probe_encode(&server->probe, frame);
    write_reply(&server->probe, plan, kn_bytes_reset(&server->text));
    kn_reply_written(server, asker);
    return KN_OK;
}
