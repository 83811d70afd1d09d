/* What a journal leaves on the disk gives the model that the pipeline had. */
#include <string.h>
#include <unistd.h>

#include "kenyon/journal.h"
#include "kenyon/server.h"
#include "pipeline/core/internal.h"
#include "pipeline/model/format.h"
#include "pipeline/run/checkpointer.h"
#include "tests/support/check.h"
#include "tests/support/streams.h"

enum { ROUND = 50, HOUR_MS = 3600000 };

typedef struct writer {
    kn_path path;
    kn_model *model;
    kn_packer *packer;
    kn_pipeline *pipeline;
    kn_checkpointer checkpointer;
    size_t rounds;
} writer;

static void open_writer(writer *self, kn_net net, bool live, const char *backend) {
    *self = (writer){kn_path_with(scratch_path("model"), ""), .model = small_model(net)};
    assert_ok(kn_model_save(self->model, self->path.text, &test_error));
    kn_pipeline_settings settings = learning_settings(live, backend, "auto", ROUND);
    settings.lag = 4 * ROUND;
    self->packer = packer_for(self->model);
    self->pipeline = open_pipeline(self->model, settings);
    kn_checkpointer_open(&self->checkpointer, self->pipeline, self->path.text, HOUR_MS);
    assert_ok(kn_checkpointer_keep_journal(&self->checkpointer, &test_error));
}

/* Frames of both forms, and rewards of every verdict, last first, with a new class among them. */
static void teach(writer *self, size_t rounds) {
    for (size_t end = self->rounds + rounds; self->rounds < end; self->rounds++) {
        kn_buffer buffer;
        assert_ok(kn_pipeline_acquire(self->pipeline, &buffer, KN_FOREVER, &test_error));
        fill_with_drawn(self->pipeline, buffer, self->rounds % 3 ? NULL : self->packer,
                        self->rounds * ROUND % DRAWN_FRAMES, ROUND);
        for (size_t done = 0, count; done < ROUND; done += count) {
            kn_answer answers[ROUND];
            assert_ok(
                kn_pipeline_poll(self->pipeline, answers, ROUND, &count, KN_FOREVER, &test_error));
            for (size_t i = count; i-- > 0;) {
                kn_reward reward = judged(answers[i]);
                if (answers[i].tag % 7 == 0)
                    reward.verdict = KN_NONE;
                if (answers[i].tag % 11 == 5) {
                    reward.verdict = KN_LABEL;
                    assert_ok(kn_pipeline_class(self->pipeline, self->rounds < 9 ? "3" : "new",
                                                &reward.class_index, &test_error));
                }
                assert_ok(kn_pipeline_reward(self->pipeline, &reward, 1, &test_error));
            }
        }
    }
}

static uint32_t checksum_of(const kn_model *model) {
    uint32_t checksum;
    assert_ok(kn_model_checksum(model, &checksum, &test_error));
    return checksum;
}

/* Leaves the files as a crash does, and gives the checksum of all that was learned. */
static uint32_t crash(writer *self) {
    kn_journal_detach(&self->checkpointer.journal);
    close(self->checkpointer.journal.folder_descriptor);
    assert_ok(kn_pipeline_sync(self->pipeline, &test_error));
    uint32_t checksum = checksum_of(self->model);
    kn_pipeline_close(self->pipeline);
    kn_packer_close(self->packer);
    kn_model_free(self->model);
    return checksum;
}

static void fail_on_warning(void *context, const char *text) {
    (void)context;
    assert_null(strstr(text, "warning"));
}

static uint32_t recovered(const writer *self) {
    kn_model *model;
    assert_ok(kn_model_load(self->path.text, &model, &test_error));
    assert_ok(kn_journal_recover(model, self->path.text, fail_on_warning, NULL, &test_error));
    assert_true(kn_model_is_saved_at(model, self->path.text));
    assert_int_not_equal(access(kn_journal_folder_of(self->path.text).text, F_OK), 0);
    uint32_t checksum = checksum_of(model);
    kn_model_free(model);
    return checksum;
}

static void fail_to_save(writer *self) {
    self->checkpointer.path = "/dev/null";
    assert_refused(kn_checkpointer_save(&self->checkpointer, &test_error), KN_ERR_ARGUMENT,
                   "write");
    self->checkpointer.path = self->path.text;
}

static void test_it_gives_the_same_bits_across_saves_and_failed_ones(void **state) {
    const char *backend = backend_of(state);
    for (int choice = 0; choice < 6; choice++) {
        writer w;
        open_writer(&w, (kn_net)(choice / 2), choice % 2, backend);
        teach(&w, 4);
        assert_ok(kn_checkpointer_start(&w.checkpointer, &test_error));
        teach(&w, 3);
        assert_ok(kn_checkpointer_collect(&w.checkpointer, true, &test_error));
        fail_to_save(&w);
        teach(&w, 5);
        fail_to_save(&w);
        teach(&w, 10);
        assert_false(w.checkpointer.journal.has_gap);
        uint32_t wanted = crash(&w);
        assert_int_equal(recovered(&w), wanted);
    }
}

