/* The dendritic excitation's items on the CPU. */
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "base/arith.h"
#include "studies/dendrite/dendrite.h"

/* From this many neurons, the arrays are 64 MB and would not stay in the cache anyway. */
enum { STREAMED_FROM = 8000000 };

ALWAYS_INLINE void excite(const float *restrict sums, float *restrict excitation, size_t count,
                          bool divides, float inhibition) {
    for (size_t i = 0; i < count; i++)
        excitation[i] = dendrite_excitation(sums[i], divides, inhibition);
}

/* Stores that pass the cache by save reading each line before it is overwritten. */
ALWAYS_INLINE void excite_uncached(const float *sums, float *excitation, size_t count, bool divides,
                                   float inhibition) {
#ifdef __x86_64__
    for (size_t first = 0; first < count; first += DENDRITE_LINE) {
        float line[DENDRITE_LINE];
        excite(sums + first, line, DENDRITE_LINE, divides, inhibition);
        for (size_t i = 0; i < DENDRITE_LINE; i += 4)
            _mm_stream_ps(excitation + first + i, _mm_loadu_ps(line + i));
    }
    _mm_sfence();
#else
    excite(sums, excitation, count, divides, inhibition);
#endif
}

ALWAYS_INLINE void excite_item(const dendrite_arrays *all, const uint64_t *arguments, uint32_t item,
                               bool divides) {
    const size_t first = arguments[DENDRITE_FIRST] + item * arguments[DENDRITE_SHARE];
    const size_t count = KN_MIN(arguments[DENDRITE_SHARE], arguments[DENDRITE_END] - first);
    const float inhibition = dendrite_inhibition(arguments[DENDRITE_PASS]);
    if (arguments[DENDRITE_END] < STREAMED_FROM)
        excite(all->sums + first, all->excitation + first, count, divides, inhibition);
    else
        excite_uncached(all->sums + first, all->excitation + first, count, divides, inhibition);
}

ALWAYS_INLINE void run_item(const void *context, const kn_task *task, uint32_t item,
                            void *scratch) {
    (void)scratch;
    if (task->op == DENDRITE_DIVIDED)
        excite_item(context, task->arguments, item, true);
    else
        excite_item(context, task->arguments, item, false);
}

DEFINE_WIDEST(dendrite_cpu_items, run_item)
