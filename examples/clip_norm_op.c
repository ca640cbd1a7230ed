/* A plug-in with one op, ClipNorm, which shrinks a tensor until its Euclidean norm is at most `limit`.
 *
 *   cc -shared -fPIC clip_norm_op.c $(pkg-config --cflags --libs tfc) -lm -o clip_norm_op.so
 *
 * run_plugin.c loads it. A program can as well link this file, and then has the op from its start. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

enum { MAX_RANK = 254 };

static void keep_shape(TF_ShapeInferenceContext *context, TF_Status *status) {
    TF_ShapeHandle *shape = TF_NewShapeHandle();
    TF_ShapeInferenceContextGetInput(context, 0, shape, status);
    if (TF_GetCode(status) == TF_OK)
        TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
    TF_DeleteShapeHandle(shape);
}

/* The state of a node is its limit. */
static void *create(TF_OpKernelConstruction *construction) {
    TF_Status *status = TF_NewStatus();
    float *limit = malloc(sizeof *limit);
    if (limit)
        TF_OpKernelConstruction_GetAttrFloat(construction, "limit", limit, status);
    else
        TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
    if (TF_GetCode(status) != TF_OK)
        TF_OpKernelConstruction_Failure(construction, status);
    TF_DeleteStatus(status);
    return limit;
}

static void clip(const float *x, float *y, int64_t count, double limit) {
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += (double)x[i] * (double)x[i];
    const double scale = sqrt(squares) > limit ? limit / sqrt(squares) : 1;
    for (int64_t i = 0; i < count; i++)
        y[i] = (float)((double)x[i] * scale);
}

static void compute(void *limit, TF_OpKernelContext *context) {
    TF_Status *status = TF_NewStatus();
    TF_Tensor *x = NULL, *y = NULL;
    TF_GetInput(context, 0, &x, status);
    if (TF_GetCode(status) == TF_OK) {
        int64_t dims[MAX_RANK];
        for (int i = 0; i < TF_NumDims(x); i++)
            dims[i] = TF_Dim(x, i);
        y = TF_AllocateOutput(context, 0, TF_FLOAT, dims, TF_NumDims(x), TF_TensorByteSize(x), status);
    }
    if (TF_GetCode(status) == TF_OK)
        clip(TF_TensorData(x), TF_TensorData(y), TF_TensorElementCount(x), (double)*(float *)limit);
    else
        TF_OpKernelContext_Failure(context, status);
    TF_DeleteTensor(x);
    TF_DeleteTensor(y);
    TF_DeleteStatus(status);
}

__attribute__((constructor)) static void register_clip_norm(void) {
    TF_Status *status = TF_NewStatus();
    TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder("ClipNorm");
    TF_OpDefinitionBuilderAddInput(op, "x: float");
    TF_OpDefinitionBuilderAddOutput(op, "y: float");
    TF_OpDefinitionBuilderAddAttr(op, "limit: float = 1");
    TF_OpDefinitionBuilderSetShapeInferenceFunction(op, keep_shape);
    TF_RegisterOpDefinition(op, status);
    if (TF_GetCode(status) == TF_OK)
        TF_RegisterKernelBuilder("ClipNorm", TF_NewKernelBuilder("ClipNorm", "CPU", create, compute, free), status);
    if (TF_GetCode(status) != TF_OK)
        fprintf(stderr, "%s\n", TF_Message(status));
    TF_DeleteStatus(status);
}
