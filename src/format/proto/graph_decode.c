/* GraphDef and FunctionDef to their plain forms. Nodes are parsed one at a time, so that the generated structs, which
 * are several times the size of the file, never exist all at once. */
#include "base/limits.h"
#include "format/checkpoint/table.h"
#include "format/mistaken_file.h"
#include "format/proto/codec.h"
#include "format/proto/graph_def.h"
#include "format/proto/text_format.h"
#include "format/proto/wire.h"

enum { GRAPH_NODE = 1, GRAPH_LIBRARY = 2, GRAPH_VERSIONS = 4, LIBRARY_FUNCTION = 1, LIBRARY_GRADIENT = 2 };

/* What is parsed lasts until the next call. */
static TF_Code unpack_next(tfc_decoder *d, const ProtobufCMessageDescriptor *type, tfc_bytes bytes, void *message) {
    tfc_region_reset(&d->scratch);
    return tfc_unpack(type, bytes, &d->scratch, message, d->status);
}

static TF_Code check_count(tfc_decoder *d, size_t count, const char *what) {
    if (count > TFC_MAX_GRAPH_NODES)
        return tfc_fail(d->status, TF_RESOURCE_EXHAUSTED, "%zu %s are above the limit of %d", count, what,
                        TFC_MAX_GRAPH_NODES);
    return TF_OK;
}

static TF_Code decode_node(tfc_decoder *d, tfc_bytes bytes, tfc_node_def *node) {
    const Tfc__NodeDef *proto;
    TFC_TRY(unpack_next(d, &tfc__node_def__descriptor, bytes, &proto));
    TFC_TRY(tfc_decoder_keep(d, proto->name, &node->name));
    TFC_TRY(tfc_decoder_keep(d, proto->op, &node->op));
    TFC_TRY(tfc_decoder_keep(d, proto->device, &node->device));
    const char **inputs = tfc_region_new(d->region, const char *, proto->n_input);
    if (!inputs)
        return tfc_out_of_memory(d->status);
    for (size_t i = 0; i < proto->n_input; i++)
        TFC_TRY(tfc_decoder_keep(d, proto->input[i], &inputs[i]));
    node->inputs = inputs;
    node->input_count = (int)proto->n_input;
    if (tfc_attrs_from_proto(d, proto->n_attr, proto->attr, &node->attrs) != TF_OK)
        return tfc_add_context(d->status, "node '%s'", node->name);
    return TF_OK;
}

static TF_Code keep_unless_empty(tfc_decoder *d, const char *text, const char **out) {
    return *text ? tfc_decoder_keep(d, text, out) : TF_OK;
}

static TF_Code decode_args(tfc_decoder *d, size_t count, Tfc__OpDef__ArgDef *const *protos, const tfc_arg_def **out) {
    tfc_arg_def *args = tfc_region_new(d->region, tfc_arg_def, count);
    if (!args)
        return tfc_out_of_memory(d->status);
    for (size_t i = 0; i < count; i++) {
        args[i] = (tfc_arg_def){.type = (TF_DataType)protos[i]->type, .is_ref = protos[i]->is_ref};
        TFC_TRY(tfc_decoder_keep(d, protos[i]->name, &args[i].name));
        TFC_TRY(keep_unless_empty(d, protos[i]->type_attr, &args[i].type_attr));
        TFC_TRY(keep_unless_empty(d, protos[i]->number_attr, &args[i].number_attr));
        TFC_TRY(keep_unless_empty(d, protos[i]->type_list_attr, &args[i].type_list_attr));
    }
    *out = args;
    return TF_OK;
}

static TF_Code decode_optional_value(tfc_decoder *d, const Tfc__AttrValue *proto, const tfc_attr_value **out) {
    if (!proto)
        return TF_OK;
    tfc_attr_value *value = tfc_region_new(d->region, tfc_attr_value, 1);
    *out = value;
    return value ? tfc_attr_value_from_proto(d, proto, value) : tfc_out_of_memory(d->status);
}

static bool parse_attr_type(const char *text, tfc_attr_def *attr) {
    attr->is_list = strncmp(text, "list(", strlen("list(")) == 0;
    for (int type = 0; type <= TF_ATTR_FUNC; type++) {
        attr->type = (TF_AttrType)type;
        const char *spelling = tfc_attr_type_spelling(attr->type, attr->is_list);
        if (spelling && strcmp(spelling, text) == 0)
            return true;
    }
    return false;
}

