/* What the files of this folder share. A client's op is an ordinary op record, whose functions call the client's.
 * docs/custom-ops.md says when each is called. */
#pragma once

#include "api/handles.h"
#include "ir/custom_ops.h"
#include "op/op.h"
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

/* The `data` of such a record. */
typedef struct tfc_client_shape {
    void (*infer)(TF_ShapeInferenceContext *context, TF_Status *status);
} tfc_client_shape;

TF_Code tfc_client_op_shape(tfc_infer *c);
/* Chooses the node's kernel, and makes its state. */
TF_Code tfc_client_op_prepare(tfc_infer *c);
TF_Code tfc_client_op_run(const tfc_call *k);

/* It is not pure, whatever its signature says: the planner never runs a client's kernel. */
#define TFC_CLIENT_OP(client_shape)                                                                                    \
    {                                                                                                                  \
        .flags = TFC_OP_MAKES_OUTPUTS, .shape = tfc_client_op_shape, .prepare = tfc_client_op_prepare,                 \
        .run = tfc_client_op_run, .data = (client_shape)                                                               \
    }

/* The state of a node. */
typedef struct tfc_client_kernel {
    void (*compute)(void *state, TF_OpKernelContext *context);
    void (*destroy)(void *state);
    void *state;
} tfc_client_kernel;

struct TF_OpKernelConstruction {
    const tfc_node *node;
    TF_Status *status;
};

/* Copies a failure that a client reports, unless there has been one already. */
static inline void tfc_keep_first_failure(TF_Status *kept, const TF_Status *reported) {
    if (kept->code == TF_OK && reported && reported->code != TF_OK)
        tfc_status_set(kept, reported->code, "%s", tfc_status_message(reported));
}

/* Told of each op that is defined, so that a plug-in's ops can be listed. */
void tfc_note_definition(const tfc_op_def *def);
