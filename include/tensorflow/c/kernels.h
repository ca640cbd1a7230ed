/* Kernels for the ops that ops.h defines: functions that compute on the CPU, and are done when they return. */
#ifndef TENSORFLOW_C_KERNELS_H_
#define TENSORFLOW_C_KERNELS_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_KernelBuilder TF_KernelBuilder;
typedef struct TF_OpKernelConstruction TF_OpKernelConstruction;
typedef struct TF_OpKernelContext TF_OpKernelContext;

/* ---- Registering ---- */

/* create_func makes the state of one node, which the other two are given; it and delete_func may be NULL. Several
 * threads may compute with one state at once. A kernel for a device other than "CPU" or "DEFAULT" is never chosen. */
TF_CAPI_EXPORT TF_KernelBuilder *TF_NewKernelBuilder(const char *op_name, const char *device_name,
                                                     void *(*create_func)(TF_OpKernelConstruction *),
                                                     void (*compute_func)(void *, TF_OpKernelContext *),
                                                     void (*delete_func)(void *));
/* The kernel serves only nodes whose attribute is that type, or a list of nothing else. */
TF_CAPI_EXPORT void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder *kernel_builder, const char *attr_name,
                                                    TF_DataType type, TF_Status *status);
/* The kernel serves only nodes that have this label as their attribute _kernel. */
TF_CAPI_EXPORT void TF_KernelBuilder_Label(TF_KernelBuilder *kernel_builder, const char *label);
/* Of the kernels that serve a node, the highest is chosen. The default is 0. */
TF_CAPI_EXPORT void TF_KernelBuilder_Priority(TF_KernelBuilder *kernel_builder, int32_t priority_number);
/* Accepted; every tensor is in the host's memory. */
TF_CAPI_EXPORT void TF_KernelBuilder_HostMemory(TF_KernelBuilder *kernel_builder, const char *arg_name);
/* Adds the kernel for the rest of the process's life, and takes the builder whatever the outcome. */
TF_CAPI_EXPORT void TF_RegisterKernelBuilder(const char *kernel_name, TF_KernelBuilder *builder, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteKernelBuilder(TF_KernelBuilder *builder);

/* ---- For create_func ---- */

/* Fails the run with a copy of the status, unless that is TF_OK. delete_func is still called. */
TF_CAPI_EXPORT void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction *ctx, TF_Status *status);
/* The node's name, good until the function returns. */
TF_CAPI_EXPORT TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction *ctx);
/* The caller deletes it. It names no inputs. */
TF_CAPI_EXPORT TF_Buffer *TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction *ctx, TF_Status *status);

TF_CAPI_EXPORT bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                    TF_Status *status);
/* The two sizes are those of TF_AttrMetadata. */
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                        int32_t *list_size, int32_t *total_size, TF_Status *status);

/* These work as the TF_OperationGetAttr functions do. An int that does not fit 32 bits is an error. */
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                        TF_DataType *val, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                         int32_t *val, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                         int64_t *val, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                         float *val, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                        TF_Bool *val, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                          char *val, size_t max_length, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                          TF_Tensor **val, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                            TF_DataType *vals, int max_vals, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                             int32_t *vals, int max_vals, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                             int64_t *vals, int max_vals, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                             float *vals, int max_vals, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                            TF_Bool *vals, int max_vals, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                              char **values, size_t *lengths, int max_values,
                                                              void *storage, size_t storage_size, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction *ctx, const char *attr_name,
                                                              TF_Tensor **vals, int max_values, TF_Status *status);

/* ---- For compute_func. The caller deletes each tensor that it is given, and may keep one for as long as it likes.
 * ---- */

/* Fails the run with a copy of the status, unless that is TF_OK. */
TF_CAPI_EXPORT void TF_OpKernelContext_Failure(TF_OpKernelContext *ctx, TF_Status *status);
/* The node's name, good until the function returns. */
TF_CAPI_EXPORT TF_StringView TF_GetOpKernelName(TF_OpKernelContext *ctx);
TF_CAPI_EXPORT TF_StringView TF_GetDeviceName(TF_OpKernelContext *ctx);

/* These count tensors: a list is several. */
TF_CAPI_EXPORT int TF_NumInputs(TF_OpKernelContext *ctx);
TF_CAPI_EXPORT int TF_NumOutputs(TF_OpKernelContext *ctx);
TF_CAPI_EXPORT TF_DataType TF_InputDatatype(TF_OpKernelContext *ctx, int index);
TF_CAPI_EXPORT TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext *ctx, int i);
/* True, unless there is no such tensor. */
TF_CAPI_EXPORT bool TF_IsHostMemoryInput(TF_OpKernelContext *ctx, int i, TF_Status *status);
TF_CAPI_EXPORT bool TF_IsHostMemoryOutput(TF_OpKernelContext *ctx, int i, TF_Status *status);

typedef struct TF_InputRange_Args {
    size_t struct_size;
    void *priv; /* Unused. */
    int start, stop;
    TF_Status *status;
} TF_InputRange_Args;

#define TF_InputRange_Args_STRUCT_SIZE TF_OFFSET_OF_END(TF_InputRange_Args, status)

/* The input of that name is the tensors [args->start, args->stop). */
TF_CAPI_EXPORT void TF_InputRange(TF_OpKernelContext *ctx, const char *name, TF_InputRange_Args *args);
/* The kernel must not change its elements. */
TF_CAPI_EXPORT void TF_GetInput(TF_OpKernelContext *ctx, int i, TF_Tensor **tensor, TF_Status *status);

/* The kernel must give each output a tensor, by one of the next three. This makes one for it to fill, of the type that
 * the signature says. dtype and len are ignored. */
TF_CAPI_EXPORT TF_Tensor *TF_AllocateOutput(TF_OpKernelContext *context, int index, TF_DataType dtype,
                                            const int64_t *dims, int num_dims, size_t len, TF_Status *status);
/* The same. No input is ever reused, so *forwarded_input is -1. */
TF_CAPI_EXPORT TF_Tensor *TF_ForwardInputOrAllocateOutput(TF_OpKernelContext *context,
                                                          const int *candidate_input_indices,
                                                          int num_candidate_input_indices, int output_index,
                                                          const int64_t *output_dims, int output_num_dims,
                                                          int *forwarded_input, TF_Status *status);
/* Shares the tensor's elements. */
TF_CAPI_EXPORT void TF_SetOutput(TF_OpKernelContext *ctx, int i, const TF_Tensor *tensor, TF_Status *status);
/* The tensor that the output has been given. */
TF_CAPI_EXPORT TF_Tensor *TF_GetMutableOutput(TF_OpKernelContext *ctx, int i, TF_Status *status);
/* alloc_attrs is ignored. */
TF_CAPI_EXPORT TF_Tensor *TF_AllocateTemp(TF_OpKernelContext *context, TF_DataType dtype, const int64_t *dims,
                                          int num_dims, TF_AllocatorAttributes *alloc_attrs, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
