/* Those of TensorFlow's experimental eager functions that clients use. */
#ifndef TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes the op as new, for another op type. raw_device_name may be NULL. */
TF_CAPI_EXPORT void TFE_OpReset(TFE_Op *op_to_reset, const char *op_or_function_name, const char *raw_device_name,
                                TF_Status *status);
/* Sets an attribute from an AttrValue. */
TF_CAPI_EXPORT void TFE_OpSetAttrValueProto(const TFE_Op *op, const char *attr_name, const void *proto,
                                            size_t proto_len, TF_Status *status);

/* Accepted; there is one device, and so nothing to log. */
TF_CAPI_EXPORT void TFE_ContextSetLogDevicePlacement(TFE_Context *ctx, unsigned char enable, TF_Status *status);

/* Ops run on the calling thread, so no function makes an executor. */
typedef struct TFE_Executor TFE_Executor;
TF_CAPI_EXPORT void TFE_DeleteExecutor(TFE_Executor *executor);

#ifdef __cplusplus
}
#endif

#endif
