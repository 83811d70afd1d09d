#include "bench/expected.h"

#include <stdlib.h>
#include <string.h>

#include "bench/request.h"

/* Zero stands for "not yet known". */
struct expected_results {
    uint64_t *answers, *hashes;
    size_t frames;
};

expected_results *expected_create(size_t frames) {
    expected_results *expected = calloc(1, sizeof *expected);
    uint64_t *entries = calloc(frames + BENCH_MOST_FRAMES + 1, sizeof *entries);
    if (expected && entries) {
        *expected = (expected_results){entries, entries + frames, frames};
        return expected;
    }
    free(expected);
    free(entries);
    return NULL;
}

void expected_free(expected_results *expected) {
    if (expected)
        free(expected->answers);
    free(expected);
}

static bool agrees(uint64_t *known, uint64_t value) {
    if (!*known)
        *known = value;
    return *known == value;
}

size_t expected_check(expected_results *expected, const kn_answer *answers, size_t count) {
    size_t differing = 0;
    for (const kn_answer *answer = answers; answer < answers + count; answer++) {
        uint32_t bits;
        memcpy(&bits, &answer->confidence, sizeof bits);
        uint64_t value = (uint64_t)bits << 32 | (answer->class_index + 1);
        differing +=
            answer->tag >= expected->frames || !agrees(&expected->answers[answer->tag], value);
    }
    return differing;
}

bool expected_hash_agrees(expected_results *expected, size_t frames, uint64_t hash) {
    return agrees(&expected->hashes[frames], hash);
}
