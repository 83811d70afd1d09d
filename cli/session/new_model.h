/* The network that the options ask for, and a model made from it. */
#ifndef KN_CLI_SESSION_NEW_MODEL_H
#define KN_CLI_SESSION_NEW_MODEL_H

#include "cli/session/classes.h"

/* Tells before the run that --model can be saved, and that --from would replace no other model. */
outcome model_check_paths(const options *given);

/* --net's defaults, then the other settings. */
outcome network_from_options(const options *given, kn_network *network);

/* Refuses a setting that differs from that of the model loaded from `path`. */
outcome network_check_agrees(const options *given, const kn_network *network, const char *path);

/* Takes the frame size from the input, which nothing has read yet, and conditions the cells on its
 * first frames or on --condition. */
outcome new_model(const options *given, kn_network network, const input *in,
                  const class_list *classes, kn_model **model);

#endif
