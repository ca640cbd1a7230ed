/* Keeping and calling closures. */
#include "ops/data/function.h"

static void release_library(void *library) {
    tfc_library_release(library);
}

TF_Code tfc_require_function(const tfc_call *k, const tfc_func_ref *function) {
    if (!tfc_library_has_function(k->node->graph->library, function->name))
        return tfc_fail(k->status, TF_NOT_FOUND, "there is no function named '%s'", function->name);
    return TF_OK;
}

TF_Code tfc_keep_closure(const tfc_call *k, tfc_dataset *dataset, const char *attr, const char *captured,
                         tfc_closure *out) {
    tfc_attr_value copy;
    TFC_TRY(tfc_attr_value_copy(&dataset->region, tfc_attr_find(k->attrs, attr), &copy, k->status));
    out->function = copy.funcs[0];
    TFC_TRY(tfc_require_function(k, &out->function));
    out->library = tfc_library_retain(k->node->graph->library);
    if (!tfc_region_defer(&dataset->region, release_library, out->library))
        return tfc_out_of_memory(k->status);
    return tfc_keep_argument(k, dataset, captured, &out->captured);
}

TF_Code tfc_apply(const tfc_call *k, const tfc_closure *closure, void *owner, tfc_tuple arguments, tfc_tensor **results,
                  int result_count) {
    int input_count = arguments.count + closure->captured.count;
    const tfc_tensor **inputs = tfc_calloc((size_t)input_count, sizeof(tfc_tensor *));
    if (!inputs)
        return tfc_out_of_memory(k->status);
    for (int i = 0; i < input_count; i++)
        inputs[i] = i < arguments.count ? arguments.items[i] : closure->captured.items[i - arguments.count];
    TF_Code code = tfc_call_function(
        k, &(tfc_invocation){closure->library, closure->function, input_count, result_count, inputs, results});
    tfc_free(inputs);
    for (int i = 0; code == TF_OK && owner && i < result_count; i++)
        code = tfc_will_hold(owner, results[i], k->status);
    return code;
}

TF_Code tfc_apply_for_number(const tfc_call *k, const tfc_closure *closure, tfc_tuple arguments, TF_DataType dtype,
                             int64_t *result) {
    tfc_tensor *scalar = NULL;
    TF_Code code = tfc_apply(k, closure, NULL, arguments, &scalar, 1);
    if (code == TF_OK && (scalar->dtype != dtype || scalar->shape.rank != 0))
        code = tfc_invalid(k, "function '%s' must give a scalar %s, not %s of shape %s", closure->function.name,
                           tfc_dtype_name(dtype), tfc_dtype_name(scalar->dtype), TFC_SHAPE_TEXT(scalar->shape));
    if (code == TF_OK)
        *result = dtype == TF_BOOL ? *(const bool *)scalar->data : tfc_tensor_int(scalar, 0);
    tfc_tensor_release(scalar);
    return code;
}

static TF_Code start_inner(const tfc_call *k, const tfc_tensor *made, const tfc_iterator *parent, tfc_iterator **slot) {
    const tfc_dataset *inner;
    const tfc_structure *wanted = &parent->dataset->structure;
    TFC_TRY(tfc_dataset_in(made, &inner, k->status));
    TFC_TRY(tfc_match_structure(inner->structure, (tfc_structure){wanted->width, wanted->types}, k->status));
    return tfc_iterator_start(k, inner, parent->place, slot);
}

TF_Code tfc_apply_for_iterator(const tfc_call *k, const tfc_closure *closure, const tfc_iterator *parent,
                               tfc_tuple arguments, tfc_iterator **slot) {
    tfc_tensor *made = NULL;
    TF_Code code = tfc_apply(k, closure, parent->place.owner, arguments, &made, 1);
    if (code == TF_OK)
        code = start_inner(k, made, parent, slot);
    tfc_tensor_release(made);
    return code;
}
