/* What is read from several files at once: the source "p" with the table "labels", the journal and
 * the checkpoints of the model "m", and a process's control groups. */
#include <unistd.h>

#include "base/cgroup.h"
#include "pipeline/record/journal_folder.h"
#include "tests/fuzz/support/fuzz.h"

enum { OF_MODEL = 1, OF_CGROUPS = 2, TRAINING = 4, DETECTS = 8, HAS_FIELDS = 16 };
enum { MOST_FRAMES = 64, MOST_JOURNAL_FILES = 16 };

static void read_pictures(uint8_t options) {
    kn_source_settings settings;
    kn_source_defaults(&settings, sizeof settings);
    settings.limit = MOST_FRAMES;
    settings.training = !!(options & TRAINING);
    if (options & DETECTS) {
        kn_model *model = tiny_detecting_model();
        REQUIRE(kn_model_detector(model, NULL, &settings.detector, NULL) == KN_OK);
        kn_model_free(model);
        settings.aligns_readings = settings.training;
        settings.fields = options & HAS_FIELDS ? tiny_fields() : NULL;
    } else {
        settings.width = settings.height = TINY_SIDE;
    }
    read_source((kn_source_part){"p", access("labels", F_OK) == 0 ? "labels" : NULL}, &settings);
    kn_fields_close(settings.fields);
    kn_detector_release(settings.detector);
}

static bool is_journal_modest(void) {
    kn_path folder = kn_journal_folder_of("m");
    kn_journal_files files;
    if (kn_journal_list(&folder, &files, NULL) != KN_OK)
        return true;
    bool fits = files.last - files.first < MOST_JOURNAL_FILES;
    for (uint64_t number = files.first; fits && number <= files.last; number++)
        fits = is_modest(kn_journal_file(&folder, number).text);
    return fits;
}

static void read_beside_model(void) {
    double times[KN_MAX_CHECKPOINTS + 1];
    size_t count;
    kn_error error = {0};
    if (is_accepted(kn_checkpoint_list("m", times, &count, &error), &error))
        REQUIRE(count <= KN_COUNT(times));
    if (!is_journal_modest())
        return;
    kn_model *model = tiny_model(KN_NET_LOCAL, KN_NET_LOCAL);
    is_accepted(kn_journal_replay(model, "m", NULL, NULL, &error), &error);
    kn_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    uint8_t options = take_options(&input);
    enter_folder(input);
    if (options & OF_MODEL) {
        read_beside_model();
    } else if (options & OF_CGROUPS) {
        kn_cgroup_memory(".");
        REQUIRE(kn_cgroup_cores(".") > 0);
    } else {
        read_pictures(options);
    }
    leave_folder();
    return 0;
}
