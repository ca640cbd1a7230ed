/* Dense arrays in row-major order. The elements of a TF_STRING tensor are TF_TString. */
#ifndef TENSORFLOW_C_TF_TENSOR_H_
#define TENSORFLOW_C_TF_TENSOR_H_

#include <stdbool.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_AllocatorAttributes {
    size_t struct_size;
    TF_Bool on_host;
} TF_AllocatorAttributes;

#define TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE TF_OFFSET_OF_END(TF_AllocatorAttributes, on_host)

typedef struct TF_Tensor TF_Tensor;

/* Takes over data. Strings, and numbers aligned to TF_TensorDefaultAlignment(), stay in place until their last user is
 * gone; other data is copied at once. Either way the deallocator runs exactly once, even when the result is NULL
 * because len is too small for the shape. */
TF_CAPI_EXPORT TF_Tensor *TF_NewTensor(TF_DataType dtype, const int64_t *dims, int num_dims, void *data, size_t len,
                                       void (*deallocator)(void *data, size_t len, void *arg), void *deallocator_arg);
/* An aligned tensor of len bytes for the caller to fill, or NULL if len is too small. Strings start out empty, and are
 * freed with the tensor. */
TF_CAPI_EXPORT TF_Tensor *TF_AllocateTensor(TF_DataType dtype, const int64_t *dims, int num_dims, size_t len);
TF_CAPI_EXPORT void TF_DeleteTensor(TF_Tensor *tensor);

/* Returns tensor if the library allocated its memory and nothing else shares it, and NULL otherwise. */
TF_CAPI_EXPORT TF_Tensor *TF_TensorMaybeMove(TF_Tensor *tensor);

TF_CAPI_EXPORT TF_DataType TF_TensorType(const TF_Tensor *tensor);
TF_CAPI_EXPORT int TF_NumDims(const TF_Tensor *tensor);
TF_CAPI_EXPORT int64_t TF_Dim(const TF_Tensor *tensor, int dim_index);
TF_CAPI_EXPORT int64_t TF_TensorElementCount(const TF_Tensor *tensor);
TF_CAPI_EXPORT size_t TF_TensorByteSize(const TF_Tensor *tensor);
TF_CAPI_EXPORT void *TF_TensorData(const TF_Tensor *tensor);
TF_CAPI_EXPORT bool TF_TensorIsAligned(const TF_Tensor *tensor);
TF_CAPI_EXPORT size_t TF_TensorDefaultAlignment(void);

/* Gives the same memory another shape. A shape that needs more memory than there is changes nothing. */
TF_CAPI_EXPORT void TF_SetShape(TF_Tensor *tensor, const int64_t *dims, int num_dims);
/* Makes `to` share the memory of `from`, read as another type and shape of the same total size. */
TF_CAPI_EXPORT void TF_TensorBitcastFrom(const TF_Tensor *from, TF_DataType type, TF_Tensor *to,
                                         const int64_t *new_dims, int num_new_dims, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
