/* Gives every float product and convolution its one fused form, and makes an epilogue of the element-wise ops that
 * follow it. Their order and their operands stay as they are, so only shapes are looked at. A product of doubles with a
 * weight is treated alike.
 *
 *     Relu(AddV2(BiasAdd(MatMul(x, w), b), r))  ->  _Product(x, w, b, r) {steps: add, add, relu}
 */
#include "compute/elementwise.h"
#include "compute/product/epilogue.h"
#include "kernels/kept.h"
#include "plan/fuse/fusions.h"
#include "plan/fuse/operands.h"
#include "plan/fuse/producer.h"
#include "plan/fuse/views.h"

typedef struct fusion {
    tfc_producer producer;
    const tfc_node *bare; /* If set, the producer is this fused node, and has no inputs or attributes of its own. */
    tfc_output end;       /* The producer's tail, or a reshaping of it. */
    int step_count, operand_count;
    int64_t steps[TFC_MOST_EPILOGUE_STEPS], reversed[TFC_MOST_EPILOGUE_STEPS];
    float parameters[TFC_MOST_EPILOGUE_STEPS];
    tfc_output operands[TFC_MOST_EPILOGUE_STEPS];
} fusion;

/* Whether broadcasting an operand to `shape` only repeats it whole: but for leading ones, it is how the shape ends. */
static bool repeats_along(tfc_shape operand, tfc_shape shape) {
    if (operand.rank < 0 || operand.rank > shape.rank)
        return false;
    int first = 0;
    while (first < operand.rank && operand.dims[first] == 1)
        first++;
    for (int axis = first - operand.rank; axis < 0; axis++)
        if (!tfc_same_dim(tfc_shape_dim(operand, axis), tfc_shape_dim(shape, axis)))
            return false;
    return true;
}

/* The step that a node of two inputs amounts to, or TFC_F32_NONE. */
static tfc_float_op binary_step(const tfc_node *node) {
    if (node->input_count != 2 || node->output_count != 1)
        return TFC_F32_NONE;
    /* These two broadcast less freely than a step does, and must still fail where they would. */
    if (tfc_node_is(node, "AddN"))
        return tfc_same_shape(tfc_operand_shape(node, 0), tfc_operand_shape(node, 1)) ? TFC_F32_ADD : TFC_F32_NONE;
    if (tfc_is_bias_add(node))
        return tfc_bias_surely_fits(node) ? TFC_F32_ADD : TFC_F32_NONE;
    const tfc_elementwise *function = tfc_elementwise_of(node);
    const bool is_step = function && node->op->shape == tfc_broadcast_shape && tfc_step_has_operand(function->kernel);
    return is_step ? function->kernel : TFC_F32_NONE;
}

static bool double_activation_of(const tfc_isa *isa, const tfc_node *node, tfc_activation *out) {
    const tfc_elementwise *function = tfc_elementwise_of(node);
    out->op = function && node->input_count == 1 ? function->kernel : TFC_F32_NONE;
    return tfc_double_step(isa, out->op);
}

/* Takes in the node that `use` leads to, if it can be a step. */
static bool take_step(const tfc_isa *isa, fusion *f, const tfc_edge *use) {
    const TF_DataType dtype = tfc_output_dtype(f->end);
    if (use->to->output_count == 0 || use->to->outputs[0].dtype != dtype)
        return false;
    tfc_activation step = {binary_step(use->to)};
    if (TFC_TYPE_KERNELS && tfc_node_is(use->to, "_Snap")) {
        step.op = (tfc_float_op)TFC_SNAP_STEP;
        f->operands[f->operand_count++] = tfc_node_input(use->to, 1);
    } else if (step.op != TFC_F32_NONE) {
        const tfc_output operand = tfc_node_input(use->to, 1 - use->input);
        if (!repeats_along(tfc_output_shape(operand), tfc_output_shape(f->end)))
            return false;
        f->operands[f->operand_count++] = operand;
    } else if (dtype == TF_DOUBLE ? !double_activation_of(isa, use->to, &step) : !tfc_activation_of(use->to, &step)) {
        return false;
    }
    f->steps[f->step_count] = step.op;
    f->reversed[f->step_count] = use->input == 1;
    f->parameters[f->step_count++] = step.parameter;
    return true;
}