static TF_Code decode_attr_def(tfc_decoder *d, const Tfc__OpDef__AttrDef *proto, tfc_attr_def *attr) {
    *attr = (tfc_attr_def){.has_minimum = proto->has_minimum, .minimum = proto->minimum};
    if (!parse_attr_type(proto->type, attr))
        return tfc_fail(d->status, TF_INVALID_ARGUMENT, "attribute '%s' has the unknown type '%s'", proto->name,
                        proto->type);
    TFC_TRY(tfc_decoder_keep(d, proto->name, &attr->name));
    TFC_TRY(decode_optional_value(d, proto->default_value, &attr->default_value));
    return decode_optional_value(d, proto->allowed_values, &attr->allowed);
}

static TF_Code decode_signature(tfc_decoder *d, const Tfc__OpDef *proto, tfc_op_def *op) {
    tfc_attr_def *attrs = tfc_region_new(d->region, tfc_attr_def, proto->n_attr);
    if (!attrs)
        return tfc_out_of_memory(d->status);
    *op = (tfc_op_def){.input_count = (int)proto->n_input_arg,
                       .output_count = (int)proto->n_output_arg,
                       .attr_count = (int)proto->n_attr,
                       .attrs = attrs,
                       .is_stateful = proto->is_stateful,
                       .is_distributed_communication = proto->is_distributed_communication};
    for (size_t i = 0; i < proto->n_attr; i++)
        TFC_TRY(decode_attr_def(d, proto->attr[i], &attrs[i]));
    TFC_TRY(decode_args(d, proto->n_input_arg, proto->input_arg, &op->inputs));
    TFC_TRY(decode_args(d, proto->n_output_arg, proto->output_arg, &op->outputs));
    if (*proto->description)
        TFC_TRY(tfc_decoder_keep(d, proto->description, &op->description));
    return tfc_decoder_keep(d, proto->name, &op->name);
}

static TF_Code decode_pairs(tfc_decoder *d, size_t count, Tfc__StringEntry *const *entries, const tfc_name_pair **out) {
    tfc_name_pair *pairs = tfc_region_new(d->region, tfc_name_pair, count);
    if (!pairs)
        return tfc_out_of_memory(d->status);
    for (size_t i = 0; i < count; i++) {
        TFC_TRY(tfc_decoder_keep(d, entries[i]->key, &pairs[i].name));
        TFC_TRY(tfc_decoder_keep(d, entries[i]->value, &pairs[i].source));
    }
    *out = pairs;
    return TF_OK;
}

static TF_Code decode_arg_attrs(tfc_decoder *d, const Tfc__FunctionOutline *proto, tfc_function_def *function) {
    size_t count = (size_t)function->signature.input_count;
    tfc_attrs *attrs = tfc_region_new(d->region, tfc_attrs, count);
    if (!attrs)
        return tfc_out_of_memory(d->status);
    for (size_t i = 0; i < proto->n_arg_attr; i++) {
        const Tfc__FunctionDef__ArgAttrsEntry *entry = proto->arg_attr[i];
        if (entry->key < count && entry->value)
            TFC_TRY(tfc_attrs_from_proto(d, entry->value->n_attr, entry->value->attr, &attrs[entry->key]));
    }
    function->arg_attrs = attrs;
    return TF_OK;
}

static TF_Code function_from_outline(tfc_decoder *d, const Tfc__FunctionOutline *proto, tfc_function_def *function) {
    TFC_TRY(check_count(d, proto->n_node_def, "nodes"));
    tfc_node_def *nodes = tfc_region_new(d->region, tfc_node_def, proto->n_node_def);
    if (!nodes)
        return tfc_out_of_memory(d->status);
    *function = (tfc_function_def){.node_count = (int)proto->n_node_def,
                                   .result_count = (int)proto->n_ret,
                                   .control_result_count = (int)proto->n_control_ret,
                                   .nodes = nodes};
    TFC_TRY(decode_signature(d, proto->signature, &function->signature));
    TFC_TRY(tfc_attrs_from_proto(d, proto->n_attr, proto->attr, &function->attrs));
    TFC_TRY(decode_pairs(d, proto->n_ret, proto->ret, &function->results));
    TFC_TRY(decode_pairs(d, proto->n_control_ret, proto->control_ret, &function->control_results));
    for (size_t i = 0; i < proto->n_node_def; i++)
        TFC_TRY(decode_node(d, tfc_bytes_of_field(proto->node_def[i]), &nodes[i]));
    return proto->n_arg_attr > 0 ? decode_arg_attrs(d, proto, function) : TF_OK;
}

