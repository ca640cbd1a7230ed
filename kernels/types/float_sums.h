/* What product.inc needs for any product of floats with 16-bit weights. */
#pragma once

#include "kernels/channel_steps.h"
#include "kernels/types/tile_place.h"

typedef float number;
typedef vf32 vector;
typedef uint16_t weight;
enum { LANES = VF32_LANES };

/* Takes the kernels' rounding on two vectors, which may be the same. */
VEC_INLINE void round_both(tfc_number_kind kind, vf32 *first, vf32 *second);

VEC_INLINE void finish(tfc_number_kind kind, const tfc_gemm *g, tile_place place, vf32 (*sums)[TILE_ROWS]) {
    const size_t count = place.vectors * place.rows;
    VEC_UNROLL
    for (size_t j = 0; j < place.vectors; j++)
        take_channel_steps(place.rows, sums[j], &g->steps, place.column + j * LANES, place.lanes);
    if (g->addend) {
        VEC_UNROLL
        for (size_t i = 0; i < place.rows; i++) {
            const float *row = g->addend + vec_opaque(place.offsets[i] + place.column);
            VEC_UNROLL
            for (size_t j = 0; j < place.vectors; j++)
                sums[j][i] += vf32_load_upto(row + j * LANES, place.lanes);
        }
    }
    if (tfc_clamps(g->steps.clamp)) {
        VEC_UNROLL
        for (size_t n = 0; n < count; n++)
            sums[n / place.rows][n % place.rows] = take_clamp(sums[n / place.rows][n % place.rows], g->steps.clamp);
    }
    if (g->rounds) {
        VEC_UNROLL
        for (size_t n = 0; n < count; n += 2) {
            const size_t next = TFC_MIN(n + 1, count - 1);
            round_both(kind, &sums[n / place.rows][n % place.rows], &sums[next / place.rows][next % place.rows]);
        }
    }
}
