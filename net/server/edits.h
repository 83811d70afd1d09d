/* The operations that take lessons back, or change the classes, while a server runs. */
#ifndef KN_NET_SERVER_EDITS_H
#define KN_NET_SERVER_EDITS_H

#include "net/server/io/replies.h"

enum { KN_MOST_UNDONE = 8 };

/* The states before the last rewards that asked for it, oldest first. Zeroed, it is empty. */
typedef struct kn_undo_stack {
    kn_model *models[KN_MOST_UNDONE];
    size_t count;
    uint64_t changes; /* of the model, when the last of those rewards had been learned */
} kn_undo_stack;

/* Around a reward that may be undone. `before` is NULL outside live mode, and is taken over. */
kn_status kn_undo_prepare(kn_server *server, kn_model **before, kn_error *error);
void kn_undo_push(kn_server *server, kn_model *before);

/* How many rewards can be undone now. */
size_t kn_undo_depth(kn_server *server);

/* Each of these gives its reply. */
typedef kn_status kn_edit(kn_server *server, const json_t *request, json_t **reply,
                          kn_error *error);
kn_edit kn_edit_undo, kn_edit_list_checkpoints, kn_edit_roll_back, kn_edit_trust, kn_edit_relearn,
    kn_edit_remove_class, kn_edit_rename_class;

#endif
