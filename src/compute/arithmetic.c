/* The tables of the basic binary loops. */
#include "compute/arithmetic.h"

enum { COMPLEX_BLOCK = 128 };

#define TFC_TEMPLATE "compute/arithmetic.inc"
#define TFC_KINDS TFC_NUMBERS
#include "tensor/each_type.h"

static void through_float(tfc_loop loop, TF_DataType dtype, size_t n, const void *const in[], uint16_t *out) {
    enum { BLOCK = 256 };
    float x[BLOCK], y[BLOCK];
    for (size_t i = 0; i < n; i += BLOCK) {
        size_t count = TFC_MIN(n - i, BLOCK);
        tfc_convert(count, dtype, (const uint16_t *)in[0] + i, TF_FLOAT, x);
        tfc_convert(count, dtype, (const uint16_t *)in[1] + i, TF_FLOAT, y);
        tfc_combine(loop, count, x, y, x);
        tfc_convert(count, TF_FLOAT, x, dtype, out + i);
    }
}

#define THROUGH_FLOAT(name, suffix, dtype)                                                                             \
    static void name##_##suffix(size_t n, const void *const in[], void *out) {                                         \
        through_float(name##_f32, dtype, n, in, out);                                                                  \
    }
#define FOR_HALVES(name) THROUGH_FLOAT(name, f16, TF_HALF) THROUGH_FLOAT(name, bf16, TF_BFLOAT16)
FOR_HALVES(add)
FOR_HALVES(sub)
FOR_HALVES(mul)
FOR_HALVES(div)
FOR_HALVES(minimum)
FOR_HALVES(maximum)

#define BY_HALVES(name) [TF_HALF] = name##_f16, [TF_BFLOAT16] = name##_bf16

const tfc_loop tfc_arithmetic_loops[TFC_ARITHMETIC_COUNT][TFC_DTYPE_COUNT] = {
    [TFC_ADD] = {TFC_BY_FLOATS(add), TFC_BY_INTEGER_WIDTH(add), TFC_BY_COMPLEXES(add), BY_HALVES(add)},
    [TFC_SUB] = {TFC_BY_FLOATS(sub), TFC_BY_INTEGER_WIDTH(sub), TFC_BY_COMPLEXES(sub), BY_HALVES(sub)},
    [TFC_MUL] = {TFC_BY_FLOATS(mul), TFC_BY_INTEGER_WIDTH(mul), TFC_BY_COMPLEXES(mul), BY_HALVES(mul)},
    [TFC_DIV] = {TFC_BY_NUMBERS(div), BY_HALVES(div)},
    [TFC_MINIMUM] = {TFC_BY_REALS(minimum), BY_HALVES(minimum), [TF_BOOL] = minimum_u8},
    [TFC_MAXIMUM] = {TFC_BY_REALS(maximum), BY_HALVES(maximum), [TF_BOOL] = maximum_u8},
};

tfc_loop tfc_arithmetic_loop(const tfc_isa *isa, tfc_arithmetic op, TF_DataType dtype) {
    static const tfc_float_op kernels[] = {
        [TFC_ADD] = TFC_F32_ADD, [TFC_SUB] = TFC_F32_SUB,     [TFC_MUL] = TFC_F32_MUL,
        [TFC_DIV] = TFC_F32_DIV, [TFC_MINIMUM] = TFC_F32_MIN, [TFC_MAXIMUM] = TFC_F32_MAX};
    return dtype == TF_FLOAT ? isa->elementwise->loops[kernels[op]]
                             : tfc_arithmetic_loops[op][tfc_dtype(dtype)->storage];
}

bool tfc_has_zero(const tfc_tensor *tensor) {
    static const tfc_loop searches[TFC_DTYPE_COUNT] = {TFC_BY_INTEGER_WIDTH(find_zero)};
    const tfc_loop search = searches[tfc_dtype(tensor->dtype)->storage];
    bool found = false;
    if (search)
        tfc_combine(search, tensor->count, tensor->data, NULL, &found);
    return found;
}
