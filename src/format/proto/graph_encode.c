/* Graphs, functions and op signatures to protobuf. */
#include "format/proto/codec.h"
#include "format/proto/graph_def.h"

/* protobuf-c leaves out a string field that is NULL or empty. */
static Tfc__OpDef__ArgDef **args_to_proto(tfc_encoder *e, int count, const tfc_arg_def *args, size_t *field_count) {
    Tfc__OpDef__ArgDef **protos = tfc_encoder_list(e, (size_t)count, field_count);
    for (size_t i = 0; i < *field_count; i++) {
        Tfc__OpDef__ArgDef *proto = protos[i] = tfc_encoder_message(e, &tfc__op_def__arg_def__descriptor);
        if (!proto)
            return NULL;
        proto->name = (char *)args[i].name;
        proto->type = (Tfc__DataType)args[i].type;
        proto->type_attr = (char *)args[i].type_attr;
        proto->number_attr = (char *)args[i].number_attr;
        proto->type_list_attr = (char *)args[i].type_list_attr;
        proto->is_ref = args[i].is_ref;
    }
    return protos;
}

static Tfc__OpDef__AttrDef *attr_def_to_proto(tfc_encoder *e, const tfc_attr_def *attr) {
    Tfc__OpDef__AttrDef *proto = tfc_encoder_message(e, &tfc__op_def__attr_def__descriptor);
    if (!proto)
        return NULL;
    proto->name = (char *)attr->name;
    proto->type = (char *)tfc_attr_type_spelling(attr->type, attr->is_list);
    proto->has_minimum = attr->has_minimum;
    proto->minimum = attr->minimum;
    proto->default_value = attr->default_value ? tfc_attr_value_to_proto(e, attr->default_value) : NULL;
    proto->allowed_values = attr->allowed ? tfc_attr_value_to_proto(e, attr->allowed) : NULL;
    return proto;
}

static Tfc__OpDef *op_to_proto(tfc_encoder *e, const tfc_op_def *op) {
    Tfc__OpDef *proto = tfc_encoder_message(e, &tfc__op_def__descriptor);
    if (!proto)
        return NULL;
    proto->name = (char *)op->name;
    proto->input_arg = args_to_proto(e, op->input_count, op->inputs, &proto->n_input_arg);
    proto->output_arg = args_to_proto(e, op->output_count, op->outputs, &proto->n_output_arg);
    proto->attr = tfc_encoder_list(e, (size_t)op->attr_count, &proto->n_attr);
    for (size_t i = 0; i < proto->n_attr; i++)
        proto->attr[i] = attr_def_to_proto(e, &op->attrs[i]);
    if (op->description)
        proto->description = (char *)op->description;
    proto->is_stateful = op->is_stateful;
    proto->is_commutative = op->is_commutative;
    proto->is_aggregate = op->is_aggregate;
    proto->allows_uninitialized_input = op->allows_uninitialized_input;
    proto->is_distributed_communication = op->is_distributed_communication;
    proto->deprecation = op->removed_in ? tfc_encoder_message(e, &tfc__op_def__deprecation__descriptor) : NULL;
    if (proto->deprecation)
        proto->deprecation->version = op->removed_in;
    return proto;
}

static Tfc__NodeDef *node_to_proto(tfc_encoder *e, const tfc_node_def *node) {
    Tfc__NodeDef *proto = tfc_encoder_message(e, &tfc__node_def__descriptor);
    if (!proto)
        return NULL;
    proto->name = (char *)node->name;
    proto->op = (char *)node->op;
    proto->device = (char *)node->device;
    proto->input = (char **)node->inputs;
    proto->n_input = (size_t)node->input_count;
    proto->attr = tfc_attrs_to_proto(e, node->attrs, &proto->n_attr);
    return proto;
}

static Tfc__NodeDef **nodes_to_proto(tfc_encoder *e, int count, const tfc_node_def *nodes, size_t *field_count) {
    Tfc__NodeDef **protos = tfc_encoder_list(e, (size_t)count, field_count);
    for (size_t i = 0; i < *field_count; i++)
        protos[i] = node_to_proto(e, &nodes[i]);
    return protos;
}

static Tfc__StringEntry **pairs_to_proto(tfc_encoder *e, int count, const tfc_name_pair *pairs, size_t *field_count) {
    Tfc__StringEntry **entries = tfc_encoder_list(e, (size_t)count, field_count);
    for (size_t i = 0; i < *field_count; i++) {
        entries[i] = tfc_encoder_message(e, &tfc__string_entry__descriptor);
        if (!entries[i])
            return NULL;
        entries[i]->key = (char *)pairs[i].name;
        entries[i]->value = (char *)pairs[i].source;
    }
    return entries;
}

