/* A client's shape function. Its TF_ShapeInferenceContext is a tfc_infer, in whose region all dimensions live. */
#include <inttypes.h>

#include "api/custom/custom.h"
#include "base/limits.h"

struct TF_ShapeHandle {
    tfc_shape shape;
};

struct TF_DimensionHandle {
    int64_t value;
};

static tfc_infer *infer_of(TF_ShapeInferenceContext *context) {
    return (tfc_infer *)context;
}

static void forget_outputs(tfc_infer *c) {
    for (int i = 0; i < c->output_count; i++)
        c->out[i].shape = TFC_UNKNOWN_SHAPE;
}

/* As in TensorFlow, only building a graph can fail by it. In a run the kernel has the last word. */
TF_Code tfc_client_op_shape(tfc_infer *c) {
    const tfc_client_shape *client = c->data;
    if (!client || !client->infer)
        return TF_OK;
    TF_Status reported = {TF_OK};
    client->infer((TF_ShapeInferenceContext *)c, &reported);
    if (reported.code != TF_OK)
        forget_outputs(c);
    if (c->trusts_declarations || reported.code == TF_RESOURCE_EXHAUSTED)
        tfc_keep_first_failure(c->status, &reported);
    tfc_status_clear(&reported);
    return c->status->code;
}

/* Begins a function that takes a shape and gives another. What fails in the context that it gives is told to the
 * client. */
static bool enter(TF_ShapeInferenceContext *context, const TF_ShapeHandle *given, const TF_ShapeHandle *result,
                  tfc_infer *c, TF_Status *status) {
    *c = *infer_of(context);
    c->status = status;
    return tfc_enter(given, "shape handle", status) && tfc_enter(result, "shape handle", status);
}

static TF_ShapeHandle *new_handle(tfc_shape shape) {
    TF_ShapeHandle *handle = tfc_malloc(sizeof *handle);
    if (handle)
        handle->shape = shape;
    return handle;
}

TF_ShapeHandle *TF_NewShapeHandle(void) {
    return new_handle(TFC_UNKNOWN_SHAPE);
}

TF_ShapeHandle *TF_ShapeInferenceContextScalar(TF_ShapeInferenceContext *ctx) {
    (void)ctx;
    return new_handle(TFC_SCALAR);
}

TF_ShapeHandle *TF_ShapeInferenceContextVectorFromSize(TF_ShapeInferenceContext *ctx, size_t size) {
    int64_t *dim = tfc_region_new(infer_of(ctx)->region, int64_t, 1);
    if (!dim)
        return NULL;
    *dim = size > (size_t)PTRDIFF_MAX ? TFC_UNKNOWN : (int64_t)size;
    return new_handle((tfc_shape){1, dim});
}

void TF_DeleteShapeHandle(TF_ShapeHandle *handle) {
    tfc_free(handle);
}

int64_t TF_ShapeInferenceContextNumInputs(TF_ShapeInferenceContext *ctx) {
    return infer_of(ctx)->input_count;
}

void TF_ShapeInferenceContextGetInput(TF_ShapeInferenceContext *ctx, int i, TF_ShapeHandle *handle, TF_Status *status) {
    if (!tfc_enter(handle, "shape handle", status))
        return;
    if (i < 0 || i >= infer_of(ctx)->input_count)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "there is no input %d", i);
    else
        handle->shape = tfc_input_shape(infer_of(ctx), i);
}

void TF_ShapeInferenceContext_GetAttrType(TF_ShapeInferenceContext *ctx, const char *attr_name, TF_DataType *val,
                                          TF_Status *status) {
    TF_OperationGetAttrType(tfc_api_operation(infer_of(ctx)->node), attr_name, val, status);
}

void TF_ShapeInferenceContextSetOutput(TF_ShapeInferenceContext *ctx, int i, TF_ShapeHandle *handle,
                                       TF_Status *status) {
    tfc_infer c;
    if (!enter(ctx, handle, handle, &c, status))
        return;
    if (i < 0 || i >= c.output_count)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "there is no output %d", i);
    else
        tfc_reported(tfc_set_output_shape(&c, i, handle->shape));
}

void TF_ShapeInferenceContextSetUnknownShape(TF_ShapeInferenceContext *ctx, TF_Status *status) {
    tfc_status_clear(status);
    forget_outputs(infer_of(ctx));
}

