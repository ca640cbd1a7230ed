/* Tensors of strings, and tensors over the caller's memory. */
#include "api/tfc/model.h"
#include "base/checked.h"
#include "base/limits.h"
#include "tensor/string.h"

static TF_Code check_shape(const int64_t *dims, int rank, TF_Status *status) {
    tfc_status_clear(status);
    if (rank < 0 || rank > TFC_MAX_RANK || (rank > 0 && !dims) || tfc_shape_count((tfc_shape){rank, dims}) < 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the rank and the dimensions are not those of a tensor");
    return TF_OK;
}

static TF_Code fill_strings(tfc_tensor *tensor, const char *const *strings, const size_t *sizes, TF_Status *status) {
    for (size_t i = 0; i < tensor->count; i++) {
        if (!strings || (!strings[i] && (!sizes || sizes[i] > 0)))
            return tfc_fail(status, TF_INVALID_ARGUMENT, "string %zu is NULL", i);
        const tfc_bytes bytes = sizes ? tfc_api_bytes(strings[i], sizes[i]) : tfc_bytes_of(strings[i]);
        TFC_TRY(tfc_string_assign((TF_TString *)tensor->data + i, bytes, status));
    }
    return TF_OK;
}

TF_Tensor *tfc_string_tensor(const int64_t *dims, int rank, const char *const *strings, const size_t *sizes,
                             TF_Status *status) {
    tfc_tensor *tensor;
    TF_Tensor *result;
    if (check_shape(dims, rank, status) != TF_OK ||
        tfc_tensor_new(TF_STRING, (tfc_shape){rank, dims}, &tensor, status) != TF_OK ||
        tfc_api_tensor(tensor, &result, status) != TF_OK)
        return NULL;
    if (fill_strings(tensor, strings, sizes, status) == TF_OK)
        return result;
    TF_DeleteTensor(result);
    return NULL;
}

const char *tfc_get_string(const TF_Tensor *tensor, int64_t index, size_t *size) {
    tfc_bytes bytes = {0};
    if (TF_TensorType(tensor) == TF_STRING && index >= 0 && index < TF_TensorElementCount(tensor)) {
        bytes = tfc_string_bytes((const TF_TString *)tensor->tensor->data + index);
        bytes = tfc_api_bytes(bytes.data, bytes.size);
    }
    if (size)
        *size = bytes.size;
    return bytes.data;
}

TF_Code tfc_check_buffer(TF_DataType dtype, const void *data, TF_Status *status) {
    const size_t alignment = tfc_dtype_size(dtype) / (tfc_dtype_is(dtype, TFC_COMPLEXES) ? 2 : 1);
    if (!data || ((uintptr_t)data & (alignment - 1)) != 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a buffer is NULL, or is not aligned for %s",
                        tfc_dtype_name(dtype));
    return TF_OK;
}

static TF_Code borrow(TF_DataType dtype, tfc_shape shape, const void *data, size_t size, tfc_tensor **out,
                      TF_Status *status) {
    if (TF_DataTypeSize(dtype) == 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "only numbers can be borrowed, not %s", tfc_dtype_name(dtype));
    size_t needed;
    if (!tfc_checked_mul(tfc_shape_count(shape), tfc_dtype_size(dtype), &needed) || needed != size)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "%s%s does not take %zu bytes", tfc_dtype_name(dtype),
                        TFC_SHAPE_TEXT(shape), size);
    if (size == 0)
        return tfc_tensor_new(dtype, shape, out, status);
    TFC_TRY(tfc_check_buffer(dtype, data, status));
    return tfc_tensor_wrap(dtype, shape, (void *)data, NULL, NULL, out, status);
}

TF_Tensor *tfc_borrow_tensor(TF_DataType dtype, const int64_t *dims, int rank, const void *data, size_t size,
                             TF_Status *status) {
    tfc_tensor *tensor;
    TF_Tensor *result;
    if (check_shape(dims, rank, status) != TF_OK ||
        borrow(dtype, (tfc_shape){rank, dims}, data, size, &tensor, status) != TF_OK ||
        tfc_api_tensor(tensor, &result, status) != TF_OK)
        return NULL;
    return result;
}
