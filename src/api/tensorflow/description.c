/* TF_OperationDescription: an operation under construction. */
#include <stdlib.h>

#include "api/attr_set.h"
#include "format/proto/graph_def.h"
#include "graph/user_graph.h"

static const char colocation_attr[] = "_class";

struct TF_OperationDescription {
    tfc_graph *graph;
    const char *type, *name, *device;
    tfc_attr_set attrs; /* Its region also holds the strings here, and its failure stands for the whole. */
    TFC_VECTOR(tfc_output) inputs;
    TFC_VECTOR(int) arg_lengths;
    TFC_VECTOR(bool) arg_is_list;
    TFC_VECTOR(tfc_node *) controls;
    TFC_VECTOR(tfc_bytes) colocation;
};

static tfc_attr_set *attrs_of(TF_OperationDescription *desc) {
    return desc ? &desc->attrs : NULL;
}

static void require_memory(TF_OperationDescription *desc, bool allocated) {
    if (!allocated)
        tfc_status_set_out_of_memory(&desc->attrs.failure);
}

static const char *keep_text(TF_OperationDescription *desc, const char *text) {
    const char *copy = tfc_region_strdup(&desc->attrs.region, text ? text : "");
    require_memory(desc, copy);
    return copy ? copy : "";
}

TF_OperationDescription *TF_NewOperation(TF_Graph *graph, const char *op_type, const char *oper_name) {
    TF_OperationDescription *desc = tfc_calloc(1, sizeof *desc);
    if (desc) {
        desc->graph = tfc_graph_of(graph);
        desc->type = keep_text(desc, op_type);
        desc->name = keep_text(desc, oper_name);
    }
    return desc;
}

TF_OperationDescription *TF_NewOperationLocked(TF_Graph *graph, const char *op_type, const char *oper_name) {
    return TF_NewOperation(graph, op_type, oper_name);
}

static void add_arg(TF_OperationDescription *desc, const TF_Output *inputs, int count, bool is_list) {
    if (!desc)
        return;
    require_memory(desc, tfc_vector_push(&desc->arg_lengths, count) && tfc_vector_push(&desc->arg_is_list, is_list));
    for (int i = 0; i < count; i++)
        require_memory(desc, tfc_vector_push(&desc->inputs, tfc_output_of(inputs[i])));
}

void TF_AddInput(TF_OperationDescription *desc, TF_Output input) {
    add_arg(desc, &input, 1, false);
}

void TF_AddInputList(TF_OperationDescription *desc, const TF_Output *inputs, int num_inputs) {
    add_arg(desc, inputs, num_inputs, true);
}

void TF_AddControlInput(TF_OperationDescription *desc, TF_Operation *input) {
    if (desc)
        require_memory(desc, tfc_vector_push(&desc->controls, tfc_node_of(input)));
}

void TF_SetDevice(TF_OperationDescription *desc, const char *device) {
    if (desc)
        desc->device = keep_text(desc, device);
}

static void colocate(TF_OperationDescription *desc, const char *mark, tfc_bytes name) {
    const char *group = tfc_region_printf(&desc->attrs.region, "%s%.*s", mark, (int)name.size, name.data);
    require_memory(desc, group && tfc_vector_push(&desc->colocation, tfc_bytes_of(group)));
}

void TF_ColocateWith(TF_OperationDescription *desc, TF_Operation *op) {
    if (desc && op)
        colocate(desc, "loc:@", tfc_bytes_of(tfc_node_of(op)->name));
}

/* Setting the colocation attribute replaces what TF_ColocateWith gathered, and later calls add to it. */
static bool sets_colocation(TF_OperationDescription *desc, const char *attr_name) {
    if (!desc || !attr_name || strcmp(attr_name, colocation_attr) != 0)
        return false;
    desc->colocation.count = 0;
    return true;
}

void TF_SetAttrString(TF_OperationDescription *desc, const char *attr_name, const void *value, size_t length) {
    tfc_attr_set_strings(attrs_of(desc), attr_name, false, 1, &value, &length);
}

void TF_SetAttrStringList(TF_OperationDescription *desc, const char *attr_name, const void *const *values,
                          const size_t *lengths, int num_values) {
    if (sets_colocation(desc, attr_name))
        for (int i = 0; i < num_values; i++)
            colocate(desc, "", tfc_api_bytes(values[i], lengths[i]));
    else
        tfc_attr_set_strings(attrs_of(desc), attr_name, true, num_values, values, lengths);
}

void TF_SetAttrInt(TF_OperationDescription *desc, const char *attr_name, int64_t value) {
    tfc_attr_set_put(attrs_of(desc), attr_name, TF_ATTR_INT, false, 1, &value);
}

