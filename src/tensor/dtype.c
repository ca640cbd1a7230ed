/* The table of element types. */
#include "tensor/dtype.h"

#include "tensorflow/c/tf_tstring.h"

const tfc_dtype_traits tfc_dtypes[TFC_DTYPE_COUNT] = {
    [0] = {"invalid"},
    [TF_FLOAT] = {"float", 4, TF_FLOAT, TFC_FLOATS},
    [TF_DOUBLE] = {"double", 8, TF_DOUBLE, TFC_FLOATS},
    [TF_HALF] = {"half", 2, TF_HALF, TFC_HALVES},
    [TF_BFLOAT16] = {"bfloat16", 2, TF_BFLOAT16, TFC_HALVES},
    [TF_INT8] = {"int8", 1, TF_INT8, TFC_SIGNED},
    [TF_INT16] = {"int16", 2, TF_INT16, TFC_SIGNED},
    [TF_INT32] = {"int32", 4, TF_INT32, TFC_SIGNED},
    [TF_INT64] = {"int64", 8, TF_INT64, TFC_SIGNED},
    [TF_UINT8] = {"uint8", 1, TF_UINT8, TFC_UNSIGNED},
    [TF_UINT16] = {"uint16", 2, TF_UINT16, TFC_UNSIGNED},
    [TF_UINT32] = {"uint32", 4, TF_UINT32, TFC_UNSIGNED},
    [TF_UINT64] = {"uint64", 8, TF_UINT64, TFC_UNSIGNED},
    [TF_COMPLEX64] = {"complex64", 8, TF_COMPLEX64, TFC_COMPLEXES},
    [TF_COMPLEX128] = {"complex128", 16, TF_COMPLEX128, TFC_COMPLEXES},
    [TF_BOOL] = {"bool", 1, TF_BOOL, TFC_BOOLS},
    [TF_QINT8] = {"qint8", 1, TF_INT8, TFC_QUANTIZED},
    [TF_QUINT8] = {"quint8", 1, TF_UINT8, TFC_QUANTIZED},
    [TF_QINT16] = {"qint16", 2, TF_INT16, TFC_QUANTIZED},
    [TF_QUINT16] = {"quint16", 2, TF_UINT16, TFC_QUANTIZED},
    [TF_QINT32] = {"qint32", 4, TF_INT32, TFC_QUANTIZED},
    [TF_FLOAT8_E5M2] = {"float8_e5m2", 1, TF_FLOAT8_E5M2, TFC_NARROW},
    [TF_FLOAT8_E4M3FN] = {"float8_e4m3fn", 1, TF_FLOAT8_E4M3FN, TFC_NARROW},
    [TF_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", 1, TF_FLOAT8_E4M3FNUZ, TFC_NARROW},
    [TF_FLOAT8_E4M3B11FNUZ] = {"float8_e4m3b11fnuz", 1, TF_FLOAT8_E4M3B11FNUZ, TFC_NARROW},
    [TF_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", 1, TF_FLOAT8_E5M2FNUZ, TFC_NARROW},
    [TF_INT4] = {"int4", 1, TF_INT4, TFC_NARROW},
    [TF_UINT4] = {"uint4", 1, TF_UINT4, TFC_NARROW},
    [TF_STRING] = {"string", sizeof(TF_TString), TF_STRING, TFC_STRINGS},
    [TF_RESOURCE] = {"resource", sizeof(void *), TF_RESOURCE, TFC_OBJECTS},
    [TF_VARIANT] = {"variant", sizeof(void *), TF_VARIANT, TFC_OBJECTS},
};
