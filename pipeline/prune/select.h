/* Models that are made of other models' `local` cells. */
#ifndef KN_PIPELINE_PRUNE_SELECT_H
#define KN_PIPELINE_PRUNE_SELECT_H

#include "stages/model.h"

/* The `cells` main cells whose averaged weights differ most between classes. They know nothing. */
kn_status kn_keep_useful_cells(const kn_model *from, uint32_t cells, kn_model **kept,
                               kn_error *error);

/* `main_tier` with its weights, and with those of `early` as its early cells, if that is not NULL.
 * Both have just ended a tick. The result has the lag of a new model. */
kn_status kn_join_tiers(const kn_model *main_tier, const kn_model *early, kn_model **joined,
                        kn_error *error);

#endif
