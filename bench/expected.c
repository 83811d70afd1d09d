#include "bench/expected.h"

#include <stdlib.h>
#include <string.h>

#include "bench/request.h"

/* Zero stands for "not yet known". */
struct ledger {
    uint64_t *answers, *hashes;
    size_t frames;
};

ledger *ledger_create(size_t frames) {
    ledger *book = calloc(1, sizeof *book);
    uint64_t *entries = calloc(frames + BENCH_MOST_FRAMES + 1, sizeof *entries);
    if (book && entries) {
        *book = (ledger){entries, entries + frames, frames};
        return book;
    }
    free(book);
    free(entries);
    return NULL;
}

void ledger_free(ledger *book) {
    if (book)
        free(book->answers);
    free(book);
}

static bool agrees(uint64_t *known, uint64_t value) {
    if (!*known)
        *known = value;
    return *known == value;
}

size_t ledger_check(ledger *book, const kn_answer *answers, size_t count) {
    size_t differing = 0;
    for (const kn_answer *answer = answers; answer < answers + count; answer++) {
        uint32_t bits;
        memcpy(&bits, &answer->confidence, sizeof bits);
        uint64_t value = (uint64_t)bits << 32 | (answer->class_index + 1);
        differing += answer->tag >= book->frames || !agrees(&book->answers[answer->tag], value);
    }
    return differing;
}

bool ledger_hash_agrees(ledger *book, size_t frames, uint64_t hash) {
    return agrees(&book->hashes[frames], hash);
}
