/* TF_Tensor: a client's reference to a tfc_tensor, which changing its shape or type replaces by a view. */
#include "api/handles.h"
#include "base/checked.h"
#include "base/limits.h"
#include "format/proto/tensor_proto.h"

typedef struct client_memory {
    void *data;
    size_t size;
    void (*deallocator)(void *data, size_t size, void *argument);
    void *argument;
} client_memory;

size_t TF_DataTypeSize(TF_DataType dt) {
    return tfc_dtype_is_plain(dt) ? tfc_dtype_size(dt) : 0;
}

TF_Code tfc_api_tensor(tfc_tensor *tensor, TF_Tensor **out, TF_Status *status) {
    *out = tfc_malloc(sizeof **out);
    if (!*out) {
        tfc_tensor_release(tensor);
        return tfc_out_of_memory(status);
    }
    **out = (TF_Tensor){tensor, tfc_tensor_bytes(tensor)};
    return TF_OK;
}

TF_Code tfc_api_tensor_copy(const tfc_tensor *tensor, TF_Tensor **out, TF_Status *status) {
    tfc_tensor *copy = tfc_tensor_retain(tensor);
    if (tfc_tensor_unshare(&copy, status) == TF_OK)
        return tfc_api_tensor(copy, out, status);
    tfc_tensor_release(copy);
    return status->code;
}

/* SIZE_MAX unless the type and shape are valid. */
static size_t bytes_needed(TF_DataType dtype, const int64_t *dims, int rank) {
    if (!tfc_dtype_is_valid(dtype) || rank < 0 || rank > TFC_MAX_RANK || (rank > 0 && !dims))
        return SIZE_MAX;
    int64_t count = tfc_shape_count((tfc_shape){rank, dims});
    size_t bytes;
    return count >= 0 && tfc_checked_mul(count, tfc_dtype_size(dtype), &bytes) ? bytes : SIZE_MAX;
}

/* A tensor at the start of `size` bytes of its own. */
static TF_Code allocate(TF_DataType dtype, tfc_shape shape, size_t size, tfc_tensor **out, TF_Status *status) {
    int64_t room = (int64_t)TFC_MIN(tfc_divide_up(size, tfc_dtype_size(dtype)), INT64_MAX);
    if (room <= tfc_shape_count(shape))
        return tfc_tensor_new(dtype, shape, out, status);
    tfc_tensor *whole;
    TFC_TRY(tfc_tensor_new(dtype, TFC_SHAPE(room), &whole, status));
    TF_Code code = tfc_tensor_view(whole, 0, dtype, shape, out, status);
    tfc_tensor_release(whole);
    return code;
}

TF_Tensor *TF_AllocateTensor(TF_DataType dtype, const int64_t *dims, int num_dims, size_t len) {
    size_t needed = bytes_needed(dtype, dims, num_dims);
    if (needed == SIZE_MAX || (len < needed && tfc_dtype_is_plain(dtype)))
        return NULL;
    TF_Status status = {TF_OK};
    tfc_tensor *tensor;
    TF_Tensor *result = NULL;
    if (allocate(dtype, (tfc_shape){num_dims, dims}, len, &tensor, &status) == TF_OK &&
        tfc_api_tensor(tensor, &result, &status) == TF_OK)
        result->size = TFC_MAX(len, needed);
    tfc_status_clear(&status);
    return result;
}

static void give_back(const client_memory *memory) {
    if (memory->deallocator)
        memory->deallocator(memory->data, memory->size, memory->argument);
}

static void release_client_memory(void *memory) {
    give_back(memory);
    tfc_free(memory);
}

static TF_Tensor *adopt(TF_DataType dtype, tfc_shape shape, const client_memory *memory) {
    TF_Status status = {TF_OK};
    client_memory *owner = tfc_malloc(sizeof *owner);
    TF_Tensor *result = tfc_malloc(sizeof *result);
    if (owner && result &&
        tfc_tensor_wrap(dtype, shape, memory->data, release_client_memory, owner, &result->tensor, &status) == TF_OK) {
        *owner = *memory;
        result->size = memory->size;
        return result;
    }
    tfc_status_clear(&status);
    tfc_free(result);
    tfc_free(owner);
    give_back(memory);
    return NULL;
}

