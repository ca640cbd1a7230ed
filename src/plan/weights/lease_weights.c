/* A computed weight is remembered by the largest of those that it comes from, and so ends with that one. */
#include "op/evaluate.h"
#include "plan/weights/formula.h"
#include "tensor/weight.h"

/* Parts of formulas up to this size are computed once, however many formulas share them. */
enum { MOST_REMEMBERED_ELEMENTS = 1 << 14 };

typedef struct leasing {
    const tfc_formulas *formulas;
    tfc_lease *lease;
    tfc_run_scope scope;
    tfc_region region;
    tfc_tensor **parts; /* By index. */
    TF_Status *status;
} leasing;

static bool fits(const tfc_formula *formula, const tfc_tensor *value) {
    if (!value)
        return formula->dtype == TFC_NO_DTYPE;
    return value->dtype == formula->dtype && tfc_shape_equal(value->shape, formula->shape);
}

static TF_Code take_variables(leasing *l, bool *all_fit) {
    for (size_t i = 0; i < l->formulas->all.count; i++) {
        const tfc_formula *formula = l->formulas->all.items[i];
        if (!formula->variable)
            continue;
        TFC_TRY(tfc_variable_lease(formula->variable, l->lease, &l->lease->weights[i], l->status));
        if (fits(formula, l->lease->weights[i]))
            continue;
        *all_fit = false;
        if (formula->dtype != TFC_NO_DTYPE)
            atomic_fetch_add(&formula->variable->reshapes, 1);
    }
    return TF_OK;
}

/* The weights at the leaves of a formula. */
typedef struct sources {
    const tfc_tensor *owner;
    bool owner_is_variable;
    uint64_t version; /* A variable's next weight has a higher serial, so the sum only grows. */
} sources;

/* A variable owns before any constant, because its graph may outlast the session. */
static void find_sources(const leasing *l, const tfc_formula *formula, sources *found) {
    for (int i = 0; formula->node && i < formula->node->input_count; i++)
        find_sources(l, formula->inputs[i], found);
    const bool is_variable = formula->variable != NULL;
    const tfc_tensor *leaf = is_variable ? l->lease->weights[formula->index] : formula->constant;
    if (!leaf || !tfc_tensor_is_weight(leaf))
        return;
    found->version += tfc_weight_serial(leaf);
    if (!found->owner || is_variable > found->owner_is_variable ||
        (is_variable == found->owner_is_variable && leaf->count > found->owner->count)) {
        found->owner = leaf;
        found->owner_is_variable = is_variable;
    }
}

static TF_Code compute(leasing *l, const tfc_formula *formula, tfc_tensor **out);

/* `tensors` has room for the inputs and then the outputs, which the caller releases. */
static TF_Code run_node(leasing *l, const tfc_formula *formula, tfc_tensor **tensors, tfc_tensor **out) {
    const tfc_node *node = formula->node;
    tfc_tensor **outputs = tensors + node->input_count;
    for (int i = 0; i < node->input_count; i++)
        TFC_TRY(compute(l, formula->inputs[i], &tensors[i]));
    TFC_TRY(tfc_evaluate(node, (const tfc_tensor *const *)tensors, &l->scope, outputs, l->status));
    if (!fits(formula, outputs[formula->output]))
        return tfc_fail(l->status, TF_INTERNAL, "node '%s' does not have the shape that it promised", node->name);
    *out = tfc_tensor_retain(outputs[formula->output]);
    return TF_OK;
}

/* The length of a formula's key limits how deep this recurses. */
static TF_Code compute(leasing *l, const tfc_formula *formula, tfc_tensor **out) {
    if (!formula->node)
        return tfc_tensor_read(formula->variable ? l->lease->weights[formula->index] : formula->constant, out,
                               l->status);
    if (l->parts[formula->index])
        return tfc_tensor_read(l->parts[formula->index], out, l->status);
    const size_t count = (size_t)formula->node->input_count + (size_t)formula->node->output_count;
    tfc_tensor **tensors = tfc_region_new(&l->region, tfc_tensor *, count);
    if (!tensors)
        return tfc_out_of_memory(l->status);
    const TF_Code code = run_node(l, formula, tensors, out);
    tfc_release_tensors(tensors, count);
    if (code == TF_OK && (*out)->count <= MOST_REMEMBERED_ELEMENTS)
        l->parts[formula->index] = tfc_tensor_retain(*out);
    return code;
}

static TF_Code take_computed(leasing *l, const tfc_formula *formula) {
    tfc_tensor **weight = &l->lease->weights[formula->index];
    sources found = {0};
    find_sources(l, formula, &found);
    const tfc_derivation derivation = {formula->key, found.version};
    if ((*weight = tfc_weight_find_derived(found.owner, derivation)))
        return TF_OK;
    TFC_TRY(compute(l, formula, weight));
    TFC_TRY(tfc_make_weight(weight, l->status));
    return tfc_weight_add_derived(found.owner, derivation, *weight, l->status);
}

static TF_Code take_all(leasing *l, bool *all_fit) {
    const size_t count = l->formulas->all.count;
    if (!l->lease || !(l->parts = tfc_region_new(&l->region, tfc_tensor *, count)))
        return tfc_out_of_memory(l->status);
    TF_Code code = take_variables(l, all_fit);
    for (size_t i = 0; code == TF_OK && *all_fit && i < count; i++)
        if (l->formulas->all.items[i]->is_used && l->formulas->all.items[i]->node)
            code = take_computed(l, l->formulas->all.items[i]);
    tfc_release_tensors(l->parts, count);
    return code;
}

TF_Code tfc_lease_weights(const tfc_formulas *formulas, tfc_runtime *runtime, tfc_lease **out, TF_Status *status) {
    leasing l = {formulas, tfc_lease_new(formulas->all.count), tfc_run_scope_of(runtime), .status = status};
    bool all_fit = true;
    const TF_Code code = take_all(&l, &all_fit);
    tfc_run_scope_free(&l.scope);
    tfc_region_free(&l.region);
    *out = code == TF_OK && all_fit ? l.lease : NULL;
    if (l.lease && !*out) {
        tfc_lease_revoke(l.lease);
        tfc_lease_leave(l.lease);
        tfc_lease_release(l.lease);
    }
    return code;
}
