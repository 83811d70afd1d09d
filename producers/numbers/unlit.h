/* A display's unlit segments show faintly, and the detector sees only shapes: it reads them as 8s.
 */
#ifndef KN_PRODUCERS_NUMBERS_UNLIT_H
#define KN_PRODUCERS_NUMBERS_UNLIT_H

#include "producers/numbers/chain.h"

/* Moves them from the candidates, of which the chains were made, to `unlit`. */
kn_status kn_drop_unlit(const kn_grey *picture, const kn_chains *chains, kn_glyphs *candidates,
                        kn_glyphs *unlit, kn_error *error);

#endif
