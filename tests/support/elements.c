/* Element types by their short names, and the elements of any tensor as numbers or bytes. */
#include "support/elements.h"

#include <math.h>
#include <string.h>

#include "support/must.h"

static const element_type types[] = {
    {"f16", TF_HALF, CLASS_FLOAT, 2, 4e-3},
    {"bf16", TF_BFLOAT16, CLASS_FLOAT, 2, 3e-2},
    {"f32", TF_FLOAT, CLASS_FLOAT, 4, 1e-5},
    {"f64", TF_DOUBLE, CLASS_FLOAT, 8, 1e-10},
    {"c64", TF_COMPLEX64, CLASS_COMPLEX, 8, 1e-5},
    {"c128", TF_COMPLEX128, CLASS_COMPLEX, 16, 1e-10},
    {"i8", TF_INT8, CLASS_SIGNED, 1},
    {"i16", TF_INT16, CLASS_SIGNED, 2},
    {"i32", TF_INT32, CLASS_SIGNED, 4},
    {"i64", TF_INT64, CLASS_SIGNED, 8},
    {"u8", TF_UINT8, CLASS_UNSIGNED, 1},
    {"u16", TF_UINT16, CLASS_UNSIGNED, 2},
    {"u32", TF_UINT32, CLASS_UNSIGNED, 4},
    {"u64", TF_UINT64, CLASS_UNSIGNED, 8},
    {"qi8", TF_QINT8, CLASS_SIGNED, 1},
    {"qi16", TF_QINT16, CLASS_SIGNED, 2},
    {"qi32", TF_QINT32, CLASS_SIGNED, 4},
    {"qu8", TF_QUINT8, CLASS_UNSIGNED, 1},
    {"qu16", TF_QUINT16, CLASS_UNSIGNED, 2},
    {"bool", TF_BOOL, CLASS_BOOL, 1},
    {"str", TF_STRING, CLASS_STRING, sizeof(TF_TString)},
    {"resource", TF_RESOURCE, CLASS_HANDLE},
    {"variant", TF_VARIANT, CLASS_HANDLE},
};

const element_type *type_named(const char *name) {
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

const element_type *find_type(TF_DataType dtype) {
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (types[i].dtype == dtype)
            return &types[i];
    return NULL;
}

const element_type *type_of(TF_DataType dtype) {
    const element_type *type = find_type(dtype);
    if (!type)
        die("the tests have no name for data type %d", (int)dtype);
    return type;
}

/* The 16-bit floats are converted by arithmetic, so that the tests share no bit tricks with the library. */
typedef struct {
    int fraction_bits, bias;
} short_float;

static short_float short_float_of(const element_type *type) {
    return type->dtype == TF_HALF ? (short_float){10, 15} : (short_float){7, 127};
}

static uint16_t encode_short_float(short_float format, long double x) {
    const int unit = 1 << format.fraction_bits, infinity = (2 * format.bias + 1) * unit;
    const int sign = signbit(x) ? 0x8000 : 0;
    if (!isfinite(x))
        return (uint16_t)(sign | infinity | (isnan(x) ? unit / 2 : 0));
    const int exponent = x == 0 || ilogbl(x) < 1 - format.bias ? 1 - format.bias : ilogbl(x);
    const long significand = lrintl(ldexpl(fabsl(x), format.fraction_bits - exponent));
    const long bits = (long)(exponent + format.bias - 1) * unit + significand;
    return (uint16_t)(sign | (bits < infinity ? bits : infinity));
}

static long double decode_short_float(short_float format, uint16_t bits) {
    const int unit = 1 << format.fraction_bits, fraction = bits % unit, field = (bits & 0x7fff) / unit;
    long double x = ldexpl(field ? unit + fraction : 2 * fraction, field - format.bias - format.fraction_bits);
    if (field == 2 * format.bias + 1)
        x = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -x : x;
}

static uint64_t integer_bits(const element_type *type, long double x) {
    const uint64_t sign_bit = UINT64_C(1) << (8 * type->size - 1);
    if (x >= (type->class == CLASS_SIGNED ? 0x1p63L : 0x1p64L)) /* A long double of 53 bits rounds the largest up. */
        return type->class == CLASS_SIGNED ? sign_bit - 1 : UINT64_MAX;
    if (x < -0x1p63L)
        return type->class == CLASS_SIGNED ? sign_bit : 0;
    if (isnan(x))
        return 0;
    return x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x;
}

void element_store(const element_type *type, void *to, element x) {
    if (type->class == CLASS_BOOL) {
        *(uint8_t *)to = x.re != 0;
    } else if (type->rtol == 0) {
        const uint64_t bits = integer_bits(type, x.re);
        memcpy(to, &bits, type->size); /* Little-endian, as tensors are. */
    } else if (type->size == 2) {
        *(uint16_t *)to = encode_short_float(short_float_of(type), x.re);
    } else if (type->dtype == TF_FLOAT || type->dtype == TF_COMPLEX64) {
        memcpy(to, (float[]){(float)x.re, (float)x.im}, type->size);
    } else {
        memcpy(to, (double[]){(double)x.re, (double)x.im}, type->size);
    }
}

element element_load(const element_type *type, const void *from) {
    union {
        uint64_t bits;
        uint16_t half;
        float floats[2];
        double doubles[2];
    } raw = {.doubles = {0, 0}};
    memcpy(&raw, from, type->size);
    if (type->rtol == 0) {
        const uint64_t sign_bit = UINT64_C(1) << (8 * type->size - 1);
        if (type->class == CLASS_SIGNED)
            return (element){(long double)(int64_t)((raw.bits ^ sign_bit) - sign_bit)};
        return (element){(long double)raw.bits};
    }
    if (type->size == 2)
        return (element){decode_short_float(short_float_of(type), raw.half)};
    if (type->dtype == TF_FLOAT || type->dtype == TF_COMPLEX64)
        return (element){raw.floats[0], raw.floats[1]};
    return (element){raw.doubles[0], raw.doubles[1]};
}

element element_at(const TF_Tensor *tensor, size_t index) {
    const element_type *type = type_of(TF_TensorType(tensor));
    return element_load(type, (const char *)TF_TensorData(tensor) + index * type->size);
}

const char *string_at(const TF_Tensor *tensor, size_t index, size_t *size) {
    const TF_TString *string = (const TF_TString *)TF_TensorData(tensor) + index;
    *size = TF_StringGetSize(string);
    return TF_StringGetDataPointer(string);
}

uint64_t hash_mix(uint64_t state, uint64_t word) { /* SplitMix64's output function. */
    uint64_t z = state + (word + 1) * UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

uint64_t hash_bytes(uint64_t state, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        state = hash_mix(state, (unsigned char)bytes[i]);
    return hash_mix(state, size);
}
