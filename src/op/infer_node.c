/* Static inference for one node: its shape function, and then its kernel if the values are small and known. That is how
 * shapes computed by the graph itself, with Shape, StridedSlice, Pack and arithmetic, come to be known. */
#include "base/os/float_mode.h"
#include "op/evaluate.h"

/* Enough for a table of paddings at any usual rank. */
enum { MOST_FOLLOWED_ELEMENTS = 64 };

tfc_fact *tfc_input_facts(const tfc_node *node, tfc_region *region) {
    tfc_fact *facts = tfc_region_new(region, tfc_fact, (size_t)node->input_count);
    for (int i = 0; facts && i < node->input_count; i++) {
        tfc_output from = tfc_node_input(node, i);
        facts[i] = from.node ? *tfc_output_fact(from) : tfc_fact_of_type(node->outputs[0].dtype);
    }
    return facts;
}

static void forget_outputs(tfc_node *node) {
    for (int i = 0; i < node->output_count; i++) {
        bool is_ref = node->outputs[i].is_ref;
        node->outputs[i] = tfc_fact_of_type(node->outputs[i].dtype);
        node->outputs[i].is_ref = is_ref;
    }
}

static bool is_small(const tfc_fact *fact) {
    int64_t count = tfc_shape_count(fact->shape);
    return count >= 0 && count <= MOST_FOLLOWED_ELEMENTS && !fact->is_ref && !tfc_dtype_is(fact->dtype, TFC_OBJECTS);
}

static bool can_be_partial(const tfc_fact *fact) {
    return fact->dtype == TF_INT32 || fact->dtype == TF_INT64;
}

typedef enum following { NOTHING, WHOLE_VALUES, PARTIAL_VALUES } following;

static following what_to_follow(const tfc_infer *c) {
    unsigned flags = c->node->op->flags;
    if (!(flags & TFC_OP_PURE) || (flags & TFC_OP_NEEDS_PLAN) || c->missed_value || c->output_count == 0)
        return NOTHING;
    bool whole = true, some_known = false, may_be_partial = flags & TFC_OP_MOVES_VALUES;
    for (int i = 0; i < c->output_count; i++) {
        if (c->out[i].value || !is_small(&c->out[i]))
            return NOTHING;
        may_be_partial &= can_be_partial(&c->out[i]);
    }
    for (int i = 0; i < c->input_count; i++) {
        if (!is_small(&c->in[i]))
            return NOTHING;
        whole &= c->in[i].is_constant;
        some_known |= c->in[i].value != NULL;
        may_be_partial &= c->in[i].is_constant || can_be_partial(&c->in[i]);
    }
    return whole ? WHOLE_VALUES : may_be_partial && some_known ? PARTIAL_VALUES : NOTHING;
}

static TF_Code value_or_unknowns(const tfc_fact *fact, tfc_region *region, const tfc_tensor **out, TF_Status *status) {
    *out = fact->value;
    if (fact->value)
        return TF_OK;
    tfc_tensor *unknowns;
    TFC_TRY(tfc_tensor_new(fact->dtype, fact->shape, &unknowns, status));
    for (size_t i = 0; i < unknowns->count; i++)
        tfc_tensor_set_int(unknowns, i, TFC_UNKNOWN_ELEMENT);
    *out = unknowns;
    return tfc_region_defer(region, tfc_tensor_release, unknowns) ? TF_OK : tfc_out_of_memory(status);
}

static bool has_unknown_element(const tfc_tensor *value) {
    for (size_t i = 0; i < value->count; i++)
        if (tfc_tensor_int(value, i) == TFC_UNKNOWN_ELEMENT)
            return true;
    return false;
}

static TF_Code evaluate_alone(const tfc_node *node, const tfc_tensor *const *inputs, tfc_tensor **outputs,
                              TF_Status *status) {
    tfc_runtime runtime = tfc_bare_runtime();
    tfc_run_scope scope = tfc_run_scope_of(&runtime);
    tfc_float_mode host = tfc_float_mode_enter();
    TF_Code code = tfc_evaluate(node, inputs, &scope, outputs, status);
    tfc_float_mode_leave(host);
    tfc_run_scope_free(&scope);
    tfc_map_free(&runtime.derived.entries);
    return code;
}

static TF_Code follow_values(tfc_infer *c, bool partial, tfc_region *temporary) {
    const tfc_tensor **inputs = tfc_region_new(temporary, const tfc_tensor *, (size_t)c->input_count);
    tfc_tensor **outputs = tfc_region_new(temporary, tfc_tensor *, (size_t)c->output_count);
    if (!inputs || !outputs)
        return tfc_out_of_memory(c->status);
    for (int i = 0; i < c->input_count; i++)
        TFC_TRY(value_or_unknowns(&c->in[i], temporary, &inputs[i], c->status));
    TF_Code code = evaluate_alone(c->node, inputs, outputs, c->status);
    if (code != TF_OK)
        return tfc_forgive(code, c->status); /* The node may never run, or be fed. */
    for (int i = 0; i < c->output_count; i++) {
        if (!tfc_region_defer(c->region, tfc_tensor_release, outputs[i])) {
            code = tfc_out_of_memory(c->status);
            continue;
        }
        bool is_partial = partial && has_unknown_element(outputs[i]);
        c->out[i] = tfc_fact_of_tensor(outputs[i], !is_partial);
        c->out[i].is_partial = is_partial;
    }
    return code;
}

static TF_Code infer(tfc_infer *c, tfc_region *temporary) {
    if (!c->in)
        return tfc_out_of_memory(c->status);
    TFC_TRY(c->node->op->shape(c));
    for (int i = 0; i < c->output_count; i++)
        if (c->out[i].is_ref && !c->trusts_declarations)
            c->out[i].shape = TFC_UNKNOWN_SHAPE; /* An assignment can change it. */
    following what = what_to_follow(c);
    return what == NOTHING ? TF_OK : follow_values(c, what == PARTIAL_VALUES, temporary);
}

TF_Code tfc_infer_node(tfc_node *node, bool trusts_declarations, TF_Status *status) {
    forget_outputs(node);
    if (!node->op || !node->op->shape)
        return TF_OK;
    tfc_region temporary = {0};
    tfc_infer c = {.node = node,
                   .attrs = node->attrs,
                   .data = node->op->data,
                   .input_count = node->input_count,
                   .output_count = node->output_count,
                   .in = tfc_input_facts(node, &temporary),
                   .out = node->outputs,
                   .region = &node->graph->region,
                   .status = status,
                   .trusts_declarations = trusts_declarations};
    TF_Code code = infer(&c, &temporary);
    tfc_region_free(&temporary);
    if (code == TF_OK)
        return TF_OK;
    forget_outputs(node);
    return tfc_blame_node(node, status);
}
