/* The networks under test. Each is conditioned, trained and run on `scalar` once, for all rows. */
#ifndef KN_BENCH_FIXTURE_H
#define KN_BENCH_FIXTURE_H

#include "bench/grid.h"
#include "bench/rig.h"

typedef struct cached_network cached_network;

typedef struct fixture_cache {
    digits *data;
    size_t checked; /* frames that `scalar` answers; 0 to choose */
    cached_network *first;
} fixture_cache;

/* What a row needs. It lives as long as the cache. */
typedef struct fixture {
    kn_model *trained;      /* for reading */
    const char *fresh_path; /* for learning, to load copies from */
    expected_results *expected;
} fixture;

kn_status fixture_find(fixture_cache *all, const bench_config *asked, fixture *found,
                       kn_error *error);
void fixture_cache_free(fixture_cache *all);

#endif
