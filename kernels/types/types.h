/* The kernels of models that are written in float16, bfloat16 or float64. They are built for the instruction sets that
 * have vectors of those types. With any other, such models run on the float kernels, OpenBLAS and the C library. */
#pragma once

#include "kernels/isa.h"
#include "kernels/vec/vec.h"

#if TFC_TYPE_KERNELS && defined(VEC_HAS_HALVES)
#define HAS_TYPE_KERNELS
#endif

extern const tfc_loop ISA(tfc_double_loops)[TFC_F32_COUNT];
extern const tfc_sloped_loop ISA(tfc_sloped_loops)[TFC_SLOPED_COUNT];
tfc_rounded_steps_kernel ISA(tfc_take_rounded_steps);

/* The last takes several taps only if their depth is even. */
extern const tfc_gemm_kernels ISA(tfc_gemm_double), ISA(tfc_gemm_half), ISA(tfc_gemm_bfloat16),
    ISA(tfc_gemm_bfloat16_dot);
