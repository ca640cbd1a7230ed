/* Making datasets from the inputs and attributes of their nodes. */
#include "ops/data/dataset.h"

#include <inttypes.h>

#include "base/limits.h"

void tfc_dataset_finish(tfc_object *object) {
    tfc_region_free(&((tfc_dataset *)object)->region);
}

TF_Code tfc_dataset_new(const tfc_dataset_kind *kind, tfc_dataset **slot, TF_Status *status) {
    tfc_dataset *dataset = tfc_object_new(&kind->class_);
    if (!dataset)
        return tfc_out_of_memory(status);
    dataset->kind = kind;
    dataset->cardinality = TFC_UNKNOWN_CARDINALITY;
    tfc_object_release(*slot);
    *slot = dataset;
    return TF_OK;
}

TF_Code tfc_dataset_in(const tfc_tensor *tensor, const tfc_dataset **out, TF_Status *status) {
    const tfc_object *object =
        tensor->dtype == TF_VARIANT && tensor->shape.rank == 0 ? *(tfc_object **)tensor->data : NULL;
    if (!object || object->class_->finish != tfc_dataset_finish)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "a dataset is expected, not %s of shape %s",
                        object ? object->class_->name : tfc_dtype_name(tensor->dtype), TFC_SHAPE_TEXT(tensor->shape));
    *out = (const tfc_dataset *)object;
    return TF_OK;
}

TF_Code tfc_dataset_keep(tfc_dataset *dataset, const tfc_tensor *tensor, const tfc_tensor **out, TF_Status *status) {
    TFC_TRY(tfc_will_hold(dataset, tensor, status));
    dataset->object.depth = TFC_MAX(dataset->object.depth, tfc_depth_to_hold(tensor));
    if (dataset->object.depth > TFC_MAX_DATASET_DEPTH)
        return tfc_fail(status, TF_RESOURCE_EXHAUSTED, "datasets nest deeper than the limit of %d",
                        TFC_MAX_DATASET_DEPTH);
    tfc_tensor *kept;
    TFC_TRY(tfc_tensor_keep(tensor, &kept, status));
    *out = kept;
    return tfc_region_defer(&dataset->region, tfc_tensor_release, kept) ? TF_OK : tfc_out_of_memory(status);
}

static tfc_span argument_span(const tfc_call *k, const char *name) {
    const tfc_op_def *def = k->node->def;
    const tfc_arg_def *arg = tfc_find_arg(def->inputs, def->input_count, tfc_bytes_of(name));
    return arg ? tfc_node_arg_span(k->node, def->inputs, arg) : (tfc_span){-1, 0};
}

int tfc_argument_index(const tfc_call *k, const char *name) {
    return argument_span(k, name).first;
}

TF_Code tfc_keep_argument(const tfc_call *k, tfc_dataset *dataset, const char *name, tfc_tuple *out) {
    tfc_span span = argument_span(k, name);
    const tfc_tensor **items = tfc_region_new(&dataset->region, const tfc_tensor *, (size_t)span.count);
    if (!items)
        return tfc_out_of_memory(k->status);
    for (int i = 0; i < span.count; i++)
        TFC_TRY(tfc_dataset_keep(dataset, k->in[span.first + i], &items[i], k->status));
    *out = (tfc_tuple){span.count, items};
    return TF_OK;
}

TF_Code tfc_keep_datasets(const tfc_call *k, tfc_dataset *dataset, const char *name, const tfc_dataset ***out,
                          int *count) {
    tfc_tuple kept;
    TFC_TRY(tfc_keep_argument(k, dataset, name, &kept));
    if (!(*out = tfc_region_new(&dataset->region, const tfc_dataset *, (size_t)kept.count)))
        return tfc_out_of_memory(k->status);
    for (int i = 0; i < kept.count; i++)
        TFC_TRY(tfc_dataset_in(kept.items[i], &(*out)[i], k->status));
    *count = kept.count;
    return TF_OK;
}

TF_Code tfc_int_argument(const tfc_call *k, const char *name, int64_t least, int64_t *value) {
    int index = tfc_argument_index(k, name);
    if (index < 0)
        return TF_OK;
    const tfc_tensor *scalar = k->in[index];
    if (scalar->shape.rank != 0)
        return tfc_invalid(k, "%s must be a scalar, but has shape %s", name, TFC_SHAPE_TEXT(scalar->shape));
    *value = scalar->dtype == TF_BOOL ? *(const bool *)scalar->data : tfc_tensor_int(scalar, 0);
    if (*value < least)
        return tfc_invalid(k, "%s must be at least %" PRId64 ", not %" PRId64, name, least, *value);
    return TF_OK;
}

