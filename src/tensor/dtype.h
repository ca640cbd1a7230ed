/* What each element type is, as data. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "tensorflow/c/tf_datatype.h"

/* One past the last type; tables indexed by type have this many entries. */
enum { TFC_DTYPE_COUNT = TF_FLOAT4_E2M1FN + 1 };
#define TFC_NO_DTYPE ((TF_DataType)0)

/* Kinds of type, as bits. They are macros because each_type.h tests them in #if. */
#define TFC_FLOATS 0x001 /* float and double */
#define TFC_SIGNED 0x002
#define TFC_UNSIGNED 0x004
#define TFC_COMPLEXES 0x008
#define TFC_BOOLS 0x010
#define TFC_HALVES 0x020 /* half and bfloat16 */
#define TFC_QUANTIZED 0x040
#define TFC_NARROW 0x080 /* floats of 8 or 4 bits and integers of 4 or 2, a byte each */
#define TFC_STRINGS 0x100
#define TFC_OBJECTS 0x200 /* resources and variants: each element is a tfc_object pointer, or NULL */
#define TFC_INTEGERS (TFC_SIGNED | TFC_UNSIGNED)
#define TFC_REALS (TFC_FLOATS | TFC_INTEGERS)
#define TFC_NUMBERS (TFC_REALS | TFC_COMPLEXES)

typedef struct tfc_dtype_traits {
    char name[19];         /* As op signatures spell it: "float", "int32". */
    unsigned char size;    /* Of one element in memory. */
    unsigned char storage; /* The type with the same bits: int8 for qint8, otherwise itself. */
    unsigned short kind;
} tfc_dtype_traits;

/* Entry 0 stands for every value that is no type. */
extern const tfc_dtype_traits tfc_dtypes[TFC_DTYPE_COUNT];

static inline const tfc_dtype_traits *tfc_dtype(TF_DataType dtype) {
    return &tfc_dtypes[(unsigned)dtype < TFC_DTYPE_COUNT ? dtype : 0];
}

static inline const char *tfc_dtype_name(TF_DataType dtype) {
    return tfc_dtype(dtype)->name;
}

static inline size_t tfc_dtype_size(TF_DataType dtype) {
    return tfc_dtype(dtype)->size;
}

static inline bool tfc_dtype_is(TF_DataType dtype, unsigned kinds) {
    return (tfc_dtype(dtype)->kind & kinds) != 0;
}

static inline bool tfc_dtype_is_valid(TF_DataType dtype) {
    return tfc_dtype(dtype)->kind != 0;
}

/* Whether elements own nothing, so that memcpy copies them. */
static inline bool tfc_dtype_is_plain(TF_DataType dtype) {
    return !tfc_dtype_is(dtype, TFC_STRINGS | TFC_OBJECTS);
}

/* Initialisers for a table, indexed by type, of the functions that each_type.h made from TYPED(name). */
#define TFC_BY_FLOATS(name) [TF_FLOAT] = name##_f32, [TF_DOUBLE] = name##_f64
#define TFC_BY_SIGNED(name)                                                                                            \
    [TF_INT8] = name##_i8, [TF_INT16] = name##_i16, [TF_INT32] = name##_i32, [TF_INT64] = name##_i64
#define TFC_BY_UNSIGNED(name)                                                                                          \
    [TF_UINT8] = name##_u8, [TF_UINT16] = name##_u16, [TF_UINT32] = name##_u32, [TF_UINT64] = name##_u64
#define TFC_BY_COMPLEXES(name) [TF_COMPLEX64] = name##_c64, [TF_COMPLEX128] = name##_c128
#define TFC_BY_BOOLS(name) [TF_BOOL] = name##_bool
#define TFC_BY_INTEGERS(name) TFC_BY_SIGNED(name), TFC_BY_UNSIGNED(name)
/* For loops whose bits do not depend on sign: the unsigned one serves both. */
#define TFC_BY_INTEGER_WIDTH(name)                                                                                     \
    TFC_BY_UNSIGNED(name), [TF_INT8] = name##_u8, [TF_INT16] = name##_u16, [TF_INT32] = name##_u32,                    \
                           [TF_INT64] = name##_u64
#define TFC_BY_REALS(name) TFC_BY_FLOATS(name), TFC_BY_INTEGERS(name)
#define TFC_BY_NUMBERS(name) TFC_BY_REALS(name), TFC_BY_COMPLEXES(name)
