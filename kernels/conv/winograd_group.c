/* Winograd's products for a group of four tiles, with the filter transformed in registers on its way to the multiplier.
 */
#include "kernels/conv/winograd_group.h"

#include "kernels/gemm/tile.h"

#if WINOGRAD_HAS_GROUPS

enum {
    FILTER = TFC_WINOGRAD_FILTER,
    TAPS = FILTER * FILTER,
    PATCH = TFC_WINOGRAD_PATCH,
    GROUP = TFC_WINOGRAD_GROUP,
    POINT_FLOATS = GROUP * VF32_LANES,
};

typedef enum row_kind { AT_ZERO, AT_POINT, AT_INFINITY } row_kind;

/* Column j of the filter as a polynomial, evaluated. */
VEC_INLINE vf32 column_value(row_kind kind, vf32 point, const float *taps, size_t j) {
    const float *column = taps + j * VF32_LANES;
    if (kind == AT_ZERO)
        return vf32_load(column);
    const vf32 last = vf32_load(column + 2 * FILTER * VF32_LANES);
    if (kind == AT_INFINITY)
        return last;
    return vf32_fma(vf32_fma(last, point, vf32_load(column + FILTER * VF32_LANES)), point, vf32_load(column));
}

VEC_INLINE void accumulate(vf32 sums[PATCH][GROUP], size_t j, const float *inputs, vf32 weight) {
    VEC_UNROLL
    for (size_t tile = 0; tile < GROUP; tile++)
        sums[j][tile] = vf32_accumulate_scalar(sums[j][tile], inputs + j * POINT_FLOATS + tile * VF32_LANES, weight);
}

/* Adds one input channel's products for the six points of a row. */
VEC_INLINE void add_channel(row_kind kind, vf32 point, const float *taps, const float *inputs,
                            vf32 sums[PATCH][GROUP]) {
    const vf32 two = vf32_splat(2);
    const vf32 g0 = column_value(kind, point, taps, 0), g1 = column_value(kind, point, taps, 1);
    const vf32 g2 = column_value(kind, point, taps, 2);
    accumulate(sums, 0, inputs, g0);
    accumulate(sums, 5, inputs, g2);
    const vf32 odd = vf32_mul(g1, vf32_splat(WINOGRAD_POINT));
    const vf32 near_even = vf32_fma(vf32_splat(0.5F), g2, g0), far_even = vf32_fma(two, g2, g0);
    accumulate(sums, 1, inputs, vf32_add(near_even, odd));
    accumulate(sums, 2, inputs, vf32_sub(near_even, odd));
    accumulate(sums, 3, inputs, vf32_fma(two, odd, far_even));
    accumulate(sums, 4, inputs, vf32_fnma(two, odd, far_even));
}

VEC_INLINE void multiply_row(row_kind kind, float point, size_t row, tfc_winograd_group *group) {
    vf32 sums[PATCH][GROUP];
    VEC_UNROLL
    for (size_t i = 0; i < PATCH * GROUP; i++)
        sums[i / GROUP][i % GROUP] = vf32_zero();
    const float *taps = group->taps;
    const size_t channels = group->channels, step = group->upcoming_step / 2;
    uintptr_t upcoming = group->upcoming;
    for (size_t first = 0; first < channels; first += VF32_LANES) {
        const float *inputs = group->inputs + first * GROUP * TFC_WINOGRAD_POINTS + row * PATCH * POINT_FLOATS;
        const float *end = inputs + TFC_MIN(VF32_LANES, channels - first);
        VEC_NO_UNROLL
        for (; inputs < end; inputs++, taps += TAPS * VF32_LANES) {
            add_channel(kind, vf32_splat(point), taps, inputs, sums);
            if (step) {
                vec_prefetch(upcoming);
                vec_prefetch(upcoming + step);
                upcoming += 2 * step;
            }
        }
    }
    group->upcoming = upcoming;
    float *out = group->sums + row * PATCH * POINT_FLOATS;
    VEC_UNROLL
    for (size_t i = 0; i < PATCH * GROUP; i++)
        vf32_store(out + i * VF32_LANES, sums[i / GROUP][i % GROUP]);
}

void ISA(tfc_winograd_multiply)(tfc_winograd_group *group) {
    static const float points[] = {0, WINOGRAD_POINT, -WINOGRAD_POINT, 2 * WINOGRAD_POINT, -2 * WINOGRAD_POINT};
    prefetch_pages(group->upcoming, PATCH * group->channels * group->upcoming_step);
    VEC_NO_UNROLL
    for (size_t row = 1; row < PATCH - 1; row++)
        multiply_row(AT_POINT, points[row], row, group);
    multiply_row(AT_ZERO, 0, 0, group);
    multiply_row(AT_INFINITY, 0, PATCH - 1, group);
}

#endif