TF_Tensor *TF_NewTensor(TF_DataType dtype, const int64_t *dims, int num_dims, void *data, size_t len,
                        void (*deallocator)(void *data, size_t len, void *arg), void *deallocator_arg) {
    const client_memory memory = {data, len, deallocator, deallocator_arg};
    size_t needed = bytes_needed(dtype, dims, num_dims);
    /* The elements of resource and variant tensors are pointers that only the library can make. */
    bool is_valid = needed != SIZE_MAX && needed <= len && (data || len == 0) && !tfc_dtype_is(dtype, TFC_OBJECTS);
    if (is_valid && (dtype == TF_STRING || (uintptr_t)data % TFC_ALIGNMENT == 0))
        return adopt(dtype, (tfc_shape){num_dims, dims}, &memory);
    TF_Tensor *copy = is_valid ? TF_AllocateTensor(dtype, dims, num_dims, len) : NULL;
    if (copy)
        tfc_copy(copy->tensor->data, data, len);
    give_back(&memory);
    return copy;
}

void TF_DeleteTensor(TF_Tensor *tensor) {
    if (tensor)
        tfc_tensor_release(tensor->tensor);
    tfc_free(tensor);
}

TF_Tensor *TF_TensorMaybeMove(TF_Tensor *tensor) {
    return tensor && tfc_tensor_is_unshared(tensor->tensor) ? tensor : NULL;
}

TF_DataType TF_TensorType(const TF_Tensor *tensor) {
    return tensor ? tensor->tensor->dtype : TFC_NO_DTYPE;
}

int TF_NumDims(const TF_Tensor *tensor) {
    return tensor ? tensor->tensor->shape.rank : TFC_UNKNOWN;
}

int64_t TF_Dim(const TF_Tensor *tensor, int dim_index) {
    return dim_index >= 0 && dim_index < TF_NumDims(tensor) ? tensor->tensor->shape.dims[dim_index] : TFC_UNKNOWN;
}

int64_t TF_TensorElementCount(const TF_Tensor *tensor) {
    return tensor ? (int64_t)tensor->tensor->count : 0;
}

size_t TF_TensorByteSize(const TF_Tensor *tensor) {
    return tensor ? tensor->size : 0;
}

void *TF_TensorData(const TF_Tensor *tensor) {
    return tensor ? tensor->tensor->data : NULL;
}

bool TF_TensorIsAligned(const TF_Tensor *tensor) {
    return tensor && (tensor->tensor->count == 0 || tensor->tensor->dtype == TF_STRING ||
                      (uintptr_t)tensor->tensor->data % TFC_ALIGNMENT == 0);
}

size_t TF_TensorDefaultAlignment(void) {
    return TFC_ALIGNMENT;
}

static void replace(TF_Tensor *target, tfc_tensor *tensor, size_t size) {
    tfc_tensor_release(target->tensor);
    *target = (TF_Tensor){tensor, size};
}

void TF_SetShape(TF_Tensor *tensor, const int64_t *dims, int num_dims) {
    if (!tensor || bytes_needed(tensor->tensor->dtype, dims, num_dims) > tensor->size)
        return;
    TF_Status status = {TF_OK};
    tfc_tensor *view;
    if (tfc_tensor_view(tensor->tensor, 0, tensor->tensor->dtype, (tfc_shape){num_dims, dims}, &view, &status) == TF_OK)
        replace(tensor, view, tensor->size);
    tfc_status_clear(&status);
}

void TF_TensorBitcastFrom(const TF_Tensor *from, TF_DataType type, TF_Tensor *to, const int64_t *new_dims,
                          int num_new_dims, TF_Status *status) {
    if (!tfc_enter(from, "source", status) || !tfc_enter(to, "destination", status))
        return;
    const tfc_tensor *source = from->tensor;
    tfc_tensor *view;
    if (TF_DataTypeSize(source->dtype) == 0 || TF_DataTypeSize(type) == 0)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "a %s tensor cannot be read as %s", tfc_dtype_name(source->dtype),
                       tfc_dtype_name(type));
    else if (bytes_needed(type, new_dims, num_new_dims) != tfc_tensor_bytes(source))
        tfc_status_set(status, TF_INVALID_ARGUMENT, "the new type and shape do not take the tensor's %zu bytes",
                       tfc_tensor_bytes(source));
    else if (tfc_tensor_view(source, 0, type, (tfc_shape){num_new_dims, new_dims}, &view, status) == TF_OK)
        replace(to, view, from->size);
}

void TF_TensorFromProto(const TF_Buffer *from, TF_Tensor *to, TF_Status *status) {
    tfc_tensor *decoded;
    if (tfc_enter(to, "destination", status) && tfc_decode_tensor(tfc_buffer_bytes(from), &decoded, status) == TF_OK)
        replace(to, decoded, tfc_tensor_bytes(decoded));
}
