/* Names, adds and types the nodes of a builder. */
#include "graph/builder.h"

#include "graph/user_graph.h"
#include "tensor/convert.h"

static bool has_failed(const tfc_builder *b) {
    return b->status->code != TF_OK;
}

static void *or_fail(tfc_builder *b, void *memory) {
    if (!memory && !has_failed(b))
        tfc_status_set_out_of_memory(b->status);
    return memory;
}

TF_Code tfc_builder_finish(tfc_builder *b) {
    tfc_map_free(&b->counts);
    tfc_region_free(&b->region);
    return b->status->code;
}

void *tfc_builder_alloc(tfc_builder *b, size_t count, size_t size) {
    return or_fail(b, tfc_region_alloc(&b->region, count, size));
}

/* SCOPE/Mul, SCOPE/Mul_1 and so on. */
static const char *next_name(tfc_builder *b, const char *type) {
    size_t *count = tfc_map_get(&b->counts, tfc_bytes_of(type));
    if (count)
        return or_fail(b, tfc_region_printf(&b->region, "%s/%s_%zu", b->scope, type, ++*count));
    count = tfc_region_new(&b->region, size_t, 1);
    bool is_counted = count && tfc_map_put(&b->counts, tfc_bytes_of(type), count);
    return or_fail(b, is_counted ? tfc_region_printf(&b->region, "%s/%s", b->scope, type) : NULL);
}

tfc_output tfc_build(tfc_builder *b, const char *type, tfc_attrs attrs, int input_count, const tfc_output *inputs) {
    tfc_node_spec spec = {type, next_name(b, type), .attrs = attrs, .input_count = input_count, .inputs = inputs};
    tfc_node *node;
    if (has_failed(b) || tfc_graph_add_user_node(b->graph, &spec, &node, b->status) != TF_OK)
        return TFC_NO_OUTPUT;
    return (tfc_output){node, 0};
}

tfc_attrs tfc_shared_attrs(tfc_builder *b, const tfc_node *node, const char *type) {
    const tfc_op_def *def;
    tfc_attr *shared = tfc_builder_alloc(b, (size_t)node->attrs.count, sizeof *shared);
    if (has_failed(b) || tfc_library_find_signature(b->graph->library, type, &def, b->status) != TF_OK)
        return (tfc_attrs){0};
    int count = 0;
    for (int i = 0; i < node->attrs.count; i++) {
        const tfc_attr *attr = &node->attrs.items[i];
        if (attr->value.type != TF_ATTR_TYPE && strcmp(attr->name, "N") != 0 && tfc_op_def_attr(def, attr->name))
            shared[count++] = *attr;
    }
    return (tfc_attrs){count, shared};
}

static tfc_output constant(tfc_builder *b, TF_DataType dtype, tfc_shape shape, TF_DataType given_dtype,
                           const void *given) {
    tfc_tensor *value;
    if (has_failed(b) || tfc_tensor_new(dtype, shape, &value, b->status) != TF_OK)
        return TFC_NO_OUTPUT;
    if (!tfc_convert(value->count, given_dtype, given, dtype, value->data))
        tfc_status_set(b->status, TF_INVALID_ARGUMENT, "%s is not a type of number", tfc_dtype_name(dtype));
    tfc_output output =
        tfc_build(b, "Const", TFC_ATTRS(TFC_TYPE_ATTR("dtype", dtype), TFC_TENSOR_ATTR("value", value)), 0, NULL);
    tfc_tensor_release(value);
    return output;
}

tfc_output tfc_number(tfc_builder *b, tfc_output like, double value) {
    return constant(b, tfc_dtype_of(like), TFC_SCALAR, TF_DOUBLE, &value);
}

tfc_output tfc_int(tfc_builder *b, int value) {
    return constant(b, TF_INT32, TFC_SCALAR, TF_INT32, &(int32_t){value});
}

tfc_output tfc_ints(tfc_builder *b, tfc_shape values) {
    return constant(b, TF_INT32, TFC_SHAPE(values.rank), TF_INT64, values.dims);
}

tfc_output tfc_cast(tfc_builder *b, tfc_output x, TF_DataType dtype) {
    return tfc_dtype_of(x) == dtype ? x : TFC_BUILD_WITH(b, "Cast", TFC_ATTRS(TFC_TYPE_ATTR("DstT", dtype)), x);
}

tfc_output tfc_conjugate(tfc_builder *b, tfc_output x) {
    return tfc_dtype_is(tfc_dtype_of(x), TFC_COMPLEXES) ? TFC_BUILD(b, "Conj", x) : x;
}