static TF_Code decode_function(tfc_decoder *d, tfc_bytes bytes, tfc_function_def *function) {
    tfc_region outline = {0};
    const Tfc__FunctionOutline *proto;
    TF_Code code = tfc_unpack(&tfc__function_outline__descriptor, bytes, &outline, &proto, d->status);
    if (code == TF_OK && !proto->signature)
        code = tfc_fail(d->status, TF_INVALID_ARGUMENT, "a function has no signature");
    if (code == TF_OK && function_from_outline(d, proto, function) != TF_OK)
        code = tfc_add_context(d->status, "function '%s'", proto->signature->name);
    tfc_region_free(&outline);
    return code;
}

static TF_Code decode_function_later(tfc_bytes bytes, tfc_region *region, uint64_t *filled, tfc_function_def *out,
                                     TF_Status *status) {
    tfc_decoder d = {region, .filled = *filled, .status = status};
    TF_Code code = decode_function(&d, bytes, out);
    tfc_region_free(&d.scratch);
    if (code == TF_OK)
        *filled = d.filled;
    return code;
}

/* The first field of that number, or nothing. */
static tfc_bytes find_field(tfc_bytes message, uint32_t number) {
    for (tfc_wire_field field; tfc_wire_next(&message, &field);)
        if (field.number == number)
            return field.payload;
    return (tfc_bytes){0};
}

static TF_Code defer_function(tfc_decoder *d, tfc_bytes bytes, tfc_encoded_function *function) {
    enum { SIGNATURE = 1, NAME = 1 };
    tfc_bytes name = find_field(find_field(bytes, SIGNATURE), NAME);
    *function = (tfc_encoded_function){tfc_region_copy(d->region, name.data, name.size), bytes, decode_function_later};
    return function->name ? TF_OK : tfc_out_of_memory(d->status);
}

static TF_Code decode_gradient(tfc_decoder *d, tfc_bytes bytes, tfc_name_pair *gradient) {
    const Tfc__GradientDef *proto;
    TFC_TRY(unpack_next(d, &tfc__gradient_def__descriptor, bytes, &proto));
    TFC_TRY(tfc_decoder_keep(d, proto->function_name, &gradient->name));
    return tfc_decoder_keep(d, proto->gradient_func, &gradient->source);
}

static TF_Code decode_versions(tfc_decoder *d, tfc_bytes bytes, tfc_versions *versions) {
    const Tfc__VersionDef *proto;
    TFC_TRY(unpack_next(d, &tfc__version_def__descriptor, bytes, &proto));
    *versions = (tfc_versions){proto->producer, proto->min_consumer, (int)proto->n_bad_consumers,
                               tfc_region_copy(d->region, proto->bad_consumers, proto->n_bad_consumers * sizeof(int))};
    return versions->bad_consumers ? TF_OK : tfc_out_of_memory(d->status);
}

/* A graph is walked twice: to count its parts while these arrays are NULL, and then to fill them. */
typedef struct graph_parts {
    tfc_graph_def def;
    tfc_node_def *nodes;
    tfc_function_def *functions;
    tfc_encoded_function *encoded_functions; /* Or else these. */
    tfc_name_pair *gradients;
    tfc_text versions; /* Every such field, end to end, which is how protobuf merges them. */
} graph_parts;

static TF_Code malformed(tfc_decoder *d) {
    return tfc_fail(d->status, TF_INVALID_ARGUMENT,
                    "Invalid GraphDef: the bytes are cut short, or are not a binary protobuf");
}

static TF_Code walk_library(tfc_decoder *d, tfc_bytes in, graph_parts *parts) {
    for (tfc_wire_field field; in.size > 0;) {
        if (!tfc_wire_next(&in, &field))
            return malformed(d);
        if (field.type != TFC_WIRE_BYTES)
            continue;
        if (field.number == LIBRARY_FUNCTION && parts->functions)
            TFC_TRY(decode_function(d, field.payload, &parts->functions[parts->def.function_count]));
        if (field.number == LIBRARY_FUNCTION && parts->encoded_functions)
            TFC_TRY(defer_function(d, field.payload, &parts->encoded_functions[parts->def.function_count]));
        if (field.number == LIBRARY_GRADIENT && parts->gradients)
            TFC_TRY(decode_gradient(d, field.payload, &parts->gradients[parts->def.gradient_count]));
        parts->def.function_count += field.number == LIBRARY_FUNCTION;
        parts->def.gradient_count += field.number == LIBRARY_GRADIENT;
    }
    return TF_OK;
}

