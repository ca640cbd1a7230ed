/* Running a client's kernel. Its TF_OpKernelContext is a tfc_call. */
#include "api/custom/custom.h"
#include "api/tensorflow/devices.h"
#include "base/limits.h"

static const tfc_call *call_of(TF_OpKernelContext *context) {
    return (const tfc_call *)context;
}

static TF_Code require_shape(const tfc_call *k, int output, tfc_shape promised) {
    if (!tfc_shape_compatible(k->out[output]->shape, promised))
        return tfc_invalid(k, "the kernel gave output %d the shape %s, but the op's shape function says %s", output,
                           TFC_SHAPE_TEXT(k->out[output]->shape), TFC_SHAPE_TEXT(promised));
    return TF_OK;
}

/* The steps that follow rely on what the shape function said, of partial shapes for the plan and of whole ones now. */
static TF_Code check_output(const tfc_call *k, int output) {
    if (!k->out[output])
        return tfc_fail(k->status, TF_INTERNAL, "the kernel gave no tensor for output %d", output);
    TFC_TRY(require_shape(k, output, k->node->outputs[output].shape));
    return require_shape(k, output, k->out_facts[output].shape);
}

TF_Code tfc_client_op_run(const tfc_call *k) {
    const tfc_client_kernel *kernel = k->state;
    kernel->compute(kernel->state, (TF_OpKernelContext *)k);
    TFC_TRY(k->status->code);
    for (int i = 0; i < k->output_count; i++)
        TFC_TRY(check_output(k, i));
    return TF_OK;
}

void TF_OpKernelContext_Failure(TF_OpKernelContext *ctx, TF_Status *status) {
    tfc_keep_first_failure(call_of(ctx)->status, status);
}

TF_StringView TF_GetOpKernelName(TF_OpKernelContext *ctx) {
    return (TF_StringView){call_of(ctx)->node->name, strlen(call_of(ctx)->node->name)};
}

TF_StringView TF_GetDeviceName(TF_OpKernelContext *ctx) {
    (void)ctx;
    return (TF_StringView){TFC_DEVICE_NAME, strlen(TFC_DEVICE_NAME)};
}

int TF_NumInputs(TF_OpKernelContext *ctx) {
    return call_of(ctx)->input_count;
}

int TF_NumOutputs(TF_OpKernelContext *ctx) {
    return call_of(ctx)->output_count;
}

TF_DataType TF_InputDatatype(TF_OpKernelContext *ctx, int index) {
    return index >= 0 && index < TF_NumInputs(ctx) ? call_of(ctx)->in[index]->dtype : TFC_NO_DTYPE;
}

TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext *ctx, int i) {
    return i >= 0 && i < TF_NumOutputs(ctx) ? call_of(ctx)->out_facts[i].dtype : TFC_NO_DTYPE;
}

/* Sets the status either way. */
static bool is_among(int index, int count, const char *what, TF_Status *status) {
    tfc_status_clear(status);
    if (index < 0 || index >= count)
        tfc_status_set(status, TF_OUT_OF_RANGE, "there is no %s %d", what, index);
    return status->code == TF_OK;
}

bool TF_IsHostMemoryInput(TF_OpKernelContext *ctx, int i, TF_Status *status) {
    return is_among(i, TF_NumInputs(ctx), "input", status);
}

bool TF_IsHostMemoryOutput(TF_OpKernelContext *ctx, int i, TF_Status *status) {
    return is_among(i, TF_NumOutputs(ctx), "output", status);
}

void TF_InputRange(TF_OpKernelContext *ctx, const char *name, TF_InputRange_Args *args) {
    const tfc_node *node = call_of(ctx)->node;
    const int length = tfc_api_arg_length(node->def, node->attrs, true, name, args->status);
    args->start = length < 0 ? -1 : tfc_node_input_span(node, name).first;
    args->stop = length < 0 ? -1 : args->start + length;
}

/* TensorFlow's kernels may count on aligned elements, and may keep an input. */
void TF_GetInput(TF_OpKernelContext *ctx, int i, TF_Tensor **tensor, TF_Status *status) {
    *tensor = NULL;
    if (!is_among(i, TF_NumInputs(ctx), "input", status))
        return;
    const tfc_tensor *input = call_of(ctx)->in[i];
    const bool can_share = !input->borrowed && (uintptr_t)input->data % TFC_ALIGNMENT == 0;
    tfc_reported(can_share ? tfc_api_tensor(tfc_tensor_retain(input), tensor, status)
                           : tfc_api_tensor_copy(input, tensor, status));
}

TF_Tensor *TF_AllocateTemp(TF_OpKernelContext *context, TF_DataType dtype, const int64_t *dims, int num_dims,
                           TF_AllocatorAttributes *alloc_attrs, TF_Status *status) {
    (void)context;
    (void)alloc_attrs;
    tfc_tensor *tensor;
    TF_Tensor *result = NULL;
    tfc_status_clear(status);
    if (!tfc_dtype_is_valid(dtype) || num_dims < 0 || num_dims > TFC_MAX_RANK || (num_dims > 0 && !dims))
        tfc_status_set(status, TF_INVALID_ARGUMENT, "no tensor has the type %d and these %d dimensions", dtype,
                       num_dims);
    else if (tfc_tensor_new(dtype, (tfc_shape){num_dims, dims}, &tensor, status) == TF_OK)
        tfc_reported(tfc_api_tensor(tensor, &result, status));
    return result;
}

void TF_SetOutput(TF_OpKernelContext *ctx, int i, const TF_Tensor *tensor, TF_Status *status) {
    if (!tfc_enter(tensor, "tensor", status) || !is_among(i, TF_NumOutputs(ctx), "output", status))
        return;
    tfc_tensor **output = &call_of(ctx)->out[i];
    tfc_tensor_release(*output);
    *output = tfc_tensor_retain(tensor->tensor);
}

TF_Tensor *TF_AllocateOutput(TF_OpKernelContext *context, int index, TF_DataType dtype, const int64_t *dims,
                             int num_dims, size_t len, TF_Status *status) {
    (void)dtype;
    (void)len;
    if (!is_among(index, TF_NumOutputs(context), "output", status))
        return NULL;
    TF_Tensor *tensor =
        TF_AllocateTemp(context, TF_ExpectedOutputDataType(context, index), dims, num_dims, NULL, status);
    if (tensor)
        TF_SetOutput(context, index, tensor, status);
    return tensor;
}

TF_Tensor *TF_ForwardInputOrAllocateOutput(TF_OpKernelContext *context, const int *candidate_input_indices,
                                           int num_candidate_input_indices, int output_index,
                                           const int64_t *output_dims, int output_num_dims, int *forwarded_input,
                                           TF_Status *status) {
    (void)candidate_input_indices;
    (void)num_candidate_input_indices;
    if (forwarded_input)
        *forwarded_input = -1;
    return TF_AllocateOutput(context, output_index, TFC_NO_DTYPE, output_dims, output_num_dims, 0, status);
}

TF_Tensor *TF_GetMutableOutput(TF_OpKernelContext *ctx, int i, TF_Status *status) {
    TF_Tensor *result = NULL;
    if (is_among(i, TF_NumOutputs(ctx), "output", status) && tfc_enter(call_of(ctx)->out[i], "output", status))
        tfc_reported(tfc_api_tensor(tfc_tensor_retain(call_of(ctx)->out[i]), &result, status));
    return result;
}
