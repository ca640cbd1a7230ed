/* Binding and running one node. Widening of half and bfloat16 happens here, so that kernels need not know of it. */
#include "op/evaluate.h"

static bool is_half(const tfc_fact *fact) {
    return !fact->is_ref && tfc_dtype_is(fact->dtype, TFC_HALVES);
}

static bool has_half(const tfc_fact *facts, int count) {
    for (int i = 0; i < count; i++)
        if (is_half(&facts[i]))
            return true;
    return false;
}

static TF_Code widen_tensor(const tfc_isa *isa, const tfc_tensor **tensor, tfc_region *region, TF_Status *status) {
    tfc_tensor *wide;
    TFC_TRY(tfc_tensor_new(TF_FLOAT, (*tensor)->shape, &wide, status));
    tfc_convert_many(isa, wide->count, (*tensor)->dtype, (*tensor)->data, TF_FLOAT, wide->data);
    *tensor = wide;
    return tfc_region_defer(region, tfc_tensor_release, wide) ? TF_OK : tfc_out_of_memory(status);
}

static TF_Code widen_facts(tfc_infer *c, const tfc_fact *facts, int count, tfc_fact **out) {
    tfc_fact *wide = tfc_region_copy(c->region, facts, (size_t)count * sizeof *facts);
    if (!wide)
        return tfc_out_of_memory(c->status);
    for (int i = 0; i < count; i++) {
        if (!is_half(&wide[i]))
            continue;
        wide[i].dtype = TF_FLOAT;
        if (wide[i].value)
            TFC_TRY(widen_tensor(c->runtime->isa, &wide[i].value, c->region, c->status));
    }
    *out = wide;
    return TF_OK;
}

static TF_Code prepare(tfc_infer *c, tfc_bound_op *bound) {
    const tfc_op *op = c->node->op;
    const tfc_fact *inputs = c->in;
    if ((op->flags & TFC_OP_WIDENS) && (has_half(c->in, c->input_count) || has_half(c->out, c->output_count))) {
        tfc_fact *wide_inputs;
        TFC_TRY(widen_facts(c, c->in, c->input_count, &wide_inputs));
        TFC_TRY(widen_facts(c, c->out, c->output_count, &c->out));
        c->in = wide_inputs;
        bound->wide_outputs = c->out;
    }
    if (op->prepare)
        TFC_TRY(op->prepare(c));
    for (int i = 0; c->views && bound->wide_outputs && i < c->output_count; i++)
        if (is_half(&inputs[c->views[i].input]))
            c->views[i].offset /= 2;
    return TF_OK;
}

static TF_Code bind(tfc_infer *c, tfc_bound_op *bound) {
    const tfc_op *op = c->node->op;
    if (!op || (op->flags & TFC_OP_NEEDS_PLAN))
        return tfc_fail(c->status, TF_NOT_FOUND, "this build has no kernel for the op");
    tfc_reset_outputs(c->node, c->out);
    *bound = (tfc_bound_op){.outputs = c->out};
    if (op->shape)
        TFC_TRY(op->shape(c));
    if (!c->missed_value)
        TFC_TRY(prepare(c, bound));
    bound->state = c->state;
    bound->views = c->views;
    bound->parts = c->parts;
    bound->is_packed = c->is_packed;
    bound->flops = c->flops;
    bound->is_ready = !c->missed_value;
    bound->is_reusable = !c->used_varying_value;
    return TF_OK;
}

TF_Code tfc_bind_node(const tfc_node *node, const tfc_fact *inputs, tfc_fact *outputs, tfc_runtime *runtime,
                      tfc_region *region, tfc_bound_op *out, TF_Status *status) {
    tfc_infer c = {.node = node,
                   .attrs = node->attrs,
                   .data = node->op ? node->op->data : NULL,
                   .input_count = node->input_count,
                   .output_count = node->output_count,
                   .in = inputs,
                   .out = outputs,
                   .region = region,
                   .status = status,
                   .runtime = runtime};
    return bind(&c, out) == TF_OK ? TF_OK : tfc_blame_node(node, status);
}

void tfc_run_scope_free(tfc_run_scope *scope) {
    tfc_store_clear(&scope->resources);
    tfc_region_free(&scope->scratch);
    tfc_region_free(&scope->binding);
}

tfc_call tfc_call_in(tfc_run_scope *scope, TF_Status *status) {
    return (tfc_call){.isa = scope->runtime->isa,
                      .pool = scope->runtime->pool,
                      .runtime = scope->runtime,
                      .run_resources = &scope->resources,
                      .scratch = &scope->scratch,
                      .interruption = &scope->interruption,
                      .functions = &scope->functions,
                      .status = status};
}

static TF_Code make_views(const tfc_view *views, const tfc_call *k) {
    for (int i = 0; i < k->output_count; i++) {
        const tfc_tensor *base = k->in[views[i].input];
        const tfc_fact *fact = &k->out_facts[i];
        /* A handle passes as it is, even where the graph calls it a string or a reference. */
        bool is_disguised = base->dtype == TF_RESOURCE && fact->dtype != TF_RESOURCE;
        if (is_disguised || (base->dtype == fact->dtype && tfc_shape_equal(base->shape, fact->shape)))
            k->out[i] = tfc_tensor_retain(base);
        else
            TFC_TRY(tfc_tensor_view(base, views[i].offset, fact->dtype, fact->shape, &k->out[i], k->status));
    }
    return TF_OK;
}

