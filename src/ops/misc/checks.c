/* Ops that test a tensor. */
#include <math.h>

#include "compute/element_text.h"
#include "compute/strings.h"
#include "graph/gradient.h"
#include "op/op.h"

/* A lone string is part of the message, and gets no quotes. */
static void describe(tfc_text *message, const tfc_tensor *tensor, int64_t edge) {
    if (tensor->dtype == TF_STRING && tensor->count == 1)
        tfc_text_append_bytes(message, tfc_string_at(tensor, 0));
    else
        tfc_summarize(message, tensor, edge);
}

static TF_Code assert_run(const tfc_call *k) {
    const tfc_tensor *condition = k->in[0];
    if (condition->shape.rank != 0)
        return tfc_invalid(k, "the condition must be a scalar, but has shape %s", TFC_SHAPE_TEXT(condition->shape));
    if (*(const uint8_t *)condition->data)
        return TF_OK;
    tfc_text message = {0};
    tfc_text_printf(&message, "assertion failed:");
    for (int i = 1; i < k->input_count; i++) {
        tfc_text_printf(&message, " [");
        describe(&message, k->in[i], tfc_attr_int(k->attrs, "summarize"));
        tfc_text_printf(&message, "]");
    }
    const TF_Code code = tfc_invalid(k, "%s", message.failed ? "assertion failed" : message.data);
    tfc_text_free(&message);
    return code;
}

const tfc_op tfc_op_Assert = {.run = assert_run};

static TF_Code abort_run(const tfc_call *k) {
    const tfc_bytes message = tfc_attr_string(k->attrs, "error_msg");
    return tfc_fail(k->status, TF_ABORTED, "the graph asked to end the process: %.*s", TFC_BYTES_ARGS(message));
}

const tfc_op tfc_op_Abort = {.run = abort_run};

static TF_Code ensure_shape(tfc_infer *c) {
    tfc_pass_input(c, 0, 0);
    return tfc_merge_shapes(c, tfc_input_shape(c, 0), tfc_attr_shape(c->attrs, "shape"), &c->out[0].shape);
}

const tfc_op tfc_op_EnsureShape = {
    .flags = TFC_OP_PURE | TFC_OP_TAKES_SYMBOLS, .shape = ensure_shape, .prepare = tfc_view_inputs};

static TF_Code check_numerics_run(const tfc_call *k) {
    enum { BLOCK = 256 };
    const tfc_tensor *x = k->in[0];
    for (size_t start = 0; start < x->count; start += BLOCK) {
        const size_t count = TFC_MIN(x->count - start, BLOCK);
        double values[BLOCK];
        tfc_convert(count, x->dtype, tfc_tensor_at(x, start), TF_DOUBLE, values);
        for (size_t i = 0; i < count; i++) {
            if (isfinite(values[i]))
                continue;
            const tfc_bytes message = tfc_attr_string(k->attrs, "message");
            return tfc_invalid(k, "%.*s: element %zu is %s", TFC_BYTES_ARGS(message), start + i,
                               isnan(values[i]) ? "NaN" : "Inf");
        }
    }
    if (k->out[0]->data != x->data)
        tfc_copy(k->out[0]->data, x->data, tfc_tensor_bytes(x));
    return TF_OK;
}

/* The gradient is checked too. */
static void check_numerics_grad(tfc_builder *b, tfc_grad *g) {
    g->dx[0] = TFC_BUILD_LIKE(b, g->node, "CheckNumerics", g->dy[0]);
}

const tfc_op tfc_op_CheckNumerics = {
    .flags = TFC_OP_IN_PLACE, .shape = tfc_unchanged_shape, .run = check_numerics_run, .grad = check_numerics_grad};
const tfc_op tfc_op_CheckNumericsV2 = {
    .flags = TFC_OP_IN_PLACE, .shape = tfc_unchanged_shape, .run = check_numerics_run};

/* Python's truth: a scalar that is not zero or empty, or any other tensor that has elements. */
static TF_Code to_bool_run(const tfc_call *k) {
    const tfc_tensor *x = k->in[0];
    bool *truth = k->out[0]->data;
    if (x->shape.rank > 0)
        *truth = x->count > 0;
    else if (x->dtype == TF_STRING)
        *truth = tfc_string_bytes(x->data).size > 0;
    else if (!tfc_convert(1, x->dtype, x->data, TF_BOOL, truth))
        return tfc_unsupported_dtype(k, x->dtype);
    return TF_OK;
}

const tfc_op tfc_op_ToBool = {.flags = TFC_OP_PURE, .shape = tfc_scalar_shapes, .run = to_bool_run};
