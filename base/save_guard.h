/* Saving without overwriting another writer's work. A save guard remembers what its owner last read
 * or wrote at each path, and may hold one path's lock. Many threads may share one.
 *
 * The files must end in a 32-bit checksum: that and their size tell one version from another. */
#ifndef KN_BASE_SAVE_GUARD_H
#define KN_BASE_SAVE_GUARD_H

#include <stddef.h>

#include "kenyon/status.h"

typedef struct kn_save_guard kn_save_guard;

/* NULL when out of memory. Freeing gives the claim up, and ignores NULL. */
kn_save_guard *kn_save_guard_create(void);
void kn_save_guard_free(kn_save_guard *guard);

/* The owner has read `descriptor`, which it opened by `path`. */
kn_status kn_save_guard_note_read(kn_save_guard *guard, const char *path, int descriptor,
                                  kn_error *error);

/* These two are kn_model_claim and kn_model_save. */
kn_status kn_save_guard_claim(kn_save_guard *guard, const char *path, kn_error *error);
kn_status kn_save_guard_write(kn_save_guard *guard, const char *path, const void *bytes,
                              size_t size, kn_error *error);

#endif
