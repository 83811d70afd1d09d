/* Kenyon's whole public interface. docs/guides/use-from-c.md walks through it. */
#ifndef KENYON_KENYON_H
#define KENYON_KENYON_H

#include "kenyon/array.h"
#include "kenyon/break_even.h"
#include "kenyon/bundled.h"
#include "kenyon/cameras.h"
#include "kenyon/checkpoints.h"
#include "kenyon/client.h"
#include "kenyon/device.h"
#include "kenyon/fields.h"
#include "kenyon/finder.h"
#include "kenyon/graph.h"
#include "kenyon/journal.h"
#include "kenyon/machine.h"
#include "kenyon/model.h"
#include "kenyon/network.h"
#include "kenyon/numbers.h"
#include "kenyon/picture.h"
#include "kenyon/pipeline.h"
#include "kenyon/prune.h"
#include "kenyon/recording.h"
#include "kenyon/rewards.h"
#include "kenyon/run.h"
#include "kenyon/scores.h"
#include "kenyon/server.h"
#include "kenyon/settle.h"
#include "kenyon/source.h"
#include "kenyon/status.h"
#include "kenyon/workers.h"

#endif
