/* The digits that the studies learn from. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "studies/common/study.h"

enum { TRAINING_FRAMES = 60000, TESTING_FRAMES = 10000, SIDE = 28, CLASSES = 10 };

/* Downloads come gzipped or not, and some tools turn the name's last hyphen into a dot. */
static kn_status find_file(const char *folder, const char *stem, const char *kind,
                           char path[PATH_MAX], kn_error *error) {
    for (int form = 0; form < 4; form++) {
        snprintf(path, PATH_MAX, "%s/%s%c%s-ubyte%s", folder, stem, form & 2 ? '.' : '-', kind,
                 form & 1 ? ".gz" : "");
        if (access(path, F_OK) == 0)
            return KN_OK;
    }
    return KN_FAIL(error, KN_ERR_SYSTEM, "%.900s has no %s-%s-ubyte, plain or .gz", folder, stem,
                   kind);
}

static kn_status load(digits *data, kn_source_part part, const kn_source_settings *settings,
                      size_t most, kn_error *error) {
    kn_source *source;
    KN_TRY(kn_source_open(&part, 1, settings, &source, error));
    kn_status status = digits_load(data, source, most, true, error);
    kn_source_close(source);
    if (status == KN_OK &&
        (data->width != SIDE || data->height != SIDE || data->classes != CLASSES))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%.900s has %u classes of %ux%u; the studies take ten classes of 28x28",
                       part.name, data->classes, data->width, data->height);
    return status;
}

static kn_status load_files(digits *data, const char *folder, const char *set, size_t most,
                            kn_error *error) {
    char stem[32], images[PATH_MAX], labels[PATH_MAX];
    snprintf(stem, sizeof stem, "%s-images", set);
    KN_TRY(find_file(folder, stem, "idx3", images, error));
    snprintf(stem, sizeof stem, "%s-labels", set);
    KN_TRY(find_file(folder, stem, "idx1", labels, error));
    return load(data, (kn_source_part){images, labels}, NULL, most, error);
}

kn_status study_load_digits(study_run *run, kn_error *error) {
    const char *folder = run->asked.data;
    if (run->testing.count)
        return KN_OK;
    if (folder) {
        KN_TRY(load_files(&run->training, folder, "train", TRAINING_FRAMES, error));
        return load_files(&run->testing, folder, "t10k", TESTING_FRAMES, error);
    }
    kn_source_part pen = {"pen", NULL};
    kn_source_settings settings;
    kn_source_defaults(&settings, sizeof settings);
    KN_TRY(load(&run->training, pen, &settings, TRAINING_FRAMES, error));
    settings.skip = TRAINING_FRAMES;
    return load(&run->testing, pen, &settings, TESTING_FRAMES, error);
}
