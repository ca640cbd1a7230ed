/* Each type's conversions to and from the hub types. A complex number gives its real part. */
#include "tensor/convert_loops.h"

#include "kernels/dispatch/vectorized.h"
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

TFC_VECTORIZED(bfloat16_to_float, (size_t n, const void *restrict from, void *restrict to), (n, from, to)) {
    for (size_t i = 0; i < n; i++)
        ((float *)to)[i] = tfc_bfloat16_to_float(((const uint16_t *)from)[i]);
}

TFC_VECTORIZED(bfloat16_from_float, (size_t n, const void *restrict from, void *restrict to), (n, from, to)) {
    for (size_t i = 0; i < n; i++)
        ((uint16_t *)to)[i] = tfc_float_to_bfloat16(((const float *)from)[i]);
}

/* Both have a sign bit and subnormals. Codes above the largest finite one are NaN, but for one infinity in E5M2. */
typedef struct float8 {
    int fraction_bits, bias;
    unsigned largest, nan;
    bool has_infinity;
} float8;

static const float8 e5m2 = {2, 15, 0x7b, 0x7e, true}, e4m3fn = {3, 7, 0x7e, 0x7f, false};

static void float8_to_float(const float8 *format, size_t n, const uint8_t *from, float *to) {
    for (size_t i = 0; i < n; i++) {
        unsigned code = from[i] & 0x7fU, binade = code >> format->fraction_bits, above_first = binade - (binade > 0);
        float magnitude = ldexpf((float)(code - (above_first << format->fraction_bits)),
                                 (int)above_first + 1 - format->bias - format->fraction_bits);
        if (code > format->largest)
            magnitude = format->has_infinity && code == format->largest + 1 ? INFINITY : NAN;
        to[i] = from[i] & 0x80 ? -magnitude : magnitude;
    }
}

static void float8_from_float(const float8 *format, size_t n, const float *from, uint8_t *to) {
    for (size_t i = 0; i < n; i++) {
        float magnitude = fminf(fabsf(from[i]), 0x1p20F);
        int exponent = ilogbf(fmaxf(magnitude, ldexpf(1, 1 - format->bias)));
        unsigned code = (unsigned)rintf(ldexpf(magnitude, format->fraction_bits - exponent)) +
                        ((unsigned)(exponent + format->bias - 1) << format->fraction_bits);
        code = isnan(from[i]) ? format->nan : code > format->largest ? format->largest + 1 : code;
        to[i] = (uint8_t)(code | (signbit(from[i]) ? 0x80 : 0));
    }
}

static void e5m2_to_float(size_t n, const void *restrict from, void *restrict to) {
    float8_to_float(&e5m2, n, from, to);
}

static void e5m2_from_float(size_t n, const void *restrict from, void *restrict to) {
    float8_from_float(&e5m2, n, from, to);
}

static void e4m3fn_to_float(size_t n, const void *restrict from, void *restrict to) {
    float8_to_float(&e4m3fn, n, from, to);
}

static void e4m3fn_from_float(size_t n, const void *restrict from, void *restrict to) {
    float8_from_float(&e4m3fn, n, from, to);
}

/* A 4-bit integer is the low half of its byte. */
static void int4_to_int64(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((int64_t *)to)[i] = ((((const uint8_t *)from)[i] & 0xf) ^ 8) - 8;
}

static void uint4_to_int64(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((int64_t *)to)[i] = ((const uint8_t *)from)[i] & 0xf;
}

static void nibble_from_int64(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((uint8_t *)to)[i] = ((const int64_t *)from)[i] & 0xf;
}

/* Words go to and from bytes too often to take the way through int64. */
TFC_VECTORIZED(word_to_byte, (size_t n, const void *restrict from, void *restrict to), (n, from, to)) {
    TFC_EACH (i, n)
        ((uint8_t *)to)[i] = (uint8_t)((const int32_t *)from)[i];
}

TFC_VECTORIZED(word_to_bool, (size_t n, const void *restrict from, void *restrict to), (n, from, to)) {
    TFC_EACH (i, n)
        ((uint8_t *)to)[i] = ((const int32_t *)from)[i] != 0;
}

TFC_VECTORIZED(byte_to_word, (size_t n, const void *restrict from, void *restrict to), (n, from, to)) {
    TFC_EACH (i, n)
        ((int32_t *)to)[i] = ((const uint8_t *)from)[i];
}

tfc_convert_loop tfc_direct_loop(TF_DataType from, TF_DataType to) {
    if (from == TF_INT32)
        return to == TF_BOOL ? word_to_bool : to == TF_UINT8 || to == TF_INT8 ? word_to_byte : NULL;
    return to == TF_INT32 && (from == TF_UINT8 || from == TF_BOOL) ? byte_to_word : NULL;
}

typedef struct hub_loops {
    tfc_convert_loop to[TFC_DTYPE_COUNT], from[TFC_DTYPE_COUNT];
} hub_loops;

static const hub_loops float_loops = {
    {TFC_BY_NUMBERS(to_float), TFC_BY_BOOLS(to_float), [TF_HALF] = half_to_float, [TF_BFLOAT16] = bfloat16_to_float,
     [TF_FLOAT8_E5M2] = e5m2_to_float, [TF_FLOAT8_E4M3FN] = e4m3fn_to_float},
    {TFC_BY_NUMBERS(from_float), TFC_BY_BOOLS(from_float), [TF_HALF] = half_from_float,
     [TF_BFLOAT16] = bfloat16_from_float, [TF_FLOAT8_E5M2] = e5m2_from_float, [TF_FLOAT8_E4M3FN] = e4m3fn_from_float},
};
static const hub_loops double_loops = {
    {TFC_BY_NUMBERS(to_double), TFC_BY_BOOLS(to_double)},
    {TFC_BY_NUMBERS(from_double), TFC_BY_BOOLS(from_double)},
};
static const hub_loops int64_loops = {
    {TFC_BY_INTEGERS(to_int64), TFC_BY_BOOLS(to_int64), [TF_INT4] = int4_to_int64, [TF_UINT4] = uint4_to_int64},
    {TFC_BY_INTEGERS(from_int64),
     TFC_BY_BOOLS(from_int64), [TF_INT4] = nibble_from_int64, [TF_UINT4] = nibble_from_int64},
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
