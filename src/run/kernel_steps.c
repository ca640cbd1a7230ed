/* The steps that call an op's kernel. */
#include "run/steps.h"

/* Steps that were bound in advance would read past the end of a tensor that is not as they were promised. */
static TF_Code check_shapes(const tfc_call *k) {
    for (int i = 0; i < k->output_count; i++) {
        const tfc_fact *promised = &k->node->outputs[i];
        if (k->out[i]->dtype == TF_RESOURCE || tfc_shape_compatible(promised->shape, k->out[i]->shape))
            continue;
        tfc_status_set(k->status, TF_INVALID_ARGUMENT, "output %d has shape %s, where the graph implies %s", i,
                       TFC_SHAPE_TEXT(k->out[i]->shape), TFC_SHAPE_TEXT(promised->shape));
        return tfc_blame_node(k->node, k->status);
    }
    return TF_OK;
}

TF_Code tfc_run_bound(tfc_step *step, tfc_run *run) {
    (void)run;
    TFC_TRY(tfc_invoke(&step->binding, &step->call));
    return step->checks_shapes ? check_shapes(&step->call) : TF_OK;
}

static bool still_fits(const tfc_fact *bound, const tfc_call *k) {
    for (int i = 0; i < k->input_count; i++)
        if (!bound[i].is_ref && !tfc_shape_equal(bound[i].shape, k->in[i]->shape))
            return false;
    return true;
}

/* What the plan knows of each input, made exact by the tensor at hand. */
static tfc_fact *actual_facts(const tfc_call *k, tfc_region *region) {
    tfc_fact *facts = tfc_input_facts(k->node, region);
    for (int i = 0; facts && i < k->input_count; i++) {
        const tfc_tensor *input = k->in[i];
        if (facts[i].is_ref || facts[i].is_constant)
            continue;
        facts[i].value = input;
        facts[i].is_partial = false;
        facts[i].shape.rank = input->shape.rank;
        facts[i].shape.dims = tfc_region_copy(region, input->shape.dims, (size_t)input->shape.rank * sizeof(int64_t));
        if (!facts[i].shape.dims)
            return NULL;
    }
    return facts;
}

/* The old binding lasts until the new one is made, so that the two can share packed weights. */
static TF_Code rebind(tfc_step *step, tfc_run *run) {
    tfc_late_binding *late = step->late;
    tfc_region old = late->region;
    late->region = late->spare;
    late->inputs = NULL;
    const tfc_fact *facts = actual_facts(&step->call, &late->region);
    TF_Code code =
        facts ? tfc_bind_node(step->call.node, facts, run->scope.runtime, &late->region, &step->binding, &run->status)
              : tfc_out_of_memory(&run->status);
    tfc_region_reset(&old);
    late->spare = old;
    TFC_TRY(code);
    late->inputs = step->binding.is_reusable ? facts : NULL;
    step->call.state = step->binding.state;
    step->call.out_facts = step->binding.outputs;
    return TF_OK;
}

TF_Code tfc_run_unbound(tfc_step *step, tfc_run *run) {
    if (!step->late->inputs || !still_fits(step->late->inputs, &step->call))
        TFC_TRY(rebind(step, run));
    TFC_TRY(tfc_run_bound(step, run));
    /* The layout did not foresee these views, and may soon reuse the memory behind them. */
    return step->binding.views ? tfc_keep_outputs(step->call.out, step->call.output_count, &run->status) : TF_OK;
}
