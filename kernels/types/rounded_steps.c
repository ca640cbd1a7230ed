/* A few vectors go through the steps together, so that each choice is made once for all of them. */
#include "kernels/types/types.h"

#ifdef HAS_TYPE_KERNELS
#include "kernels/channel_steps.h"
#include "kernels/vec/halves.h"

enum { GROUP = 4 };

VEC_INLINE void round_all(tfc_float_op rounding, size_t count, vf32 *values) {
    if (rounding == TFC_F32_ROUND_TO_HALF) {
        VEC_UNROLL
        for (size_t j = 0; j < count; j++)
            values[j] = vf32_round_to_half(values[j]);
    } else {
        VEC_UNROLL
        for (size_t j = 0; j < count; j++)
            values[j] = vf32_round_to_bfloat16(values[j]);
    }
}

VEC_INLINE void take_steps(const tfc_rounded_steps *steps, bool clamps, size_t count, size_t lanes, size_t at,
                           float *y) {
    vf32 values[GROUP];
    VEC_UNROLL
    for (size_t j = 0; j < count; j++)
        values[j] = vf32_load_upto(y + at + j * VF32_LANES, lanes);
    if (steps->rounds_first)
        round_all(steps->rounding, count, values);
    if (steps->scale) {
        VEC_UNROLL
        for (size_t j = 0; j < count; j++)
            values[j] *= vf32_load_upto(steps->scale + at + j * VF32_LANES, lanes);
    }
    if (steps->offset) {
        VEC_UNROLL
        for (size_t j = 0; j < count; j++)
            values[j] += vf32_load_upto(steps->offset + at + j * VF32_LANES, lanes);
    }
    round_all(steps->rounding, count, values);
    if (clamps) {
        VEC_UNROLL
        for (size_t j = 0; j < count; j++)
            values[j] = take_clamp(values[j], steps->clamp);
    }
    VEC_UNROLL
    for (size_t j = 0; j < count; j++)
        vf32_store_upto(y + at + j * VF32_LANES, values[j], lanes);
}

void ISA(tfc_take_rounded_steps)(size_t n, const tfc_rounded_steps *given, float *y) {
    const tfc_rounded_steps steps = *given;
    const bool clamps = tfc_clamps(steps.clamp);
    const size_t step = (size_t)GROUP * VF32_LANES;
    size_t at = 0;
    VEC_NO_UNROLL
    for (; at + step <= n; at += step)
        take_steps(&steps, clamps, GROUP, VF32_LANES, at, y);
    VEC_NO_UNROLL
    for (; at < n; at += VF32_LANES)
        take_steps(&steps, clamps, 1, n - at, at, y);
}
#endif