static TF_Code walk_graph(tfc_decoder *d, tfc_bytes in, graph_parts *parts) {
    for (tfc_wire_field field; in.size > 0;) {
        if (!tfc_wire_next(&in, &field))
            return malformed(d);
        if (field.type != TFC_WIRE_BYTES)
            continue;
        if (field.number == GRAPH_LIBRARY)
            TFC_TRY(walk_library(d, field.payload, parts));
        if (field.number == GRAPH_VERSIONS && parts->nodes)
            tfc_text_append(&parts->versions, field.payload.data, field.payload.size);
        if (field.number == GRAPH_NODE && parts->nodes)
            TFC_TRY(decode_node(d, field.payload, &parts->nodes[parts->def.node_count]));
        parts->def.node_count += field.number == GRAPH_NODE;
    }
    return TF_OK;
}

static TF_Code decode_graph(tfc_decoder *d, tfc_bytes bytes, bool defers_functions, tfc_graph_def *out) {
    if (bytes.size > TFC_MAX_MESSAGE_SIZE)
        return tfc_fail(d->status, TF_INVALID_ARGUMENT, "Invalid GraphDef: it exceeds protobuf's limit of 2 GiB");
    graph_parts counted = {0};
    TFC_TRY(walk_graph(d, bytes, &counted));
    TFC_TRY(check_count(d, (size_t)counted.def.node_count, "nodes"));
    TFC_TRY(check_count(d, (size_t)counted.def.function_count + (size_t)counted.def.gradient_count, "functions"));
    graph_parts parts = {.nodes = tfc_region_new(d->region, tfc_node_def, (size_t)counted.def.node_count),
                         .gradients = tfc_region_new(d->region, tfc_name_pair, (size_t)counted.def.gradient_count)};
    if (defers_functions)
        parts.encoded_functions = tfc_region_new(d->region, tfc_encoded_function, (size_t)counted.def.function_count);
    else
        parts.functions = tfc_region_new(d->region, tfc_function_def, (size_t)counted.def.function_count);
    if (!parts.nodes || (!parts.functions && !parts.encoded_functions) || !parts.gradients)
        return tfc_out_of_memory(d->status);
    parts.def = (tfc_graph_def){.nodes = parts.nodes,
                                .functions = parts.functions,
                                .encoded_functions = parts.encoded_functions,
                                .gradients = parts.gradients};
    TF_Code code = walk_graph(d, bytes, &parts);
    if (code == TF_OK)
        code = parts.versions.failed ? tfc_out_of_memory(d->status)
                                     : decode_versions(d, tfc_text_bytes(&parts.versions), &parts.def.versions);
    tfc_text_free(&parts.versions);
    if (code != TF_OK)
        return d->status->code == TF_INVALID_ARGUMENT ? tfc_add_context(d->status, "Invalid GraphDef")
                                                      : d->status->code;
    *out = parts.def;
    return TF_OK;
}

static TF_Code decode_or_explain(tfc_bytes bytes, bool defers_functions, tfc_region *region, tfc_graph_def *out,
                                 TF_Status *status) {
    if (tfc_is_saved_model_proto(bytes))
        return tfc_fail(status, TF_INVALID_ARGUMENT,
                        "Invalid GraphDef: this is a saved_model.pb. Give its folder to TF_LoadSessionFromSavedModel");
    tfc_decoder d = {region, .status = status};
    TF_Code code = decode_graph(&d, bytes, defers_functions, out);
    tfc_region_free(&d.scratch);
    if (code != TF_INVALID_ARGUMENT)
        return code;
    const char *advice = tfc_explain_mistaken_file(bytes);
    if (!advice && tfc_ends_as_table(bytes))
        advice = "this is a checkpoint, which has weights but no graph. Export the model as a SavedModel";
    if (!advice && tfc_looks_like_text(bytes))
        advice = "this is text, not binary. tfc_model_open and the tfc command read .pbtxt files";
    return advice ? tfc_fail(status, code, "Invalid GraphDef: %s", advice) : code;
}

TF_Code tfc_decode_graph_def(tfc_bytes bytes, tfc_region *region, tfc_graph_def *out, TF_Status *status) {
    return decode_or_explain(bytes, false, region, out, status);
}

TF_Code tfc_decode_graph_def_lazily(tfc_bytes bytes, tfc_region *region, tfc_graph_def *out, TF_Status *status) {
    return decode_or_explain(bytes, true, region, out, status);
}

TF_Code tfc_decode_function_def(tfc_bytes bytes, tfc_region *region, tfc_function_def *out, TF_Status *status) {
    return decode_function_later(bytes, region, &(uint64_t){0}, out, status);
}
