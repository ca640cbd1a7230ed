/* An index that is outside sets the sign of one of two terms. The baseline's vectors could not compare 64 bits. */
#include "compute/bounds.h"

#include "kernels/dispatch/vectorized.h"

/* The limits repeat after this many indices, if the rank divides it. */
enum { PERIOD = 24, THIRD = PERIOD / 3 };

TFC_INLINE uint64_t sign_terms(const int64_t *indices, const uint64_t *lasts, size_t i) {
    return (uint64_t)indices[i] | (lasts[i] - (uint64_t)indices[i]);
}

TFC_VECTORIZED(collect_signs, (size_t periods, const int64_t *indices, const uint64_t *lasts, uint64_t *restrict signs),
               (periods, indices, lasts, signs)) {
    uint64_t seen[3][THIRD] = {{0}}; /* Three vectors, which are spelled out so that they stay in registers. */
    for (; periods > 0; periods--, indices += PERIOD) {
#pragma GCC unroll 1
        for (size_t i = 0; i < THIRD; i++) {
            seen[0][i] |= sign_terms(indices, lasts, i);
            seen[1][i] |= sign_terms(indices, lasts, i + THIRD);
            seen[2][i] |= sign_terms(indices, lasts, i + THIRD + THIRD);
        }
    }
    for (size_t i = 0; i < THIRD; i++)
        *signs |= seen[0][i] | seen[1][i] | seen[2][i];
}

static uint64_t last_index(int64_t dim) {
    return dim > 0 ? (uint64_t)dim - 1 : UINT64_MAX;
}

bool tfc_are_in_bounds(size_t count, const int64_t *tuples, tfc_shape shape) {
    const size_t rank = (size_t)shape.rank, total = count * rank;
    const size_t periods = total > 4 * (size_t)PERIOD && PERIOD % rank == 0 ? total / PERIOD : 0;
    uint64_t all = 0;
    if (periods > 0) {
        uint64_t lasts[PERIOD];
        for (size_t i = 0; i < PERIOD; i++)
            lasts[i] = i < rank ? last_index(shape.dims[i]) : lasts[i - rank];
        collect_signs(periods, tuples, lasts, &all);
    }
    for (size_t axis = 0; axis < rank; axis++)
        for (size_t i = periods * PERIOD + axis; i < total; i += rank)
            all |= (uint64_t)tuples[i] | (last_index(shape.dims[axis]) - (uint64_t)tuples[i]);
    return all <= INT64_MAX;
}
