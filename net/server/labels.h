/* The names that labels give, and those that are likely slips. */
#ifndef KN_NET_SERVER_LABELS_H
#define KN_NET_SERVER_LABELS_H

#include <float.h>
#include <jansson.h>
#include <stdbool.h>

enum { KN_NUMBER_NAME_SIZE = DBL_MAX_10_EXP + 3 };

/* 7, 7.0 and "7" are one class. NULL if the label is neither a string nor a whole number. */
const char *kn_label_name(const json_t *label, char digits[KN_NUMBER_NAME_SIZE]);

/* Whether two names differ only in the spaces around them, or in how they write one number. */
bool kn_names_look_alike(const char *a, const char *b);

#endif
