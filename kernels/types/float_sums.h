/* What product.inc needs for any product of floats with 16-bit weights. */
#pragma once

#include "kernels/channel_steps.h"
#include "kernels/gemm/gemm.h"

typedef float number;
typedef vf32 vector;
typedef uint16_t weight;
enum { LANES = VF32_LANES };

VEC_INLINE vf32 finish(const tfc_gemm *g, size_t at, size_t column, vf32 sum) {
    return finish_vector(sum, &g->steps, column, g->n - column, g->addend ? g->addend + at : NULL);
}
