/* VHLO's types and attributes, and the few of MLIR's own that name them. */
#include <limits.h>

#include "base/checked.h"
#include "format/stablehlo/bytecode.h"

enum { TYPE_COMPLEX = 1, TYPE_TENSOR = 20, TYPE_TENSOR_WITH_ENCODING = 21, TYPE_TOKEN = 22 };

enum {
    VHLO_ARRAY = 1,
    VHLO_BOOLEAN = 2,
    VHLO_COMPARISON_DIRECTION = 3,
    VHLO_COMPARISON_TYPE = 4,
    VHLO_DICTIONARY = 6,
    VHLO_FFT_TYPE = 7,
    VHLO_INTEGER = 9,
    VHLO_RNG_ALGORITHM = 12,
    VHLO_RNG_DISTRIBUTION = 13,
    VHLO_STRING = 14,
    VHLO_TENSOR = 15,
    VHLO_TRANSPOSE = 16,
};

enum { BUILTIN_DICTIONARY = 1, BUILTIN_STRING = 2 };

/* By type code. */
static const struct {
    unsigned char dtype;
    char name[sizeof "f8E4M3B11FNUZ"];
} element_types[] = {
    [0] = {TF_BOOL},         [2] = {TF_BFLOAT16},      [3] = {TF_HALF},          [4] = {TF_FLOAT},
    [5] = {TF_DOUBLE},       [6] = {TF_FLOAT8_E4M3FN}, [7] = {TF_FLOAT8_E5M2},   [9] = {TF_INT64},
    [10] = {TF_INT4},        [11] = {TF_INT8},         [12] = {TF_INT16},        [13] = {TF_INT32},
    [14] = {TF_INT64},       [15] = {TF_UINT4},        [16] = {TF_UINT8},        [17] = {TF_UINT16},
    [18] = {TF_UINT32},      [19] = {TF_UINT64},       [23] = {0, "tuple"},      [24] = {0, "quantized"},
    [25] = {0, "unranked"},  [27] = {0, "f8E4M3FNUZ"}, [28] = {0, "f8E5M2FNUZ"}, [29] = {0, "f8E4M3B11FNUZ"},
    [30] = {0, "quantized"}, [31] = {0, "i2"},         [32] = {0, "ui2"},        [34] = {0, "tf32"},
    [35] = {0, "f8E4M3"},    [36] = {0, "f8E3M4"},     [37] = {0, "f4E2M1FN"},   [38] = {0, "f6E2M3FN"},
    [39] = {0, "f6E3M2FN"},  [40] = {0, "f8E8M0FNU"},  [41] = {0, "buffer"},     [42] = {0, "future"},
};

typedef enum dialect { OTHER, VHLO, BUILTIN } dialect;

typedef struct entry {
    dialect dialect; /* OTHER too for an entry that is written as text. */
    tfc_bytes bytes;
} entry;

static void read_entries(tfc_mlir_reader *r, tfc_bytes sizes, tfc_bytes data, entry *entries, size_t count) {
    for (size_t done = 0; done < count && tfc_mlir_is_ok(r);) {
        const tfc_bytes name = tfc_mlir_dialect(r, &sizes);
        const dialect group = tfc_bytes_equal(name, tfc_bytes_of("vhlo"))      ? VHLO
                              : tfc_bytes_equal(name, tfc_bytes_of("builtin")) ? BUILTIN
                                                                               : OTHER;
        for (int left = tfc_mlir_count(r, &sizes); left > 0 && done < count; left--) {
            const uint64_t size_and_is_binary = tfc_mlir_varint(r, &sizes);
            entries[done++] =
                (entry){size_and_is_binary & 1 ? group : OTHER, tfc_mlir_take(r, &data, size_and_is_binary >> 1)};
        }
    }
}

static void read_tensor_type(tfc_mlir_reader *r, tfc_bytes in, tfc_hlo_type *type) {
    const int rank = tfc_mlir_count(r, &in);
    if (rank > TFC_HLO_MAX_RANK)
        tfc_status_set(r->status, TF_UNIMPLEMENTED, "a tensor's rank is above the limit of %d", TFC_HLO_MAX_RANK);
    int64_t *dims = tfc_mlir_alloc(r, (size_t)rank, sizeof *dims);
    if (!dims)
        return;
    for (int i = 0; i < rank; i++) {
        const int64_t dim = tfc_mlir_signed(r, &in);
        dims[i] = dim < 0 ? TFC_UNKNOWN : dim;
    }
    const tfc_hlo_type *element = tfc_mlir_type(r, &in);
    *type = (tfc_hlo_type){element->dtype, {rank, dims}, .name = element->name};
}

