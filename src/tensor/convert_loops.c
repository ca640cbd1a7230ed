/* Each type's conversions to and from the hub types. A complex number gives its real part. */
#include "tensor/convert_loops.h"

#include "tensor/half.h"

#define TFC_TEMPLATE "tensor/convert.inc"
#define TFC_KINDS (TFC_NUMBERS | TFC_BOOLS)
#include "tensor/each_type.h"

static void half_to_float(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((float *)to)[i] = tfc_half_to_float(((const uint16_t *)from)[i]);
}

static void half_from_float(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((uint16_t *)to)[i] = tfc_float_to_half(((const float *)from)[i]);
}

static void bfloat16_to_float(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((float *)to)[i] = tfc_bfloat16_to_float(((const uint16_t *)from)[i]);
}

static void bfloat16_from_float(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((uint16_t *)to)[i] = tfc_float_to_bfloat16(((const float *)from)[i]);
}

typedef struct hub_loops {
    tfc_convert_loop to[TFC_DTYPE_COUNT], from[TFC_DTYPE_COUNT];
} hub_loops;

static const hub_loops float_loops = {
    {TFC_BY_NUMBERS(to_float), TFC_BY_BOOLS(to_float), [TF_HALF] = half_to_float, [TF_BFLOAT16] = bfloat16_to_float},
    {TFC_BY_NUMBERS(from_float),
     TFC_BY_BOOLS(from_float), [TF_HALF] = half_from_float, [TF_BFLOAT16] = bfloat16_from_float},
};
static const hub_loops double_loops = {
    {TFC_BY_NUMBERS(to_double), TFC_BY_BOOLS(to_double)},
    {TFC_BY_NUMBERS(from_double), TFC_BY_BOOLS(from_double)},
};
static const hub_loops int64_loops = {
    {TFC_BY_INTEGERS(to_int64), TFC_BY_BOOLS(to_int64)},
    {TFC_BY_INTEGERS(from_int64), TFC_BY_BOOLS(from_int64)},
};

static const hub_loops *loops_of(TF_DataType hub) {
    if (hub == TF_INT64)
        return &int64_loops;
    return hub == TF_FLOAT ? &float_loops : &double_loops;
}

tfc_convert_loop tfc_loop_to_hub(TF_DataType hub, TF_DataType dtype) {
    return loops_of(hub)->to[dtype];
}

tfc_convert_loop tfc_loop_from_hub(TF_DataType hub, TF_DataType dtype) {
    return loops_of(hub)->from[dtype];
}