static void follow(const tfc_rewrite *r, fusion *f) {
    for (const tfc_edge *use; f->step_count < TFC_MOST_EPILOGUE_STEPS && (use = tfc_sole_use(f->end));) {
        const tfc_output next = {use->to, 0};
        if (take_step(r->runtime->isa, f, use))
            f->producer.tail = next;
        else if (!tfc_is_sure_reshape(r, use->to))
            return;
        f->end = next;
    }
}

/* A fused op that an earlier rule made, and that has no epilogue yet. */
static bool is_bare(const tfc_node *node) {
    const bool takes_epilogue =
        (TFC_KEEPS(_GroupNorm) && tfc_node_is(node, "_GroupNorm")) || (TFC_KEEPS(_Join) && tfc_node_is(node, "_Join"));
    return takes_epilogue && tfc_attr_list(node->attrs, "steps", TF_ATTR_INT).count == 0;
}

static TF_Code add_with_epilogue(tfc_rewrite *r, tfc_region *region, const fusion *f, tfc_attrs epilogue,
                                 tfc_output *out) {
    const int count = f->bare->input_count + f->operand_count;
    tfc_output *inputs = tfc_region_new(region, tfc_output, (size_t)count);
    if (!inputs)
        return tfc_out_of_memory(r->status);
    tfc_list_inputs(f->bare, inputs);
    memcpy(inputs + f->bare->input_count, f->operands, (size_t)f->operand_count * sizeof *inputs);
    return tfc_add_variant(r, f->bare, count, inputs, epilogue, out);
}

static TF_Code replace(tfc_rewrite *r, tfc_region *region, const fusion *f) {
    enum { EPILOGUE_ATTRS = 4 };
    const tfc_producer *p = &f->producer;
    tfc_attr attrs[EPILOGUE_ATTRS + TFC_PRODUCER_ATTRS] = {
        TFC_INT_ATTR("N", f->operand_count),
        TFC_INTS_ATTR("steps", f->step_count, f->steps),
        TFC_INTS_ATTR("reversed", f->step_count, f->reversed),
        TFC_FLOATS_ATTR("parameters", f->step_count, f->parameters),
    };
    tfc_output fused = {0};
    if ((TFC_KEEPS(_GroupNorm) || TFC_KEEPS(_Join)) && f->bare) {
        TFC_TRY(add_with_epilogue(r, region, f, (tfc_attrs){EPILOGUE_ATTRS, attrs}, &fused));
    } else {
        tfc_output inputs[TFC_PRODUCER_INPUTS + TFC_MOST_EPILOGUE_STEPS];
        memcpy(inputs, p->inputs, sizeof p->inputs);
        memcpy(inputs + p->input_count, f->operands, sizeof f->operands);
        memcpy(attrs + EPILOGUE_ATTRS, p->attrs, sizeof p->attrs);
        TFC_TRY(tfc_add_op(r, p->type, p->input_count + f->operand_count, inputs,
                           (tfc_attrs){EPILOGUE_ATTRS + p->attr_count, attrs}, &fused.node));
    }
    if (tfc_shape_is_determined(tfc_output_shape(p->tail)))
        TFC_TRY(tfc_add_reshape(r, fused, tfc_output_shape(p->tail), &fused));
    return tfc_replace(r, p->tail, fused);
}

static TF_Code fuse_in(tfc_rewrite *r, tfc_region *region, tfc_node *node) {
    fusion f = {0};
    TFC_TRY(tfc_match_product(r, region, node, &f.producer));
    if (node->outputs[0].dtype == TF_FLOAT)
        TFC_TRY(tfc_match_convolution(r, region, node, &f.producer));
    if (is_bare(node)) {
        f.bare = node;
        f.producer = (tfc_producer){node->def->name, .tail = {node, 0}};
    }
    if (!f.producer.type)
        return TF_OK;
    f.end = f.producer.tail;
    follow(r, &f);
    return f.bare && f.step_count == 0 ? TF_OK : replace(r, region, &f);
}

static TF_Code fuse(tfc_rewrite *r, tfc_node *node) {
    if (node->output_count != 1 || node->outputs[0].shape.rank < 0)
        return TF_OK;
    const TF_DataType dtype = node->outputs[0].dtype;
    if (dtype != TF_FLOAT && (dtype != TF_DOUBLE || !tfc_double_step(r->runtime->isa, TFC_F32_ADD)))
        return TF_OK;
    tfc_region region = {0};
    const TF_Code code = fuse_in(r, &region, node);
    tfc_region_free(&region);
    return code;
}

TF_Code tfc_fuse_producers(tfc_rewrite *r) {
    return tfc_rewrite_each(r, fuse);
}
