/* The networks under test. Each is conditioned, trained and run on `scalar` once, for all rows. */
#ifndef KN_BENCH_FIXTURE_H
#define KN_BENCH_FIXTURE_H

#include "bench/grid.h"
#include "bench/rig.h"

typedef struct subject subject;

typedef struct subjects {
    digits *data;
    size_t checked; /* frames that `scalar` answers; 0 to choose */
    subject *first;
} subjects;

/* What a row needs. It lives as long as the subjects. */
typedef struct specimen {
    kn_model *trained;      /* for reading */
    const char *fresh_path; /* for learning, to load copies from */
    ledger *book;
} specimen;

kn_status subjects_find(subjects *all, const trial *asked, specimen *found, kn_error *error);
void subjects_free(subjects *all);

#endif