/* What a kernel takes out of a resource or a variant may be of any type, and the next kernel would trust it. */
static TF_Code check_output_types(const tfc_call *k) {
    for (int i = 0; i < k->output_count; i++)
        if (!k->out_facts[i].is_ref && k->out[i]->dtype != k->out_facts[i].dtype)
            return tfc_invalid(k, "output %d is of type %s, where the graph says %s", i,
                               tfc_dtype_name(k->out[i]->dtype), tfc_dtype_name(k->out_facts[i].dtype));
    return TF_OK;
}

static TF_Code run_kernel(const tfc_call *k) {
    const tfc_op *op = k->node->op;
    if (op->flags & TFC_OP_MAKES_OUTPUTS) {
        TFC_TRY(op->run(k));
        return check_output_types(k);
    }
    for (int i = 0; i < k->output_count; i++)
        if (!k->out[i])
            TFC_TRY(tfc_new_output(k, i, k->out_facts[i].shape));
    return op->run(k);
}

static TF_Code narrow_output(const tfc_call *k, int output, const tfc_tensor *wide) {
    if (!k->out[output])
        TFC_TRY(tfc_new_output(k, output, wide->shape));
    tfc_convert_many(k->isa, wide->count, TF_FLOAT, wide->data, k->out[output]->dtype, k->out[output]->data);
    return TF_OK;
}

static TF_Code run_widened(const tfc_bound_op *bound, const tfc_call *k) {
    const tfc_tensor **inputs = tfc_region_copy(k->scratch, k->in, (size_t)k->input_count * sizeof(tfc_tensor *));
    tfc_tensor **outputs = tfc_region_new(k->scratch, tfc_tensor *, (size_t)k->output_count);
    if (!inputs || !outputs)
        return tfc_out_of_memory(k->status);
    for (int i = 0; i < k->input_count; i++)
        if (tfc_dtype_is(inputs[i]->dtype, TFC_HALVES) && !(bound->is_packed && bound->is_packed[i]))
            TFC_TRY(widen_tensor(k->isa, &inputs[i], k->scratch, k->status));
    for (int i = 0; i < k->output_count; i++)
        outputs[i] = is_half(&k->out_facts[i]) ? NULL : k->out[i];

    tfc_call wide = *k;
    wide.in = inputs;
    wide.out = outputs;
    wide.out_facts = bound->wide_outputs;
    TF_Code code = run_kernel(&wide);
    for (int i = 0; i < k->output_count; i++) {
        if (!is_half(&k->out_facts[i])) {
            k->out[i] = outputs[i];
            continue;
        }
        if (code == TF_OK)
            code = narrow_output(k, i, outputs[i]);
        tfc_tensor_release(outputs[i]);
    }
    return code;
}

TF_Code tfc_invoke(const tfc_bound_op *bound, const tfc_call *k) {
    TF_Code code = bound->views          ? make_views(bound->views, k)
                   : bound->wide_outputs ? run_widened(bound, k)
                                         : run_kernel(k);
    if (tfc_region_is_used(k->scratch))
        tfc_region_reset(k->scratch);
    return code == TF_OK ? TF_OK : tfc_blame_node(k->node, k->status);
}

/* Replaces by copies those outputs that are views of borrowed inputs. */
static TF_Code keep_outputs(tfc_tensor **outputs, int count, TF_Status *status) {
    for (int i = 0; i < count; i++)
        if (outputs[i]->borrowed)
            TFC_TRY(tfc_tensor_unshare(&outputs[i], status));
    return TF_OK;
}

static TF_Code bind_and_invoke(const tfc_node *node, const tfc_tensor *const *inputs, tfc_run_scope *scope,
                               tfc_region *region, tfc_tensor **outputs, TF_Status *status) {
    tfc_fact *facts = tfc_region_new(region, tfc_fact, (size_t)node->input_count + (size_t)node->output_count);
    if (!facts)
        return tfc_out_of_memory(status);
    for (int i = 0; i < node->input_count; i++)
        facts[i] = tfc_fact_of_tensor(inputs[i], false);
    tfc_bound_op bound = {0};
    TFC_TRY(tfc_bind_node(node, facts, facts + node->input_count, scope->runtime, region, &bound, status));
    tfc_call k = tfc_call_in(scope, status);
    tfc_aim_call(&k, node, &bound);
    k.in = inputs;
    k.out = outputs;
    TFC_TRY(tfc_invoke(&bound, &k));
    return keep_outputs(outputs, node->output_count, status);
}

TF_Code tfc_evaluate(const tfc_node *node, const tfc_tensor *const *inputs, tfc_run_scope *scope, tfc_tensor **outputs,
                     TF_Status *status) {
    for (int i = 0; i < node->output_count; i++)
        outputs[i] = NULL;
    TF_Code code = bind_and_invoke(node, inputs, scope, &scope->binding, outputs, status);
    tfc_region_reset(&scope->binding);
    if (code != TF_OK)
        tfc_release_tensors(outputs, (size_t)node->output_count);
    return code;
}