void TF_SetAttrIntList(TF_OperationDescription *desc, const char *attr_name, const int64_t *values, int num_values) {
    tfc_attr_set_put(attrs_of(desc), attr_name, TF_ATTR_INT, true, num_values, values);
}

void TF_SetAttrFloat(TF_OperationDescription *desc, const char *attr_name, float value) {
    tfc_attr_set_put(attrs_of(desc), attr_name, TF_ATTR_FLOAT, false, 1, &value);
}

void TF_SetAttrFloatList(TF_OperationDescription *desc, const char *attr_name, const float *values, int num_values) {
    tfc_attr_set_put(attrs_of(desc), attr_name, TF_ATTR_FLOAT, true, num_values, values);
}

void TF_SetAttrBool(TF_OperationDescription *desc, const char *attr_name, unsigned char value) {
    tfc_attr_set_bools(attrs_of(desc), attr_name, false, 1, &value);
}

void TF_SetAttrBoolList(TF_OperationDescription *desc, const char *attr_name, const unsigned char *values,
                        int num_values) {
    tfc_attr_set_bools(attrs_of(desc), attr_name, true, num_values, values);
}

void TF_SetAttrType(TF_OperationDescription *desc, const char *attr_name, TF_DataType value) {
    tfc_attr_set_put(attrs_of(desc), attr_name, TF_ATTR_TYPE, false, 1, &value);
}

void TF_SetAttrTypeList(TF_OperationDescription *desc, const char *attr_name, const TF_DataType *values,
                        int num_values) {
    tfc_attr_set_put(attrs_of(desc), attr_name, TF_ATTR_TYPE, true, num_values, values);
}

void TF_SetAttrShape(TF_OperationDescription *desc, const char *attr_name, const int64_t *dims, int num_dims) {
    tfc_attr_set_shapes(attrs_of(desc), attr_name, false, 1, &dims, &num_dims);
}

void TF_SetAttrShapeList(TF_OperationDescription *desc, const char *attr_name, const int64_t *const *dims,
                         const int *num_dims, int num_shapes) {
    tfc_attr_set_shapes(attrs_of(desc), attr_name, true, num_shapes, dims, num_dims);
}

static void set_shape_protos(TF_OperationDescription *desc, const char *name, bool is_list, int count,
                             const void *const *protos, const size_t *sizes, TF_Status *status) {
    if (!tfc_enter(desc, "operation", status))
        return;
    tfc_shape *shapes = tfc_attr_set_alloc(&desc->attrs, count, sizeof *shapes);
    for (int i = 0; shapes && i < count; i++)
        if (tfc_decode_shape(tfc_api_bytes(protos[i], sizes[i]), &desc->attrs.region, &shapes[i], status) != TF_OK)
            return;
    tfc_attr_set_put(&desc->attrs, name, TF_ATTR_SHAPE, is_list, count, shapes);
    tfc_attr_set_report(&desc->attrs, status);
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription *desc, const char *attr_name, const void *proto,
                                size_t proto_len, TF_Status *status) {
    set_shape_protos(desc, attr_name, false, 1, &proto, &proto_len, status);
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription *desc, const char *attr_name, const void *const *protos,
                                    const size_t *proto_lens, int num_shapes, TF_Status *status) {
    set_shape_protos(desc, attr_name, true, num_shapes, protos, proto_lens, status);
}

void TF_SetAttrTensor(TF_OperationDescription *desc, const char *attr_name, TF_Tensor *value, TF_Status *status) {
    tfc_attr_set_tensors(attrs_of(desc), attr_name, false, 1, &value, status);
}

void TF_SetAttrTensorList(TF_OperationDescription *desc, const char *attr_name, TF_Tensor *const *values,
                          int num_values, TF_Status *status) {
    tfc_attr_set_tensors(attrs_of(desc), attr_name, true, num_values, values, status);
}

void TF_SetAttrFuncName(TF_OperationDescription *desc, const char *attr_name, const char *value, size_t length) {
    tfc_attr_set_function_name(attrs_of(desc), attr_name, value, length);
}

void TF_SetAttrPlaceholder(TF_OperationDescription *desc, const char *attr_name, const char *placeholder) {
    const tfc_bytes name = tfc_bytes_of(placeholder ? placeholder : "");
    tfc_attr_set_put(attrs_of(desc), attr_name, TF_ATTR_PLACEHOLDER, false, 1, &name);
}

void TF_SetAttrValueProto(TF_OperationDescription *desc, const char *attr_name, const void *proto, size_t proto_len,
                          TF_Status *status) {
    if (!sets_colocation(desc, attr_name)) {
        tfc_attr_set_proto(attrs_of(desc), attr_name, tfc_api_bytes(proto, proto_len), status);
        return;
    }
    tfc_status_clear(status);
    tfc_attr_value groups = {TF_ATTR_STRING, true};
    if (proto_len > 0 &&
        tfc_decode_attr_value(tfc_api_bytes(proto, proto_len), &desc->attrs.region, &groups, status) != TF_OK)
        return;
    if (!groups.is_list)
        tfc_status_set(status, TF_INVALID_ARGUMENT, "attribute '%s' must be a list", colocation_attr);
    else if (groups.type == TF_ATTR_STRING)
        for (int i = 0; i < groups.count; i++)
            colocate(desc, "", groups.strings[i]);
}