static void flood(writer *self) {
    self->checkpointer.journal.may_leave_gaps = true;
    self->checkpointer.journal.most_bytes = 10000;
    self->checkpointer.early_from = 0;
    teach(self, 3);
}

static void test_a_gap_asks_for_checkpoints_until_one_succeeds(void **state) {
    (void)state;
    writer w;
    open_writer(&w, KN_NET_LOCAL, true, "cpu");
    teach(&w, 2);
    assert_false(kn_checkpointer_is_due_early(&w.checkpointer));
    flood(&w);
    assert_true(kn_checkpointer_is_due_early(&w.checkpointer));
    fail_to_save(&w);
    w.checkpointer.early_from = 0;
    assert_true(kn_checkpointer_is_due_early(&w.checkpointer));
    teach(&w, 2);
    assert_ok(kn_checkpointer_save(&w.checkpointer, &test_error));
    teach(&w, 2);
    w.checkpointer.early_from = 0;
    assert_false(kn_checkpointer_is_due_early(&w.checkpointer));
    uint32_t wanted = crash(&w);
    assert_int_equal(recovered(&w), wanted);
}

static void test_no_lesson_after_a_gap_is_replayed(void **state) {
    (void)state;
    writer before, after;
    open_writer(&before, KN_NET_LOCAL, true, "cpu");
    flood(&before);
    crash(&before);
    uint32_t wanted = recovered(&before);
    open_writer(&after, KN_NET_LOCAL, true, "cpu");
    flood(&after);
    assert_ok(kn_pipeline_sync(after.pipeline, &test_error)); /* and its save never ends */
    teach(&after, 1);
    assert_int_not_equal(crash(&after), wanted);
    assert_int_equal(recovered(&after), wanted);
}

static void test_a_server_recovers_as_it_opens(void **state) {
    (void)state;
    writer w;
    open_writer(&w, KN_NET_LOCAL, true, "cpu");
    teach(&w, 12);
    uint32_t wanted = crash(&w), class_index;
    kn_model *model;
    assert_ok(kn_model_load(w.path.text, &model, &test_error));
    kn_pipeline *pipeline = open_pipeline(model, learning_settings(true, "cpu", "queue", ROUND));
    assert_ok(kn_pipeline_class(pipeline, "the caller's", &class_index, &test_error));
    kn_server_settings settings;
    kn_server_defaults(&settings, sizeof settings);
    settings.save = w.path.text;
    kn_server *server;
    assert_ok(kn_server_open(model, pipeline, &settings, &server, &test_error));
    assert_int_equal(checksum_of(model), wanted);
    assert_string_equal(kn_pipeline_class_name(pipeline, 10), "new");
    assert_string_equal(kn_pipeline_class_name(pipeline, 11), "the caller's");
    kn_server_close(server);
    kn_answer first;
    answer_drawn(pipeline, NULL, 0, 1, &first);
    assert_int_equal(first.sequence, kn_model_sequence(model));
    kn_pipeline_close(pipeline);
    kn_model_free(model);
}

static void test_a_recorder_keeps_the_file_that_is_in_its_way(void **state) {
    (void)state;
    for (size_t frames = 1; frames <= 3; frames++) {
        kn_recorder *recorder;
        assert_ok(kn_recorder_open(scratch_path("run"), 28, 28, &recorder, &test_error));
        assert_ok(kn_recorder_add(recorder, drawn_frame(0), NULL, frames, &test_error));
        assert_ok(kn_recorder_close(recorder, &test_error));
    }
    const char *const names[] = {"run.1", "run.2", "run"};
    for (size_t i = 0; i < KN_COUNT(names); i++) {
        kn_recording_info info;
        assert_ok(kn_recording_describe(scratch_path(names[i]), &info, sizeof info, &test_error));
        assert_int_equal(info.frames, i + 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU_AND_GPU(test_it_gives_the_same_bits_across_saves_and_failed_ones),
        cmocka_unit_test(test_a_gap_asks_for_checkpoints_until_one_succeeds),
        cmocka_unit_test(test_no_lesson_after_a_gap_is_replayed),
        cmocka_unit_test(test_a_server_recovers_as_it_opens),
        cmocka_unit_test(test_a_recorder_keeps_the_file_that_is_in_its_way),
    };
    return run_all_tests(tests, NULL, NULL);
}
