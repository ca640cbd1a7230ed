/* What the eager types are inside. A TFE_TensorHandle is a reference to a tfc_tensor. */
#pragma once

#include "api/handles.h"
#include "run/eager.h"
#include "tensorflow/c/eager/c_api_experimental.h"

struct TFE_Context {
    tfc_eager *eager;
    tfc_refcount refs;       /* The client's, and one for each op that it holds. */
    _Atomic(TFE_Op *) spare; /* A deleted op, whose memory the next one takes over. */
    atomic_int placement_policy;
};

void tfc_context_release(TFE_Context *context);
/* Frees an op that has no inputs and no hold on its context. Takes NULL. */
void tfc_eager_op_free(TFE_Op *op);

static inline tfc_tensor *tfc_tensor_of(TFE_TensorHandle *handle) {
    return (tfc_tensor *)handle;
}

static inline TFE_TensorHandle *tfc_api_handle(tfc_tensor *tensor) {
    return (TFE_TensorHandle *)tensor;
}