/* A type may refer to a later one, so they are read in rounds, each of which needs only those before it. */
typedef enum type_round { PLAIN_TYPES, COMPLEX_TYPES, TENSOR_TYPES, ROUND_COUNT } type_round;

static void read_type(tfc_mlir_reader *r, entry e, type_round round, tfc_hlo_type *type) {
    if (e.dialect != VHLO) {
        type->is_foreign = true;
        return;
    }
    const uint64_t code = tfc_mlir_varint(r, &e.bytes);
    if (round == PLAIN_TYPES && code == TYPE_TOKEN) {
        *type = (tfc_hlo_type){TF_BOOL, .is_token = true};
    } else if (round == PLAIN_TYPES && code < TFC_COUNT_OF(element_types)) {
        type->dtype = (TF_DataType)element_types[code].dtype;
        type->name = *element_types[code].name ? element_types[code].name : NULL;
    } else if (round == COMPLEX_TYPES && code == TYPE_COMPLEX) {
        const TF_DataType part = tfc_mlir_type(r, &e.bytes)->dtype;
        type->dtype = part == TF_FLOAT ? TF_COMPLEX64 : part == TF_DOUBLE ? TF_COMPLEX128 : TFC_NO_DTYPE;
    } else if (round == TENSOR_TYPES && (code == TYPE_TENSOR || code == TYPE_TENSOR_WITH_ENCODING)) {
        if (code == TYPE_TENSOR_WITH_ENCODING)
            tfc_mlir_attr(r, &e.bytes); /* The bounds of the dynamic dimensions. */
        read_tensor_type(r, e.bytes, type);
    }
}

static void read_items(tfc_mlir_reader *r, tfc_bytes in, tfc_hlo_attr_kind kind, tfc_hlo_attr *attr) {
    const int count = tfc_mlir_count(r, &in) * (kind == TFC_HLO_DICTIONARY ? 2 : 1);
    const tfc_hlo_attr **items = tfc_mlir_alloc(r, (size_t)count, sizeof(void *));
    if (!items)
        return;
    for (int i = 0; i < count; i++)
        items[i] = tfc_mlir_attr(r, &in);
    *attr = (tfc_hlo_attr){kind, count, items};
}

static void read_integer(tfc_mlir_reader *r, tfc_bytes in, tfc_hlo_attr *attr) {
    const tfc_hlo_type *type = tfc_mlir_type(r, &in);
    if (type->dtype == TFC_NO_DTYPE)
        return;
    const int64_t bits = tfc_dtype_size(type->dtype) == 1 ? tfc_mlir_byte(r, &in) : tfc_mlir_signed(r, &in);
    *attr = (tfc_hlo_attr){TFC_HLO_INTEGER, .integer = type->dtype == TF_INT32 ? (int32_t)bits : bits};
}

static void read_vhlo_attribute(tfc_mlir_reader *r, tfc_bytes in, tfc_hlo_attr *attr) {
    const uint64_t code = tfc_mlir_varint(r, &in);
    switch (code) {
    case VHLO_ARRAY:
    case VHLO_DICTIONARY:
        read_items(r, in, code == VHLO_ARRAY ? TFC_HLO_ARRAY : TFC_HLO_DICTIONARY, attr);
        break;
    case VHLO_INTEGER:
        read_integer(r, in, attr);
        break;
    case VHLO_BOOLEAN:
    case VHLO_COMPARISON_DIRECTION:
    case VHLO_COMPARISON_TYPE:
    case VHLO_FFT_TYPE:
    case VHLO_RNG_ALGORITHM:
    case VHLO_RNG_DISTRIBUTION:
    case VHLO_TRANSPOSE:
        *attr = (tfc_hlo_attr){TFC_HLO_INTEGER, .integer = (int64_t)tfc_mlir_varint(r, &in)};
        break;
    case VHLO_STRING:
        *attr = (tfc_hlo_attr){TFC_HLO_STRING, .bytes = tfc_mlir_string(r, &in)};
        break;
    case VHLO_TENSOR:
        *attr = (tfc_hlo_attr){TFC_HLO_TENSOR, .type = tfc_mlir_type(r, &in)};
        const uint64_t size = tfc_mlir_varint(r, &in);
        attr->bytes = tfc_mlir_take(r, &in, size);
        break;
    default:
        break;
    }
}

