/* Saving without overwriting another writer's work. A custody remembers what its owner last read or
 * wrote at each path, and may hold one path's lock. Many threads may share one.
 *
 * The files must end in a 32-bit checksum: that and their size tell one version from another. */
#ifndef KN_BASE_SAVE_GUARD_H
#define KN_BASE_SAVE_GUARD_H

#include <stddef.h>

#include "kenyon/status.h"

typedef struct kn_custody kn_custody;

/* NULL when out of memory. Freeing gives the claim up, and ignores NULL. */
kn_custody *kn_custody_create(void);
void kn_custody_free(kn_custody *custody);

/* The owner has read `descriptor`, which it opened by `path`. */
kn_status kn_custody_note_read(kn_custody *custody, const char *path, int descriptor,
                               kn_error *error);

/* These two are kn_model_claim and kn_model_save. */
kn_status kn_custody_claim(kn_custody *custody, const char *path, kn_error *error);
kn_status kn_custody_write(kn_custody *custody, const char *path, const void *bytes, size_t size,
                           kn_error *error);

#endif
