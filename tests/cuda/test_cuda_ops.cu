// Every schedule runs a workload that has as many ops as the library's own may have.
#include "cuda/schedule.cuh"

extern "C" {
#include "stages/engine.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"
}

namespace {

// Each task leaves its op at the place that it names.
struct op_writer {
    uint32_t *written;

    __device__ void run_item(uint32_t op, const kn_task &task, uint32_t, uint8_t *) const {
        if (threadIdx.x == 0)
            written[task.arguments[0]] = op;
    }
};

// A wait for each task, so that `graph` must tell runs apart by one op.
void check_schedule(kn_schedule_kind kind, const kn::card &card) {
    kn::card_memory memory;
    op_writer writer;
    assert_ok(memory.on_host(&writer.written, kn::most_ops, &test_error));
    kn::gpu_workload workload = {{}, {}, &writer, 0, nullptr, kn_lane_names};
    kn::set_kernels<op_writer>(&workload, std::make_integer_sequence<uint32_t, kn::most_ops>());
    kn_schedule *schedule;
    assert_ok(kn::open_gpu_schedule(kind, card, workload, &schedule, &test_error));
    for (uint32_t place = 0; place < kn::most_ops; place++) {
        kn_task task = {};
        task.op = uint8_t(kn::most_ops - 1 - place);
        task.items = 1;
        task.arguments[0] = place;
        writer.written[place] = UINT32_MAX;
        kn_ticket ticket;
        assert_ok(schedule->post(schedule, 0, &task, &ticket, &test_error));
        assert_ok(schedule->wait(schedule, ticket, KN_NEVER, &test_error));
        assert_int_equal(writer.written[place], task.op);
    }
    schedule->close(schedule);
}

void each_op_runs_its_own_body(void **) {
    kn::card card;
    assert_ok(kn::find_card(&card, &test_error));
    for (kn_schedule_kind kind : {KN_LOCKSTEP, KN_PIPELINED, KN_QUEUE, KN_QUEUE_FOLLOW, KN_GRAPH})
        check_schedule(kind, card);
}

} // namespace

int main() {
    if (!has_gpu())
        return EXIT_SKIPPED;
    const CMUnitTest tests[] = {cmocka_unit_test(each_op_runs_its_own_body)};
    return run_all_tests(tests, nullptr, nullptr);
}