static void read_builtin_attribute(tfc_mlir_reader *r, tfc_bytes in, tfc_hlo_attr *attr) {
    const uint64_t code = tfc_mlir_varint(r, &in);
    if (code == BUILTIN_DICTIONARY)
        read_items(r, in, TFC_HLO_DICTIONARY, attr);
    else if (code == BUILTIN_STRING)
        *attr = (tfc_hlo_attr){TFC_HLO_STRING, .bytes = tfc_mlir_string(r, &in)};
}

void tfc_mlir_read_attributes(tfc_mlir_reader *r, tfc_bytes sizes, tfc_bytes data) {
    r->attr_count = (size_t)tfc_mlir_count(r, &sizes);
    r->type_count = (size_t)tfc_mlir_count(r, &sizes);
    r->attrs = tfc_mlir_alloc(r, r->attr_count, sizeof *r->attrs);
    r->types = tfc_mlir_alloc(r, r->type_count, sizeof *r->types);
    entry *entries = tfc_mlir_alloc(r, r->attr_count + r->type_count, sizeof *entries);
    if (!r->attrs || !r->types || !entries)
        return;
    read_entries(r, sizes, data, entries, r->attr_count + r->type_count);
    for (type_round round = 0; round < ROUND_COUNT; round++)
        for (size_t i = 0; i < r->type_count; i++)
            read_type(r, entries[r->attr_count + i], round, &r->types[i]);
    for (size_t i = 0; i < r->attr_count; i++) {
        if (entries[i].dialect == VHLO)
            read_vhlo_attribute(r, entries[i].bytes, &r->attrs[i]);
        else if (entries[i].dialect == BUILTIN)
            read_builtin_attribute(r, entries[i].bytes, &r->attrs[i]);
    }
}

const tfc_hlo_attr *tfc_hlo_entry(const tfc_hlo_attr *dictionary, const char *name) {
    for (int i = 0; dictionary && dictionary->kind == TFC_HLO_DICTIONARY && i < dictionary->count; i += 2)
        if (tfc_bytes_equal(dictionary->items[i]->bytes, tfc_bytes_of(name)))
            return dictionary->items[i + 1];
    return NULL;
}

/* Booleans are usually bits, and then a lone byte of zeros or ones stands for any number of them. */
static TF_Code unpack_booleans(tfc_shape shape, tfc_bytes bytes, tfc_tensor **out, TF_Status *status) {
    const uint64_t count = (uint64_t)tfc_shape_count(shape);
    const bool is_packed = bytes.size != count && bytes.size == (count + CHAR_BIT - 1) / CHAR_BIT;
    const bool is_splat = bytes.size == 1 && (!is_packed || (uint8_t)bytes.data[0] == UINT8_MAX);
    if (!is_splat && !is_packed && bytes.size != count)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a constant's size does not match its shape");
    TFC_TRY(tfc_tensor_new(TF_BOOL, is_splat && count > 0 ? TFC_SCALAR : shape, out, status));
    const uint8_t *given = (const uint8_t *)bytes.data;
    for (size_t i = 0; i < (*out)->count; i++)
        ((bool *)(*out)->data)[i] = is_packed ? given[i / CHAR_BIT] >> i % CHAR_BIT & 1 : given[i] != 0;
    return TF_OK;
}

TF_Code tfc_hlo_tensor(const tfc_hlo_attr *attr, tfc_tensor **out, TF_Status *status) {
    const TF_DataType dtype = attr->type->dtype;
    const int64_t count = tfc_shape_count(attr->type->shape);
    if (dtype == TFC_NO_DTYPE || count < 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a constant has no static tensor type");
    if (dtype == TF_BOOL)
        return unpack_booleans(attr->type->shape, attr->bytes, out, status);
    const bool is_splat = count > 0 && attr->bytes.size == tfc_dtype_size(dtype);
    size_t size;
    if (!is_splat && count > 0 && (!tfc_checked_mul(count, tfc_dtype_size(dtype), &size) || size != attr->bytes.size))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a constant's size does not match its shape");
    return tfc_tensor_from(dtype, is_splat ? TFC_SCALAR : attr->type->shape, attr->bytes.data, out, status);
}
