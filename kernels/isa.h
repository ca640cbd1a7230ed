/* The kernels of one instruction set, and the choice among the sets. */
#pragma once

#include "kernels/conv/strip.h"
#include "kernels/conv/window.h"
#include "kernels/conv/winograd.h"
#include "kernels/elementwise/elementwise.h"
#include "kernels/elementwise/transpose.h"
#include "kernels/elementwise/typed.h"
#include "kernels/gemm/gemm.h"
#include "kernels/reduce/normalization.h"
#include "kernels/reduce/reduction.h"
#include "kernels/types/rounded_steps.h"

/* Whether the build has kernels/types, and the rules that lead to them. */
#ifndef TFC_TYPE_KERNELS
#define TFC_TYPE_KERNELS 1
#endif

/* Kernels do arithmetic on raw pointers. They never allocate, fail, start threads or touch a byte past a buffer's end.
 * Each family describes itself in the header of its name. */
typedef struct tfc_isa {
    const char *name; /* As TFC_ISA spells it. */
    const tfc_elementwise_kernels *elementwise;
    const tfc_reduction_kernels *reduction;
    const tfc_normalization_kernels *normalization;
    tfc_transpose_kernel *transpose;
    const tfc_gemm_kernels *gemm;            /* For floats. */
    const tfc_gemm_kernels *const *products; /* Every kind, that one included: best first, and then NULL. */
    const tfc_window_kernels *window;
    const tfc_winograd_kernels *winograd;
    const tfc_strip_kernels *strips; /* NULL without TFC_TYPE_KERNELS. */
    const tfc_typed_kernels *typed;
    const tfc_loop *double_loops;                 /* By tfc_float_op. It may lack any, or be NULL. */
    const tfc_sloped_loop *sloped_loops;          /* By tfc_sloped_function, or NULL. */
    tfc_rounded_steps_kernel *take_rounded_steps; /* It may be NULL. */
} tfc_isa;

/* The set that TFC_ISA names if this CPU runs it, otherwise the best that it does. Reads the environment each time. */
const tfc_isa *tfc_isa_select(void);

/* The set of this name, or NULL if the build or the CPU lacks it. */
const tfc_isa *tfc_isa_find(const char *name);
