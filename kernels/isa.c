/* Gathers the kernel families of the instruction set being compiled. */
#include "kernels/isa.h"

#include "kernels/kept.h"
#include "kernels/types/types.h"

extern const tfc_elementwise_kernels ISA(tfc_elementwise);
extern const tfc_reduction_kernels ISA(tfc_reduction);
extern const tfc_normalization_kernels ISA(tfc_normalization);
extern const tfc_gemm_kernels ISA(tfc_gemm);
extern const tfc_window_kernels ISA(tfc_window);
extern const tfc_winograd_kernels ISA(tfc_winograd);
extern const tfc_strip_kernels ISA(tfc_strips);
extern const tfc_typed_kernels ISA(tfc_typed);

static const tfc_gemm_kernels *const products[] = {
    &ISA(tfc_gemm),
#ifdef HAS_TYPE_KERNELS
    &ISA(tfc_gemm_double),
    &ISA(tfc_gemm_half),
    &ISA(tfc_gemm_bfloat16),
#ifdef TFC_VEC_AVX512
    &ISA(tfc_gemm_bfloat16_dot),
#endif
#endif
    NULL,
};

const tfc_isa ISA(tfc_isa) = {
    .name = ISA_STRING,
    .elementwise = &ISA(tfc_elementwise),
    .reduction = &ISA(tfc_reduction),
    .normalization = &ISA(tfc_normalization),
    .transpose = ISA(tfc_transpose_words),
    .gemm = &ISA(tfc_gemm),
    .products = products,
    .window = &ISA(tfc_window),
    .winograd = &ISA(tfc_winograd),
    .strips = TFC_TYPE_KERNELS ? &ISA(tfc_strips) : NULL,
    .typed = &ISA(tfc_typed),
#ifdef HAS_TYPE_KERNELS
    .double_loops = ISA(tfc_double_loops),
    .sloped_loops = TFC_IF_KEPT(sloped_loops, ISA(tfc_sloped_loops)),
    .take_rounded_steps = ISA(tfc_take_rounded_steps),
#endif
};
