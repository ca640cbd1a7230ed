/* The steps that call an op's kernel. */
#include "run/steps.h"
#include "run/weight_readers.h"
#include "tensor/weight.h"

/* Steps that were bound in advance would read past the end of a tensor that is not as they were promised. */
static TF_Code check_shapes(const tfc_call *k, const tfc_fact *promised) {
    for (int i = 0; i < k->output_count; i++) {
        if (k->out[i]->dtype == TF_RESOURCE || tfc_shape_compatible(promised[i].shape, k->out[i]->shape))
            continue;
        tfc_status_set(k->status, TF_INVALID_ARGUMENT, "output %d has shape %s, where the graph implies %s", i,
                       TFC_SHAPE_TEXT(k->out[i]->shape), TFC_SHAPE_TEXT(promised[i].shape));
        return tfc_blame_node(k->node, k->status);
    }
    return TF_OK;
}

static bool still_fits(const tfc_late_op *late, const tfc_frame *frame, const tfc_step *step) {
    for (int i = 0; late->inputs && i < step->sources.count; i++)
        if (!late->inputs[i].is_ref && !tfc_shape_equal(late->inputs[i].shape, frame->inputs[i]->shape))
            return false;
    return late->inputs != NULL;
}

/* What the binding knows of each input, made exact by the tensor at hand. Room for the outputs' facts follows. */
static tfc_fact *actual_facts(const tfc_frame *frame, const tfc_step *step, tfc_region *region) {
    tfc_fact *facts = tfc_region_new(region, tfc_fact, (size_t)step->sources.count + (size_t)step->node->output_count);
    for (int i = 0; facts && i < step->sources.count; i++) {
        const tfc_tensor *input = frame->inputs[i];
        facts[i] = frame->binding->facts[step->sources.items[i]];
        if (facts[i].is_ref || facts[i].is_constant || facts[i].weight)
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

static TF_Code rebind(tfc_late_op *late, tfc_frame *frame, const tfc_step *step) {
    tfc_region_reset(&late->region);
    late->inputs = NULL;
    tfc_fact *facts = actual_facts(frame, step, &late->region);
    if (!facts)
        return tfc_out_of_memory(&frame->status);
    TFC_TRY(tfc_bind_node(step->node, facts, facts + step->sources.count, frame->scope.runtime, &late->region,
                          &late->op, &frame->status));
    if (!late->op.is_ready) /* Every value is at hand, so only a weight that could not be unpacked is missing. */
        return tfc_out_of_memory(&frame->status);
    if (tfc_runtime_rounds(frame->scope.runtime))
        tfc_release_last_read_weights(frame->binding, step, &late->op);
    late->inputs = late->op.is_reusable ? facts : NULL;
    return TF_OK;
}

static TF_Code bind_late(tfc_late_op *late, tfc_frame *frame, const tfc_step *step) {
    if (!still_fits(late, frame, step))
        TFC_TRY(rebind(late, frame, step));
    for (int i = 0; i < step->sources.count; i++)
        if (tfc_tensor_is_weight(frame->inputs[i]) && !(late->op.is_packed && late->op.is_packed[i]))
            TFC_TRY(tfc_weight_plain(frame->inputs[i], &frame->inputs[i], &frame->status));
    return TF_OK;
}

TF_Code tfc_run_kernel(tfc_frame *frame, const tfc_step *step, const tfc_bound_step *bound, const tfc_bound_op **op) {
    *op = &bound->op;
    if (bound->readiness == TFC_BOUND_LATE) {
        tfc_late_op *late = &frame->late_ops[bound->late_index];
        TFC_TRY(bind_late(late, frame, step));
        *op = &late->op;
    }
    tfc_call *k = &frame->call;
    tfc_aim_call(k, step->node, *op);
    k->out = &frame->slots[step->first_output];
    k->is_last_use = step->is_last_use;
    TFC_TRY(tfc_invoke(*op, k));
    return bound->checks_shapes ? check_shapes(k, &frame->binding->facts[step->first_output]) : TF_OK;
}
