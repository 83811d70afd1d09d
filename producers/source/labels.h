/* The labels of all a source's parts. They are read when it opens, since a model needs the classes
 * before its first frame. */
#ifndef KN_PRODUCERS_SOURCE_LABELS_H
#define KN_PRODUCERS_SOURCE_LABELS_H

#include "kenyon/model.h"
#include "producers/io/spool.h"
#include "producers/source/reader.h"

typedef struct kn_label_class {
    char name[KN_MAX_NAME + 1];
    bool is_text;
    int64_t value; /* unless it is text */
    uint8_t code;  /* what the spool holds for it: classes are coded in the order they are met */
    uint64_t frames, longest_run;
} kn_label_class;

typedef struct kn_labels {
    kn_label_class classes[KN_MAX_CLASSES]; /* numbers, then text, in rising order */
    uint8_t class_of_code[KN_MAX_CLASSES];
    uint32_t count;
    kn_spool codes; /* a byte for each frame whose label comes from a list */
    uint64_t runs, run_length;
    uint8_t run_code;
} kn_labels;

void kn_labels_init(kn_labels *labels);
void kn_labels_clear(kn_labels *labels);

/* Tells whether the text may be a class's name. Fails only for lack of memory. */
kn_status kn_check_label_name(const char *text, bool *is_valid, kn_error *error);

/* Each appends the next frame's label. `owner` names the file in messages. Text is a number if it
 * is written as printf would write one. */
kn_status kn_labels_append_number(kn_labels *labels, double value, const char *owner,
                                  kn_error *error);
kn_status kn_labels_append_text(kn_labels *labels, const char *text, const char *owner,
                                kn_error *error);

/* The same for a table's cell, where "7.0" and "07" are numbers too. */
kn_status kn_labels_append_cell(kn_labels *labels, const char *cell, const char *owner,
                                kn_error *error);

/* The same in two steps, for many labels at once. */
kn_status kn_labels_code_number(kn_labels *labels, int64_t value, const char *owner, uint8_t *code,
                                kn_error *error);
kn_status kn_labels_append_codes(kn_labels *labels, const uint8_t *codes, size_t count,
                                 const char *owner, kn_error *error);

kn_status kn_labels_append_all(kn_labels *labels, const kn_labels *more, const char *owner,
                               kn_error *error);

/* Makes classes of a reader's own labels, and gives each one's code. */
kn_status kn_labels_adopt(kn_labels *labels, const kn_reader *reader, uint8_t *codes,
                          kn_error *error);

/* Sets the origins' labels from the loaded ones, starting with the first-th. */
kn_status kn_labels_give(const kn_labels *labels, uint64_t first, kn_origin *origins, size_t count,
                         kn_error *error);

/* True if the loaded labels come in runs far longer than chance would give. */
bool kn_labels_sorted(const kn_labels *labels);

/* Refuses a count of labels that is not the reader's count of frames. Without one any will do. */
kn_status kn_labels_check_count(const char *owner, uint64_t count, const kn_reader *reader,
                                kn_error *error);

#endif