int64_t TF_ShapeInferenceContextRank(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *handle) {
    (void)ctx;
    return handle ? handle->shape.rank : TFC_UNKNOWN;
}

int TF_ShapeInferenceContextRankKnown(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *handle) {
    return TF_ShapeInferenceContextRank(ctx, handle) >= 0;
}

static TF_Code require_rank(tfc_infer *c, tfc_shape shape, int64_t least, int64_t most, tfc_shape *out) {
    *out = shape;
    if (shape.rank >= 0 && (shape.rank < least || shape.rank > most))
        return tfc_invalid(c, "the shape %s must have rank %s%" PRId64, TFC_SHAPE_TEXT(shape),
                           least == most        ? ""
                           : shape.rank < least ? "at least "
                                                : "at most ",
                           shape.rank < least ? least : most);
    if (shape.rank >= 0 || least != most || least < 0)
        return TF_OK;
    int64_t *dims;
    TFC_TRY(tfc_new_dims(c, least, &dims));
    *out = (tfc_shape){(int)least, dims};
    return TF_OK;
}

void TF_ShapeInferenceContextWithRank(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *handle, int64_t rank,
                                      TF_ShapeHandle *result, TF_Status *status) {
    tfc_infer c;
    if (enter(ctx, handle, result, &c, status))
        require_rank(&c, handle->shape, rank, rank, &result->shape);
}

void TF_ShapeInferenceContextWithRankAtLeast(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *handle, int64_t rank,
                                             TF_ShapeHandle *result, TF_Status *status) {
    tfc_infer c;
    if (enter(ctx, handle, result, &c, status))
        require_rank(&c, handle->shape, rank, INT64_MAX, &result->shape);
}

void TF_ShapeInferenceContextWithRankAtMost(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *handle, int64_t rank,
                                            TF_ShapeHandle *result, TF_Status *status) {
    tfc_infer c;
    if (enter(ctx, handle, result, &c, status))
        require_rank(&c, handle->shape, INT64_MIN, rank, &result->shape);
}

void TF_ShapeInferenceContextSubshape(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *shape_handle, int64_t start,
                                      int64_t end, TF_ShapeHandle *result, TF_Status *status) {
    tfc_infer c;
    if (!enter(ctx, shape_handle, result, &c, status))
        return;
    const tfc_shape shape = shape_handle->shape;
    if (shape.rank < 0) {
        result->shape = TFC_UNKNOWN_SHAPE;
        return;
    }
    const int64_t first = start < 0 ? start + shape.rank : TFC_MIN(start, shape.rank);
    const int64_t last = end < 0 ? end + shape.rank : TFC_MIN(end, shape.rank);
    if (first < 0 || first > last)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "the shape %s has no dimensions from %" PRId64 " to %" PRId64,
                       TFC_SHAPE_TEXT(shape), start, end);
    else
        result->shape = tfc_shape_slice(shape, (int)first, (int)last);
}

void TF_ShapeInferenceContextConcatenateShapes(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *first,
                                               TF_ShapeHandle *second, TF_ShapeHandle *result, TF_Status *status) {
    tfc_infer c;
    if (enter(ctx, first, result, &c, status) && tfc_enter(second, "shape handle", status))
        tfc_reported(tfc_concat_shapes(&c, first->shape, second->shape, &result->shape));
}

TF_DimensionHandle *TF_NewDimensionHandle(void) {
    TF_DimensionHandle *handle = tfc_malloc(sizeof *handle);
    if (handle)
        handle->value = TFC_UNKNOWN;
    return handle;
}

void TF_DeleteDimensionHandle(TF_DimensionHandle *handle) {
    tfc_free(handle);
}

void TF_ShapeInferenceContextDim(TF_ShapeInferenceContext *ctx, TF_ShapeHandle *shape_handle, int64_t i,
                                 TF_DimensionHandle *result) {
    (void)ctx;
    const bool may_exist = shape_handle && i >= -TFC_MAX_RANK && i < TFC_MAX_RANK;
    if (result)
        result->value = may_exist ? tfc_shape_dim(shape_handle->shape, (int)i) : TFC_UNKNOWN;
}

int64_t TF_DimensionHandleValue(TF_DimensionHandle *dim_handle) {
    return dim_handle && dim_handle->value >= 0 ? dim_handle->value : TFC_UNKNOWN;
}

int TF_DimensionHandleValueKnown(TF_DimensionHandle *dim_handle) {
    return TF_DimensionHandleValue(dim_handle) >= 0;
}
