/* Whole values are found by running the kernel. So are partial ones, through ops that only move their elements. */
#include "base/os/float_mode.h"
#include "op/evaluate.h"
#include "op/follow.h"
#include "tensor/weight.h"

static bool is_small(const tfc_fact *fact) {
    const int64_t count = tfc_shape_count(fact->shape);
    return count >= 0 && count <= TFC_MOST_VISIBLE_ELEMENTS && !fact->is_ref && !tfc_dtype_is(fact->dtype, TFC_OBJECTS);
}

static bool is_integer(const tfc_fact *fact) {
    return fact->dtype == TF_INT32 || fact->dtype == TF_INT64;
}

static bool holds_only_numbers(const tfc_tensor *value) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a kernel that succeeds sets every output
    for (size_t i = 0; i < value->count; i++)
        if (!tfc_is_number(tfc_tensor_int(value, i)))
            return false;
    return true;
}

/* A constant must hold nothing that would pass for a symbol among partial values. */
static bool can_mix_with_symbols(const tfc_fact *fact) {
    return fact->is_constant ? !is_integer(fact) || holds_only_numbers(fact->value) : is_integer(fact);
}

typedef enum following { NOTHING, WHOLE_VALUES, PARTIAL_VALUES } following;

static following what_to_follow(const tfc_infer *c) {
    const unsigned flags = c->node->op->flags;
    if (!(flags & TFC_OP_PURE) || (flags & TFC_OP_NEEDS_PLAN) || c->missed_value || c->output_count == 0)
        return NOTHING;
    bool all_whole = true, some_known = c->input_count == 0, may_be_partial = true;
    for (int i = 0; i < c->input_count; i++)
        some_known |= c->in[i].value != NULL;
    for (int i = 0; i < c->output_count; i++) {
        if (!some_known || c->out[i].value || !is_small(&c->out[i]))
            return NOTHING;
        may_be_partial &= is_integer(&c->out[i]);
    }
    for (int i = 0; i < c->input_count; i++) {
        if (!is_small(&c->in[i]))
            return NOTHING;
        all_whole &= c->in[i].is_constant;
        may_be_partial &= can_mix_with_symbols(&c->in[i]);
    }
    return all_whole ? WHOLE_VALUES : may_be_partial ? PARTIAL_VALUES : NOTHING;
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

static TF_Code evaluate_alone(const tfc_node *node, const tfc_tensor *const *inputs, tfc_tensor **outputs,
                              TF_Status *status) {
    tfc_runtime runtime = tfc_bare_runtime();
    tfc_run_scope scope = tfc_run_scope_of(&runtime);
    tfc_float_mode host = tfc_float_mode_enter();
    TF_Code code = tfc_evaluate(node, inputs, &scope, outputs, status);
    tfc_float_mode_leave(host);
    tfc_run_scope_free(&scope);
    return code;
}

static TF_Code run_kernel(tfc_infer *c, following what, tfc_region *temporary) {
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
        const bool is_partial = what == PARTIAL_VALUES && !holds_only_numbers(outputs[i]);
        c->out[i] = tfc_fact_of_tensor(outputs[i], !is_partial);
        c->out[i].is_partial = is_partial;
    }
    return code;
}

TF_Code tfc_follow_values(tfc_infer *c) {
    const following what = what_to_follow(c);
    if (what == NOTHING)
        return TF_OK;
    if (what == PARTIAL_VALUES && !(c->node->op->flags & TFC_OP_MOVES_VALUES))
        return c->symbols ? tfc_follow_sizes(c) : TF_OK;
    tfc_region temporary = {0};
    const TF_Code code = run_kernel(c, what, &temporary);
    tfc_region_free(&temporary);
    return code;
}