static void add_arg_attrs(tfc_encoder *e, const tfc_function_def *function, Tfc__FunctionDef *proto) {
    size_t count;
    proto->arg_attr = tfc_encoder_list(e, (size_t)function->signature.input_count, &count);
    for (size_t i = 0; i < count; i++) {
        if (function->arg_attrs[i].count == 0)
            continue;
        Tfc__FunctionDef__ArgAttrsEntry *entry =
            tfc_encoder_message(e, &tfc__function_def__arg_attrs_entry__descriptor);
        Tfc__FunctionDef__ArgAttrs *attrs = tfc_encoder_message(e, &tfc__function_def__arg_attrs__descriptor);
        if (!entry || !attrs)
            return;
        attrs->attr = tfc_attrs_to_proto(e, function->arg_attrs[i], &attrs->n_attr);
        entry->key = (uint32_t)i;
        entry->value = attrs;
        proto->arg_attr[proto->n_arg_attr++] = entry;
    }
}

static Tfc__FunctionDef *function_to_proto(tfc_encoder *e, const tfc_function_def *function) {
    Tfc__FunctionDef *proto = tfc_encoder_message(e, &tfc__function_def__descriptor);
    Tfc__OpDef *signature = op_to_proto(e, &function->signature);
    if (!proto || !signature)
        return NULL;
    signature->control_output =
        tfc_encoder_list(e, (size_t)function->control_result_count, &signature->n_control_output);
    for (size_t i = 0; i < signature->n_control_output; i++)
        signature->control_output[i] = (char *)function->control_results[i].name;
    proto->signature = signature;
    proto->node_def = nodes_to_proto(e, function->node_count, function->nodes, &proto->n_node_def);
    proto->ret = pairs_to_proto(e, function->result_count, function->results, &proto->n_ret);
    proto->control_ret =
        pairs_to_proto(e, function->control_result_count, function->control_results, &proto->n_control_ret);
    proto->attr = tfc_attrs_to_proto(e, function->attrs, &proto->n_attr);
    if (function->arg_attrs)
        add_arg_attrs(e, function, proto);
    return proto;
}

static Tfc__FunctionDefLibrary *library_to_proto(tfc_encoder *e, const tfc_graph_def *graph) {
    Tfc__FunctionDefLibrary *proto = tfc_encoder_message(e, &tfc__function_def_library__descriptor);
    if (!proto)
        return NULL;
    proto->function = tfc_encoder_list(e, (size_t)graph->function_count, &proto->n_function);
    for (size_t i = 0; i < proto->n_function; i++)
        proto->function[i] = function_to_proto(e, &graph->functions[i]);
    proto->gradient = tfc_encoder_list(e, (size_t)graph->gradient_count, &proto->n_gradient);
    for (size_t i = 0; i < proto->n_gradient; i++) {
        proto->gradient[i] = tfc_encoder_message(e, &tfc__gradient_def__descriptor);
        if (!proto->gradient[i])
            return NULL;
        proto->gradient[i]->function_name = (char *)graph->gradients[i].name;
        proto->gradient[i]->gradient_func = (char *)graph->gradients[i].source;
    }
    return proto;
}

static Tfc__VersionDef versions_to_proto(const tfc_versions *versions) {
    Tfc__VersionDef proto = TFC__VERSION_DEF__INIT;
    proto.producer = versions->producer;
    proto.min_consumer = versions->min_consumer;
    proto.bad_consumers = (int32_t *)versions->bad_consumers;
    proto.n_bad_consumers = (size_t)versions->bad_consumer_count;
    return proto;
}

TF_Code tfc_encode_graph_def(const tfc_graph_def *graph, tfc_text *out, TF_Status *status) {
    tfc_encoder e = {.status = status};
    Tfc__VersionDef versions = versions_to_proto(&graph->versions);
    Tfc__GraphDef proto = TFC__GRAPH_DEF__INIT;
    proto.node = nodes_to_proto(&e, graph->node_count, graph->nodes, &proto.n_node);
    proto.library = library_to_proto(&e, graph);
    proto.versions = &versions;
    return tfc_encoder_finish(&e, &proto, out);
}

TF_Code tfc_encode_function_def(const tfc_function_def *function, tfc_text *out, TF_Status *status) {
    tfc_encoder e = {.status = status};
    return tfc_encoder_finish(&e, function_to_proto(&e, function), out);
}

TF_Code tfc_encode_node_def(const tfc_node_def *node, tfc_text *out, TF_Status *status) {
    tfc_encoder e = {.status = status};
    return tfc_encoder_finish(&e, node_to_proto(&e, node), out);
}

TF_Code tfc_encode_versions(const tfc_versions *versions, tfc_text *out, TF_Status *status) {
    Tfc__VersionDef proto = versions_to_proto(versions);
    return tfc_pack(&proto, out, status);
}

TF_Code tfc_encode_op_def(const tfc_op_def *op, tfc_text *out, TF_Status *status) {
    tfc_encoder e = {.status = status};
    return tfc_encoder_finish(&e, op_to_proto(&e, op), out);
}

TF_Code tfc_encode_op_list(size_t count, const tfc_op_def *const *ops, tfc_text *out, TF_Status *status) {
    tfc_encoder e = {.status = status};
    Tfc__OpList proto = TFC__OP_LIST__INIT;
    proto.op = tfc_encoder_list(&e, count, &proto.n_op);
    for (size_t i = 0; i < proto.n_op; i++)
        proto.op[i] = op_to_proto(&e, ops[i]);
    return tfc_encoder_finish(&e, &proto, out);
}