static TF_Code keep_input(const tfc_call *k, tfc_dataset *dataset, const tfc_dataset *input) {
    const tfc_tensor given = tfc_borrowed_tensor(TF_VARIANT, TFC_SCALAR, &input), *kept;
    int index = tfc_argument_index(k, "input_dataset");
    if (!input && index < 0)
        return TF_OK;
    TFC_TRY(tfc_dataset_keep(dataset, input ? &given : k->in[index], &kept, k->status));
    return tfc_dataset_in(kept, &dataset->input, k->status);
}

static TF_Code set_structure(const tfc_call *k, tfc_dataset *dataset) {
    tfc_structure_source source = dataset->kind->structure;
    tfc_structure *structure = &dataset->structure;
    if (source == TFC_AS_DECLARED || source == TFC_INPUT_TYPES)
        TFC_TRY(tfc_declared_structure(k->attrs, &dataset->region, structure, k->status));
    if (source == TFC_AS_INPUT || source == TFC_INPUT_TYPES) {
        const tfc_shape *declared = structure->width == dataset->input->structure.width ? structure->shapes : NULL;
        *structure = dataset->input->structure;
        if (source == TFC_INPUT_TYPES)
            structure->shapes = declared;
    }
    return TF_OK;
}

TF_Code tfc_dataset_from_node(const tfc_call *k, const tfc_dataset_kind *kind, const tfc_dataset *input,
                              tfc_dataset **slot) {
    TFC_TRY(tfc_dataset_new(kind, slot, k->status));
    tfc_dataset *dataset = *slot;
    TFC_TRY(keep_input(k, dataset, input));
    TFC_TRY(set_structure(k, dataset));
    return kind->set_up ? kind->set_up(k, dataset) : TF_OK;
}

TF_Code tfc_dataset_run(const tfc_call *k) {
    return tfc_dataset_from_node(k, k->data, NULL, k->out[0]->data);
}

/* ---- Structures ---- */

TF_Code tfc_declared_structure(tfc_attrs attrs, tfc_region *region, tfc_structure *out, TF_Status *status) {
    const char *name = tfc_attr_find(attrs, "output_types") ? "output_types" : "Toutput_types";
    tfc_attr_value types = tfc_attr_list(attrs, name, TF_ATTR_TYPE);
    tfc_attr_value shapes = tfc_attr_list(attrs, "output_shapes", TF_ATTR_SHAPE);
    if (shapes.count != types.count && shapes.count > 0)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "there are %d output_shapes for %d %s", shapes.count, types.count,
                        name);
    if (region) {
        const tfc_attr_value borrowed_types = types, borrowed_shapes = shapes;
        TFC_TRY(tfc_attr_value_copy(region, &borrowed_types, &types, status));
        TFC_TRY(tfc_attr_value_copy(region, &borrowed_shapes, &shapes, status));
    }
    *out = (tfc_structure){types.count, types.types, shapes.count > 0 ? shapes.shapes : NULL};
    return TF_OK;
}

static TF_Code match_component(TF_DataType dtype, tfc_shape shape, tfc_structure wanted, int i, TF_Status *status) {
    if (dtype == wanted.types[i] && tfc_shape_compatible(shape, tfc_component_shape(wanted, i)))
        return TF_OK;
    return tfc_fail(status, TF_INVALID_ARGUMENT, "component %d is %s of shape %s, where %s of shape %s is expected", i,
                    tfc_dtype_name(dtype), TFC_SHAPE_TEXT(shape), tfc_dtype_name(wanted.types[i]),
                    TFC_SHAPE_TEXT(tfc_component_shape(wanted, i)));
}

TF_Code tfc_match_structure(tfc_structure actual, tfc_structure wanted, TF_Status *status) {
    if (actual.width != wanted.width)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the elements have %d components, where %d are expected",
                        actual.width, wanted.width);
    for (int i = 0; i < wanted.width; i++)
        TFC_TRY(match_component(actual.types[i], tfc_component_shape(actual, i), wanted, i, status));
    return TF_OK;
}

TF_Code tfc_match_element(tfc_tensor *const *element, tfc_structure wanted, TF_Status *status) {
    for (int i = 0; i < wanted.width; i++)
        TFC_TRY(match_component(element[i]->dtype, element[i]->shape, wanted, i, status));
    return TF_OK;
}