static int compare_groups(const void *a, const void *b) {
    return strcmp(((const tfc_bytes *)a)->data, ((const tfc_bytes *)b)->data);
}

/* The attribute is a sorted set. */
static void settle_colocation(TF_OperationDescription *desc) {
    tfc_bytes *groups = desc->colocation.items;
    if (desc->colocation.count == 0)
        return;
    qsort(groups, desc->colocation.count, sizeof *groups, compare_groups);
    int count = 1;
    for (size_t i = 1; i < desc->colocation.count; i++)
        if (!tfc_bytes_equal(groups[i], groups[count - 1]))
            groups[count++] = groups[i];
    tfc_attr_set_put(&desc->attrs, colocation_attr, TF_ATTR_STRING, true, count, groups);
}

static TF_Code check(const TF_OperationDescription *desc, TF_Status *status) {
    TFC_TRY(tfc_attr_set_report(&desc->attrs, status));
    if (desc->attrs.conflict)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "attribute '%s' was given two values", desc->attrs.conflict);
    const tfc_op_def *def;
    TFC_TRY(tfc_check_public_type(desc->type, status));
    TFC_TRY(tfc_library_find_signature(desc->graph->library, desc->type, &def, status));
    if (desc->arg_lengths.count != (size_t)def->input_count)
        return tfc_fail(status, TF_INVALID_ARGUMENT, "expected %d inputs, but got %zu", def->input_count,
                        desc->arg_lengths.count);
    for (int a = 0; a < def->input_count; a++)
        if (desc->arg_is_list.items[a] != tfc_arg_is_list(&def->inputs[a]))
            return tfc_fail(status, TF_INVALID_ARGUMENT, "input '%s' must be given with %s", def->inputs[a].name,
                            desc->arg_is_list.items[a] ? "TF_AddInput" : "TF_AddInputList");
    for (size_t i = 0; i < desc->inputs.count; i++)
        TFC_TRY(tfc_graph_check_output(desc->graph, desc->inputs.items[i], status));
    for (size_t i = 0; i < desc->controls.count; i++)
        TFC_TRY(tfc_graph_check_node(desc->graph, desc->controls.items[i], status));
    return TF_OK;
}

static TF_Code add_operation(TF_OperationDescription *desc, tfc_node **node, TF_Status *status) {
    settle_colocation(desc);
    if (check(desc, status) != TF_OK) {
        if (status->code != TF_RESOURCE_EXHAUSTED)
            status->code = TF_INVALID_ARGUMENT; /* As TensorFlow has it, even for an unknown op. */
        return tfc_add_context(status, "node '%s' (%s)", desc->name, desc->type);
    }
    const tfc_node_spec spec = {desc->type,
                                desc->name,
                                desc->device,
                                tfc_attr_set_view(&desc->attrs),
                                (int)desc->inputs.count,
                                desc->inputs.items,
                                desc->arg_lengths.items};
    TFC_TRY(tfc_graph_add_node(desc->graph, &spec, node, status));
    for (size_t i = 0; i < desc->controls.count; i++)
        TFC_TRY(tfc_node_follow(*node, desc->controls.items[i], status));
    return tfc_node_publish(*node, status);
}

TF_Operation *TF_FinishOperation(TF_OperationDescription *desc, TF_Status *status) {
    if (!desc) { /* What TF_NewOperation returns without memory. */
        tfc_status_set_out_of_memory(status);
        return NULL;
    }
    tfc_node *node = NULL;
    tfc_graph *graph = tfc_enter_graph((TF_Graph *)desc->graph, status);
    if (graph) {
        const tfc_graph_mark mark = tfc_graph_mark_now(graph);
        if (add_operation(desc, &node, status) != TF_OK)
            tfc_graph_roll_back(graph, &mark);
        tfc_leave_graph(graph);
    }
    tfc_vector_free(&desc->inputs);
    tfc_vector_free(&desc->arg_lengths);
    tfc_vector_free(&desc->arg_is_list);
    tfc_vector_free(&desc->controls);
    tfc_vector_free(&desc->colocation);
    tfc_attr_set_free(&desc->attrs);
    tfc_free(desc);
    return status->code == TF_OK ? tfc_api_operation(node) : NULL;
}

TF_Operation *TF_FinishOperationLocked(TF_OperationDescription *desc, TF_Status *status) {
    return TF_FinishOperation(desc, status);
}
