/* Static inference for one node: its shape function, and then its values if they are small. */
#include "op/evaluate.h"
#include "op/follow.h"

/* Takes and gives NULL too. */
static tfc_fact *fill_input_facts(const tfc_node *node, tfc_fact *facts) {
    for (int i = 0; facts && i < node->input_count; i++) {
        tfc_output from = tfc_node_input(node, i);
        facts[i] = from.node ? *tfc_output_fact(from) : tfc_fact_of_type(node->outputs[0].dtype);
    }
    return facts;
}

tfc_fact *tfc_input_facts(const tfc_node *node, tfc_region *region) {
    return fill_input_facts(node, tfc_region_new(region, tfc_fact, (size_t)node->input_count));
}

void tfc_reset_outputs(const tfc_node *node, tfc_fact *outputs) {
    for (int i = 0; i < node->output_count; i++)
        tfc_fact_reset(&outputs[i], node->outputs[i].dtype, node->outputs[i].is_ref);
}

static TF_Code hide_symbols(tfc_infer *c, tfc_shape *shape) {
    if (!tfc_shape_has_symbol(*shape))
        return TF_OK;
    int64_t *dims;
    TFC_TRY(tfc_new_dims(c, shape->rank, &dims));
    for (int i = 0; i < shape->rank; i++)
        dims[i] = TFC_MAX(shape->dims[i], TFC_UNKNOWN);
    shape->dims = dims;
    return TF_OK;
}

static TF_Code call_without_symbols(tfc_infer *c, tfc_region *temporary) {
    tfc_infer plain = *c;
    tfc_fact *inputs = tfc_region_copy(temporary, c->in, (size_t)c->input_count * sizeof *inputs);
    if (!inputs)
        return tfc_out_of_memory(c->status);
    for (int i = 0; i < c->input_count; i++) {
        TFC_TRY(hide_symbols(c, &inputs[i].shape));
        TFC_TRY(hide_symbols(c, &inputs[i].content_shape));
    }
    plain.in = inputs;
    plain.symbols = NULL;
    const TF_Code code = c->node->op->shape(&plain);
    c->missed_value = plain.missed_value;
    return code;
}

static bool takes_symbols(const tfc_op *op) {
    return (op->flags & TFC_OP_TAKES_SYMBOLS) || op->shape == tfc_unchanged_shape;
}

/* An op fails where a dimension would be negative, but a rewrite may drop the op and keep the symbol. */
static void guard_dimensions(const tfc_infer *c, tfc_shape shape) {
    for (int i = 0; i < shape.rank && c->node->liveness == TFC_ALWAYS_LIVE; i++)
        if (tfc_is_symbol(shape.dims[i]))
            tfc_assume_not_negative(c->symbols, shape.dims[i]);
}

static TF_Code infer(tfc_infer *c, tfc_region *temporary) {
    if (!c->in)
        return tfc_out_of_memory(c->status);
    TFC_TRY(c->symbols && !takes_symbols(c->node->op) ? call_without_symbols(c, temporary) : c->node->op->shape(c));
    for (int i = 0; i < c->output_count; i++) {
        if (c->out[i].is_ref && !c->trusts_declarations)
            c->out[i].shape = TFC_UNKNOWN_SHAPE; /* An assignment can change it. */
        if (c->symbols)
            guard_dimensions(c, c->out[i].shape);
    }
    return tfc_follow_values(c);
}

/* `c` lacks what comes from its node. */
static TF_Code infer_or_reset(tfc_infer *c, tfc_region *temporary) {
    const tfc_node *node = c->node;
    tfc_reset_outputs(node, c->out);
    if (!node->op || !node->op->shape)
        return TF_OK;
    c->attrs = node->attrs;
    c->data = node->op->data;
    c->input_count = node->input_count;
    c->output_count = node->output_count;
    if (infer(c, temporary) == TF_OK)
        return TF_OK;
    tfc_reset_outputs(node, c->out);
    return tfc_blame_node(node, c->status);
}

TF_Code tfc_infer_node(tfc_node *node, bool trusts_declarations, TF_Status *status) {
    tfc_region temporary = {0};
    tfc_fact few[4];
    tfc_infer c = {.node = node,
                   .in = (size_t)node->input_count <= TFC_COUNT_OF(few) ? fill_input_facts(node, few)
                                                                        : tfc_input_facts(node, &temporary),
                   .out = node->outputs,
                   .region = &node->graph->region,
                   .status = status,
                   .trusts_declarations = trusts_declarations,
                   .symbols = node->graph->symbols};
    const TF_Code code = infer_or_reset(&c, &temporary);
    tfc_region_free(&temporary);
    return code;
}

TF_Code tfc_infer_outputs(const tfc_node *node, const tfc_fact *inputs, tfc_fact *outputs, tfc_region *region,
                          TF_Status *status) {
    tfc_infer c = {.node = node, .in = inputs, .out = outputs, .region = region, .status = status};
    return infer_or_reset(&c, region);
}
