/* The classes that a learner is to have: those of --classes, else the labels. */
#ifndef KN_CLI_SESSION_CLASSES_H
#define KN_CLI_SESSION_CLASSES_H

#include "cli/session/input.h"

typedef struct class_list {
    const char *names[KN_MAX_CLASSES];
    uint32_t count;
    char storage[KN_MAX_CLASSES][KN_MAX_NAME + 1];
} class_list;

/* Reads "a,b,c". NULL gives an empty list. */
outcome classes_parse(class_list *list, const char *text);

/* An empty list takes the labels. In another, each label must be listed or be a class of `model`,
 * which may be NULL. */
outcome classes_cover_labels(class_list *list, const input *in, const kn_model *model);

/* Gives a learning pipeline those that it lacks. */
outcome classes_add(const class_list *list, kn_pipeline *pipeline);

#endif
