/* What the eager types are inside. A TFE_TensorHandle is a reference to a tfc_tensor. */
#pragma once

#include "api/handles.h"
#include "run/eager.h"
#include "tensorflow/c/eager/c_api_experimental.h"

typedef struct tfc_thread_policy {
    tfc_thread_id thread;
    TFE_ContextDevicePlacementPolicy policy;
} tfc_thread_policy;

struct TFE_Context {
    tfc_eager *eager;
    tfc_refcount refs;       /* The client's, and one for each op that it holds. */
    _Atomic(TFE_Op *) spare; /* A deleted op, whose memory the next one takes over. */
    /* With one device these change nothing, but clients read them back. */
    TFE_ContextDevicePlacementPolicy placement_policy;
    tfc_mutex policy_lock;
    TFC_VECTOR(tfc_thread_policy) thread_policies;
    TFC_VECTOR(tfc_thread_id) async_threads; /* Those that have set an asynchronous executor. */
};

void tfc_context_release(TFE_Context *context);
/* Frees an op that has no inputs and no hold on its context. Takes NULL. */
void tfc_eager_op_free(TFE_Op *op);
/* The op fails with TF_CANCELLED once the flag is set, until it is reset or deleted. NULL is none. */
void tfc_eager_op_set_cancellation(TFE_Op *op, const atomic_bool *is_cancelled);

static inline tfc_tensor *tfc_tensor_of(TFE_TensorHandle *handle) {
    return (tfc_tensor *)handle;
}

static inline TFE_TensorHandle *tfc_api_handle(tfc_tensor *tensor) {
    return (TFE_TensorHandle *)tensor;
}
