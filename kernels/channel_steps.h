/* Takes tfc_channel_steps on vectors. */
#pragma once

#include "kernels/matrix.h"
#include "kernels/vec/vec.h"

/* The steps before the addend, on `count` vectors that each hold `lanes` channels from `channel` on. */
VEC_INLINE void take_channel_steps(size_t count, vf32 *sums, const tfc_channel_steps *steps, size_t channel,
                                   size_t lanes) {
    if (steps->bias) {
        const vf32 bias = vf32_load_upto(steps->bias + channel, lanes);
        VEC_UNROLL
        for (size_t i = 0; i < count; i++)
            sums[i] = vf32_add(sums[i], bias);
    }
    if (steps->mean) {
        const vf32 mean = vf32_load_upto(steps->mean + channel, lanes);
        VEC_UNROLL
        for (size_t i = 0; i < count; i++)
            sums[i] = vf32_sub(sums[i], mean);
    }
    if (steps->scale) {
        const vf32 scale = vf32_load_upto(steps->scale + channel, lanes);
        /* Adding a negative zero changes no number, not even a zero. */
        const vf32 offset = steps->offset ? vf32_load_upto(steps->offset + channel, lanes) : vf32_splat(-0.0F);
        VEC_UNROLL
        for (size_t i = 0; i < count; i++)
            sums[i] = vf32_fma(sums[i], scale, offset);
    }
}

VEC_INLINE vf32 take_clamp(vf32 x, tfc_clamp clamp) {
    return vf32_clamp(x, vf32_splat(clamp.low), vf32_splat(clamp.high));
}

/* All the steps on one vector. `addend` is where its addend lies, or NULL. */
VEC_INLINE vf32 finish_vector(vf32 sum, const tfc_channel_steps *steps, size_t channel, size_t lanes,
                              const float *addend) {
    take_channel_steps(1, &sum, steps, channel, lanes);
    return take_clamp(addend ? vf32_add(sum, vf32_load_upto(addend, lanes)) : sum, steps->clamp);
}
