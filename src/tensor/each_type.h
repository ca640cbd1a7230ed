/* Includes the file TFC_TEMPLATE once for each type of the kinds TFC_KINDS, then undefines both. The template sees:
 *   T            the C type            TYPED(name)  name with the type's suffix, for the TFC_BY_ tables
 *   T_DTYPE      its TF_DataType       T_KIND       its kind, for #if
 *   T_BITS       its width             REAL_T       the type of a complex number's parts, otherwise T
 *   WRAP_T       a type in which T's sums and products wrap around instead of overflowing
 *   MATH(name)   the libm function for T: MATH(exp) is expf, exp, cexpf or cexp (not for integers)
 *   T_LOWEST, T_HIGHEST   the extremes, infinite for floats (not for complex types) */
#include <math.h>
#include <stdint.h>

#include "tensor/dtype.h"

#if (TFC_KINDS) & TFC_COMPLEXES
#include <complex.h>
#endif

#if (TFC_KINDS) & TFC_FLOATS
#define T float
#define TYPED(name) name##_f32
#define T_DTYPE TF_FLOAT
#define T_KIND TFC_FLOATS
#define T_BITS 32
#define REAL_T T
#define WRAP_T T
#define MATH(name) name##f
#define T_LOWEST (-INFINITY)
#define T_HIGHEST INFINITY
#include "tensor/one_type.h"

#define T double
#define TYPED(name) name##_f64
#define T_DTYPE TF_DOUBLE
#define T_KIND TFC_FLOATS
#define T_BITS 64
#define REAL_T T
#define WRAP_T T
#define MATH(name) name
#define T_LOWEST (-HUGE_VAL)
#define T_HIGHEST HUGE_VAL
#include "tensor/one_type.h"
#endif

#if (TFC_KINDS) & TFC_SIGNED
#define T int8_t
#define TYPED(name) name##_i8
#define T_DTYPE TF_INT8
#define T_KIND TFC_SIGNED
#define T_BITS 8
#define REAL_T T
#define WRAP_T uint32_t
#define T_LOWEST INT8_MIN
#define T_HIGHEST INT8_MAX
#include "tensor/one_type.h"

#define T int16_t
#define TYPED(name) name##_i16
#define T_DTYPE TF_INT16
#define T_KIND TFC_SIGNED
#define T_BITS 16
#define REAL_T T
#define WRAP_T uint32_t
#define T_LOWEST INT16_MIN
#define T_HIGHEST INT16_MAX
#include "tensor/one_type.h"

#define T int32_t
#define TYPED(name) name##_i32
#define T_DTYPE TF_INT32
#define T_KIND TFC_SIGNED
#define T_BITS 32
#define REAL_T T
#define WRAP_T uint32_t
#define T_LOWEST INT32_MIN
#define T_HIGHEST INT32_MAX
#include "tensor/one_type.h"

#define T int64_t
#define TYPED(name) name##_i64
#define T_DTYPE TF_INT64
#define T_KIND TFC_SIGNED
#define T_BITS 64
#define REAL_T T
#define WRAP_T uint64_t
#define T_LOWEST INT64_MIN
#define T_HIGHEST INT64_MAX
#include "tensor/one_type.h"
#endif

#if (TFC_KINDS) & TFC_UNSIGNED
#define T uint8_t
#define TYPED(name) name##_u8
#define T_DTYPE TF_UINT8
#define T_KIND TFC_UNSIGNED
#define T_BITS 8
#define REAL_T T
#define WRAP_T uint32_t
#define T_LOWEST 0
#define T_HIGHEST UINT8_MAX
#include "tensor/one_type.h"

#define T uint16_t
#define TYPED(name) name##_u16
#define T_DTYPE TF_UINT16
#define T_KIND TFC_UNSIGNED
#define T_BITS 16
#define REAL_T T
#define WRAP_T uint32_t
#define T_LOWEST 0
#define T_HIGHEST UINT16_MAX
#include "tensor/one_type.h"

#define T uint32_t
#define TYPED(name) name##_u32
#define T_DTYPE TF_UINT32
#define T_KIND TFC_UNSIGNED
#define T_BITS 32
#define REAL_T T
#define WRAP_T uint32_t
#define T_LOWEST 0
#define T_HIGHEST UINT32_MAX
#include "tensor/one_type.h"

#define T uint64_t
#define TYPED(name) name##_u64
#define T_DTYPE TF_UINT64
#define T_KIND TFC_UNSIGNED
#define T_BITS 64
#define REAL_T T
#define WRAP_T uint64_t
#define T_LOWEST 0
#define T_HIGHEST UINT64_MAX
#include "tensor/one_type.h"
#endif

#if (TFC_KINDS) & TFC_COMPLEXES
#define T float _Complex
#define TYPED(name) name##_c64
#define T_DTYPE TF_COMPLEX64
#define T_KIND TFC_COMPLEXES
#define T_BITS 64
#define REAL_T float
#define WRAP_T T
#define MATH(name) c##name##f
#include "tensor/one_type.h"

#define T double _Complex
#define TYPED(name) name##_c128
#define T_DTYPE TF_COMPLEX128
#define T_KIND TFC_COMPLEXES
#define T_BITS 128
#define REAL_T double
#define WRAP_T T
#define MATH(name) c##name
#include "tensor/one_type.h"
#endif

#if (TFC_KINDS) & TFC_BOOLS
#define T uint8_t
#define TYPED(name) name##_bool
#define T_DTYPE TF_BOOL
#define T_KIND TFC_BOOLS
#define T_BITS 8
#define REAL_T T
#define WRAP_T uint32_t
#define T_LOWEST 0
#define T_HIGHEST 1
#include "tensor/one_type.h"
#endif

#undef TFC_TEMPLATE
#undef TFC_KINDS
