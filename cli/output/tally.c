#include "cli/output/tally.h"

#include <stdlib.h>
#include <string.h>

static uint32_t find_class(kn_pipeline *pipeline, const char *label) {
    const char *name;
    for (uint32_t i = 0; (name = kn_pipeline_class_name(pipeline, i)); i++)
        if (strcmp(name, label) == 0)
            return i;
    return KN_MAX_CLASSES;
}

outcome tally_open(tally *t, const input *in, kn_pipeline *pipeline, double min_confidence) {
    *t = (tally){.labels = in->info.labels, .min_confidence = min_confidence};
    if (t->labels && !(t->rows = calloc(t->labels, sizeof *t->rows)))
        return FAIL_MEMORY();
    for (uint32_t i = 0; i < t->labels; i++) {
        t->rows[i].label = kn_source_label_name(in->source, i);
        t->rows[i].class_index = find_class(pipeline, t->rows[i].label);
    }
    return DONE;
}

static void count_unsure(tally *t, const kn_answer *answers, const kn_origin *origins,
                         size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (is_unsure(&answers[i], t->min_confidence)) {
            t->unsure++;
        } else if (origins[i].label != KN_NO_LABEL) {
            t->sure_labelled++;
            t->sure_correct += answers[i].class_index == t->rows[origins[i].label].class_index;
        }
    }
}

static void count_in_reading(tally *t, const kn_origin *origin, bool is_right) {
    t->right_in_picture = is_right && t->right_in_picture >= origin->place ? origin->place + 1U : 0;
    if (t->right_in_picture == origin->digits) {
        t->right_readings++;
        t->right_in_picture = 0;
    }
}

void tally_add(tally *t, const kn_answer *answers, const kn_origin *origins, size_t count) {
    if (t->min_confidence > 0)
        count_unsure(t, answers, origins, count);
    uint64_t labelled = 0, correct = 0;
    for (size_t i = 0; t->labels && i < count; i++) {
        if (origins[i].label == KN_NO_LABEL)
            continue;
        tally_row *row = &t->rows[origins[i].label];
        row->frames++;
        row->answers[answers[i].class_index]++;
        labelled++;
        correct += answers[i].class_index == row->class_index;
        if (origins[i].flags & KN_FROM_WHOLE_READING)
            count_in_reading(t, &origins[i], answers[i].class_index == row->class_index);
    }
    t->frames += count;
    t->labelled += labelled;
    t->correct += correct;
}

void tally_close(tally *t) {
    free(t->rows);
}
