/* Those of TensorFlow's experimental functions that clients use. */
#ifndef TENSORFLOW_C_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_C_API_EXPERIMENTAL_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the tensors of a checkpoint without a graph. */
typedef struct TF_CheckpointReader TF_CheckpointReader;

/* filename is the checkpoint's prefix, without ".index". */
TF_CAPI_EXPORT TF_CheckpointReader *TF_NewCheckpointReader(const char *filename, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteCheckpointReader(TF_CheckpointReader *reader);
TF_CAPI_EXPORT int TF_CheckpointReaderSize(TF_CheckpointReader *reader);
/* The names, in sorted order. They belong to the reader. */
TF_CAPI_EXPORT const char *TF_CheckpointReaderGetVariable(TF_CheckpointReader *reader, int index);
TF_CAPI_EXPORT int TF_CheckpointReaderHasTensor(TF_CheckpointReader *reader, const char *name);
TF_CAPI_EXPORT TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader *reader, const char *name);
TF_CAPI_EXPORT int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader *reader, const char *name);
TF_CAPI_EXPORT void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader *reader, const char *name, int64_t *dims,
                                                        int num_dims, TF_Status *status);
/* The caller owns the tensor. */
TF_CAPI_EXPORT TF_Tensor *TF_CheckpointReaderGetTensor(TF_CheckpointReader *reader, const char *name,
                                                       TF_Status *status);

/* Whether an import fails when a node asks to be placed with one that the GraphDef lacks. */
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetValidateColocationConstraints(TF_ImportGraphDefOptions *opts,
                                                                             unsigned char enable);

/* A ConfigProto and a RunOptions, which the caller deletes. Of these settings only the trace changes anything. */
TF_CAPI_EXPORT TF_Buffer *TF_CreateConfig(unsigned char enable_xla_compilation, unsigned char gpu_memory_allow_growth,
                                          unsigned int num_cpu_devices);
TF_CAPI_EXPORT TF_Buffer *TF_CreateRunOptions(unsigned char enable_full_trace);

/* XLA's switches, which change no result. The two that return a value give the one that they replace. */
TF_CAPI_EXPORT void TF_EnableXLACompilation(TF_SessionOptions *options, unsigned char enable);
TF_CAPI_EXPORT unsigned char TF_SetXlaEnableLazyCompilation(unsigned char enable);
TF_CAPI_EXPORT unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char enable);
TF_CAPI_EXPORT void TF_SetXlaAutoJitMode(const char *mode);
TF_CAPI_EXPORT void TF_SetXlaMinClusterSize(int size);
TF_CAPI_EXPORT void TF_SetXlaConstantFoldingDisabled(unsigned char should_enable);
/* These read two of them back. */
TF_CAPI_EXPORT unsigned char TF_GetXlaAutoJitEnabled(void);
TF_CAPI_EXPORT unsigned char TF_GetXlaConstantFoldingDisabled(void);

/* The GraphDef or FunctionDef in protobuf's text format, for the caller to pass to free. NULL on failure. */
TF_CAPI_EXPORT const char *TF_GraphDebugString(TF_Graph *graph, size_t *len);
TF_CAPI_EXPORT char *TF_FunctionDebugString(TF_Function *func, size_t *len);

/* Fails with TF_UNIMPLEMENTED. */
TF_CAPI_EXPORT TF_Library *TF_LoadPluggableDeviceLibrary(const char *library_filename, TF_Status *status);
TF_CAPI_EXPORT void TF_DeletePluggableDeviceLibraryHandle(TF_Library *lib_handle);

#ifdef __cplusplus
}
#endif

#endif
