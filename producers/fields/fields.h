/* A set of fields, as the library sees it. */
#ifndef KN_PRODUCERS_FIELDS_FIELDS_H
#define KN_PRODUCERS_FIELDS_FIELDS_H

#include <stdatomic.h>

#include "producers/fields/registration.h"

typedef struct kn_field_copy {
    char name[KN_MAX_NAME + 1], pattern[KN_MAX_PATTERN + 1];
    kn_settling settling;
} kn_field_copy;

struct kn_fields {
    atomic_uint references;
    kn_reference *reference; /* or NULL */
    kn_field_copy *copies;   /* of what the fields point to */
    size_t count;
    kn_field at[];
};

/* Another reference, for kn_fields_close. NULL gives NULL. */
kn_fields *kn_fields_share(const kn_fields *fields);

/* Patterns need a detector. `fields` may be NULL. */
kn_status kn_fields_check_model(const kn_fields *fields, bool has_detector, kn_error *error);

/* For a field's or a camera's. `noun` says which. */
kn_status kn_check_name(const char *name, const char *noun, kn_error *error);

#endif
