/* Model files, and the limits on a network's settings. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pipeline/model/format.h"
#include "tests/support/check.h"
#include "tests/support/rig.h"

static kn_model *taught_model(kn_net net, const char *changes, uint32_t lag) {
    static kn_answer answers[300];
    kn_network network = rig_network(net, changes);
    kn_model *model = rig_model(&network, 8);
    rig_stream stream = rig_stream_make(&network, 300);
    kn_pipeline_settings settings = rig_settings("cpu", "auto", lag);
    rig_play(model, &settings, &stream, 0, stream.count, answers);
    rig_stream_free(&stream);
    return model;
}

static void write_bytes(const char *path, const uint8_t *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static size_t read_bytes(const char *path, uint8_t *bytes, size_t capacity) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, capacity, file);
    assert_true(fclose(file) == 0 && size < capacity);
    return size;
}

/* The hashes pin the generator, the cells, both rules and the hash itself: saved models rest on
 * them. */
static void a_saved_model_comes_back_whole(void **state) {
    (void)state;
    static const uint64_t hashes[] = {0x3f3952bdf1ee2ba1, 0x7de85973e21ab315};
    static uint8_t before[1 << 18], after[1 << 18];
    for (kn_net net = KN_NET_LOCAL; net <= KN_NET_PAPER; net++) {
        kn_model *model = taught_model(net, "cells=600", 50), *loaded;
        assert_ok(kn_model_save(model, scratch_path("whole"), &test_error));
        assert_ok(kn_model_load(scratch_path("whole"), &loaded, &test_error));
        assert_true(kn_model_encode(model, NULL) < sizeof before);
        assert_int_equal(kn_model_encode(model, before), kn_model_encode(loaded, after));
        assert_memory_equal(before, after, sizeof before);
        assert_int_equal(kn_model_hash(loaded), hashes[net]);
        kn_model_free(model);
        kn_model_free(loaded);
    }
}

static void every_cut_and_every_changed_byte_is_refused(void **state) {
    (void)state;
    static uint8_t bytes[4096];
    const char *path = scratch_path("damaged");
    kn_model *model = taught_model(KN_NET_LOCAL, "cells=4", 0), *loaded;
    assert_ok(kn_model_save(model, path, &test_error));
    size_t size = read_bytes(path, bytes, sizeof bytes);
    for (size_t at = 0; at < size; at++) {
        write_bytes(path, bytes, at);
        assert_refused(kn_model_load(path, &loaded, &test_error), KN_ERR_FORMAT, path);
        bytes[at] ^= 0x10;
        write_bytes(path, bytes, size);
        assert_refused(kn_model_load(path, &loaded, &test_error), KN_ERR_FORMAT, path);
        bytes[at] ^= 0x10;
    }
    write_bytes(path, bytes, size + 1);
    assert_refused(kn_model_load(path, &loaded, &test_error), KN_ERR_FORMAT, "trailing bytes");
    bytes[8] = KN_MODEL_FORMAT + 1;
    write_bytes(path, bytes, size);
    assert_refused(kn_model_load(path, &loaded, &test_error), KN_ERR_FORMAT, "a newer version");
    kn_model_free(model);
}

static void assert_unsound(kn_model *model) {
    kn_model *loaded;
    assert_ok(kn_model_save(model, scratch_path("unsound"), &test_error));
    assert_refused(kn_model_load(scratch_path("unsound"), &loaded, &test_error), KN_ERR_FORMAT,
                   "out of range");
    kn_model_free(model);
}

static void values_that_the_kernels_cannot_take_are_refused_despite_a_good_checksum(void **state) {
    (void)state;
    kn_model *model = taught_model(KN_NET_LOCAL, "cells=4", 9);
    model->cells.taps[5] = 28 * 28;
    assert_unsound(model);
    model = taught_model(KN_NET_LOCAL, "cells=4", 9);
    model->weights[0] = 127 + 301;
    assert_unsound(model);
    model = taught_model(KN_NET_PAPER, "cells=4", 9);
    model->snapshots[1][0] = -2048;
    assert_unsound(model);
}

static int count_files(const char *folder) {
    int count = -2;
    DIR *listing = opendir(folder);
    while (listing && readdir(listing))
        count++;
    assert_true(listing && closedir(listing) == 0);
    return count;
}

static void a_save_follows_links_keeps_the_mode_and_fails_cleanly(void **state) {
    (void)state;
    const char *folder = scratch_path("saves"), *real = scratch_path("saves/real"),
               *link = scratch_path("saves/link");
    kn_model *model = taught_model(KN_NET_LOCAL, "cells=600", 0), *loaded;
    struct stat found;
    assert_true(mkdir(folder, 0700) == 0 && symlink("real", link) == 0);
    assert_ok(kn_model_save(model, link, &test_error));
    assert_int_equal(chmod(real, 0640), 0);
    assert_ok(kn_model_save(model, link, &test_error));
    assert_true(lstat(real, &found) == 0 && found.st_mode == (S_IFREG | 0640));
    assert_refused(kn_model_check_path(folder, &test_error), KN_ERR_ARGUMENT, "not a regular file");

    struct rlimit usual, tiny;
    getrlimit(RLIMIT_FSIZE, &usual);
    tiny = (struct rlimit){100, usual.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tiny);
    kn_status status = kn_model_save(model, link, &test_error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_refused(status, KN_ERR_SYSTEM, "cannot write");
    assert_ok(kn_model_load(real, &loaded, &test_error));
    assert_int_equal(count_files(folder), 2);
    kn_model_free(model);
    kn_model_free(loaded);
}

static void settings_and_names_keep_to_their_limits(void **state) {
    (void)state;
    kn_network network = rig_network(KN_NET_LOCAL, "width=64 height=64 levels=3");
    assert_refused(kn_network_check(&network, &test_error), KN_ERR_LIMIT, "at most 8192");
    assert_refused(kn_network_set(&network, "cells", "524289", &test_error), KN_ERR_LIMIT,
                   "1 to 524288");
    assert_refused(kn_network_set(&network, "cells", "-1", &test_error), KN_ERR_ARGUMENT,
                   "not '-1'");
    assert_refused(kn_network_set(&network, "firing", "nan", &test_error), KN_ERR_ARGUMENT,
                   "not 'nan'");
    assert_refused(kn_network_set(&network, "colour", "1", &test_error), KN_ERR_ARGUMENT,
                   "'colour'");
    network = rig_network(KN_NET_LOCAL, "cells=1");
    const char *names[][2] = {{"a", "a"}, {"a", ""}, {"a", "b\n"}, {"a", "\xC0\xAF"}};
    for (size_t i = 0; i < KN_COUNT(names); i++) {
        kn_model *model;
        assert_int_not_equal(kn_model_create(&network, NULL, 0, names[i], 2, &model, &test_error),
                             KN_OK);
        assert_non_null(strstr(test_error.message, "class"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saved_model_comes_back_whole),
        cmocka_unit_test(every_cut_and_every_changed_byte_is_refused),
        cmocka_unit_test(values_that_the_kernels_cannot_take_are_refused_despite_a_good_checksum),
        cmocka_unit_test(a_save_follows_links_keeps_the_mode_and_fails_cleanly),
        cmocka_unit_test(settings_and_names_keep_to_their_limits),
    };
    return run_all_tests(tests, NULL, NULL);
}
