/* Those of TensorFlow's experimental eager functions that clients use. */
#ifndef TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_

#include <stdbool.h>
#include <stdint.h>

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

/* Whatever its executor, an op has finished when TFE_Execute returns, and has reported its error there. */
typedef struct TFE_Executor TFE_Executor;

TF_CAPI_EXPORT TFE_Executor *TFE_NewExecutor(bool is_async, bool enable_streaming_enqueue, int in_flight_nodes_limit);
TF_CAPI_EXPORT void TFE_DeleteExecutor(TFE_Executor *executor);
TF_CAPI_EXPORT bool TFE_ExecutorIsAsync(TFE_Executor *executor);
TF_CAPI_EXPORT void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor *executor, TF_Status *status);
TF_CAPI_EXPORT void TFE_ExecutorClearError(TFE_Executor *executor);
TF_CAPI_EXPORT void TFE_ContextSetExecutorForThread(TFE_Context *ctx, TFE_Executor *executor);
/* The caller deletes it. */
TF_CAPI_EXPORT TFE_Executor *TFE_ContextGetExecutorForThread(TFE_Context *ctx);

/* Lets one thread stop the ops that others are running. */
typedef struct TFE_CancellationManager TFE_CancellationManager;
typedef int64_t TFE_CancellationToken;

typedef struct TFE_CancelCallback {
    void (*callback)(void *context);
    void *context;
} TFE_CancelCallback;

TF_CAPI_EXPORT TFE_CancellationManager *TFE_NewCancellationManager(void);
/* Cancels first. No op that has it may still be run. */
TF_CAPI_EXPORT void TFE_DeleteCancellationManager(TFE_CancellationManager *manager);
/* Once the manager is cancelled the op fails with TF_CANCELLED, even if it is waiting or in a loop. */
TF_CAPI_EXPORT void TFE_OpSetCancellationManager(TFE_Op *op, TFE_CancellationManager *cancellation_manager,
                                                 TF_Status *status);
/* Calls the callbacks on this thread. The manager is "cancelling" meanwhile, and then "cancelled" for good. */
TF_CAPI_EXPORT void TFE_CancellationManagerStartCancel(TFE_CancellationManager *manager);
TF_CAPI_EXPORT bool TFE_CancellationManagerIsCancelling(TFE_CancellationManager *manager);
TF_CAPI_EXPORT bool TFE_CancellationManagerIsCancelled(TFE_CancellationManager *manager);

/* A new name for a callback. */
TF_CAPI_EXPORT TFE_CancellationToken TFE_CancellationManagerGetToken(TFE_CancellationManager *manager);
/* These three do nothing, and are false, once cancelling has started. The last then waits for all callbacks to return,
 * so a callback must not call it. */
TF_CAPI_EXPORT bool TFE_CancellationManagerRegisterCallback(TFE_CancellationManager *manager,
                                                            TFE_CancellationToken token,
                                                            const TFE_CancelCallback *c_callback,
                                                            const char *callback_name);
TF_CAPI_EXPORT bool TFE_CancellationManagerTryDeregisterCallback(TFE_CancellationManager *manager,
                                                                 TFE_CancellationToken token);
TF_CAPI_EXPORT bool TFE_CancellationManagerDeregisterCallback(TFE_CancellationManager *manager,
                                                              TFE_CancellationToken token);

#ifdef __cplusplus
}
#endif

#endif
