/* NodeDef and FunctionDef to their plain forms. */
#include "base/map.h"
#include "format/proto/fields.h"

/* Most nodes of a model repeat the op and the attributes of a recent one, byte for byte, and so share its reading. */
enum { RECENT_NODES = 64, LONGEST_SHARED_ATTRS = 512 };

typedef struct recent_node {
    tfc_bytes op, attrs; /* The latter is the message from its first attribute on. */
    const tfc_node_def *def;
} recent_node;

static TF_Code read_op_and_attrs(tfc_decoder *d, tfc_bytes op, tfc_field *attrs, recent_node *recent,
                                 tfc_node_def *out) {
    const recent_node own = {op, attrs->rest, out};
    if (own.attrs.size <= LONGEST_SHARED_ATTRS) {
        recent += tfc_hash(own.attrs.data, own.attrs.size, op.size) % RECENT_NODES;
        if (recent->def && tfc_bytes_equal(recent->attrs, own.attrs) && tfc_bytes_equal(recent->op, op)) {
            out->op = recent->def->op;
            out->attrs = recent->def->attrs;
            out->alike_before = (int)(out - recent->def);
            return TF_OK;
        }
        *recent = own;
    }
    TFC_TRY(tfc_decode_text(d, op, &out->op));
    if (tfc_read_attrs(d, attrs, &out->attrs) != TF_OK)
        return tfc_add_context(d->status, "node '%s'", out->name);
    return TF_OK;
}

static TF_Code read_node(tfc_decoder *d, tfc_bytes message, recent_node *recent, tfc_node_def *out) {
    enum { NAME = 1, OP, INPUT, DEVICE, ATTR, FIELDS };
    tfc_field fields[FIELDS];
    TFC_TRY(TFC_SCAN(d, message, fields));
    TFC_TRY(tfc_decode_text(d, fields[NAME].last, &out->name));
    TFC_TRY(tfc_decode_text(d, fields[DEVICE].last, &out->device));
    const char **inputs = tfc_region_new(d->region, const char *, (size_t)fields[INPUT].count);
    if (!inputs)
        return tfc_out_of_memory(d->status);
    out->inputs = inputs;
    out->input_count = fields[INPUT].count;
    for (int i = 0; i < out->input_count; i++)
        TFC_TRY(tfc_decode_text(d, tfc_next_payload(&fields[INPUT]), &inputs[i]));
    return read_op_and_attrs(d, fields[OP].last, &fields[ATTR], recent, out);
}

TF_Code tfc_read_nodes(tfc_decoder *d, tfc_field *field, int *count, const tfc_node_def **out) {
    TFC_TRY(tfc_check_part_count(d, (size_t)field->count, "nodes"));
    tfc_node_def *nodes = tfc_region_new(d->region, tfc_node_def, (size_t)field->count);
    if (!nodes)
        return tfc_out_of_memory(d->status);
    recent_node recent[RECENT_NODES] = {0};
    for (int i = 0; i < field->count; i++)
        TFC_TRY(read_node(d, tfc_next_payload(field), recent, &nodes[i]));
    *count = field->count;
    *out = nodes;
    return TF_OK;
}

static TF_Code read_optional_text(tfc_decoder *d, const tfc_field *field, const char **out) {
    return field->last.size > 0 ? tfc_decode_text(d, field->last, out) : TF_OK;
}

static TF_Code read_arg(tfc_decoder *d, tfc_bytes message, tfc_arg_def *out) {
    enum { NAME = 1, TYPE = 3, TYPE_ATTR, NUMBER_ATTR, TYPE_LIST_ATTR, IS_REF = 16, FIELDS };
    tfc_field fields[FIELDS];
    TFC_TRY(TFC_SCAN(d, message, fields));
    *out = (tfc_arg_def){.type = (TF_DataType)fields[TYPE].integer, .is_ref = fields[IS_REF].integer != 0};
    TFC_TRY(read_optional_text(d, &fields[TYPE_ATTR], &out->type_attr));
    TFC_TRY(read_optional_text(d, &fields[NUMBER_ATTR], &out->number_attr));
    TFC_TRY(read_optional_text(d, &fields[TYPE_LIST_ATTR], &out->type_list_attr));
    return tfc_decode_text(d, fields[NAME].last, &out->name);
}

static TF_Code read_args(tfc_decoder *d, tfc_field *field, const tfc_arg_def **out) {
    TFC_TRY(tfc_check_part_count(d, (size_t)field->count, "arguments"));
    tfc_arg_def *args = tfc_region_new(d->region, tfc_arg_def, (size_t)field->count);
    if (!args)
        return tfc_out_of_memory(d->status);
    for (int i = 0; i < field->count; i++)
        TFC_TRY(read_arg(d, tfc_next_payload(field), &args[i]));
    *out = args;
    return TF_OK;
}

static TF_Code read_optional_value(tfc_decoder *d, tfc_field *field, const tfc_attr_value **out) {
    if (field->count == 0)
        return TF_OK;
    tfc_bytes message;
    TFC_TRY(tfc_merge_payloads(d, field, &message));
    tfc_attr_value *value = tfc_region_new(d->region, tfc_attr_value, 1);
    *out = value;
    return value ? tfc_read_attr_value(d, message, value) : tfc_out_of_memory(d->status);
}

static TF_Code parse_attr_type(tfc_decoder *d, tfc_bytes text, tfc_attr_def *attr) {
    attr->is_list = text.size > 0 && text.data[text.size - 1] == ')';
    for (int type = 0; type <= TF_ATTR_FUNC; type++) {
        attr->type = (TF_AttrType)type;
        const char *spelling = tfc_attr_type_spelling(attr->type, attr->is_list);
        if (spelling && tfc_bytes_equal(tfc_bytes_of(spelling), text))
            return TF_OK;
    }
    const char *unknown;
    TFC_TRY(tfc_decode_text(d, text, &unknown));
    return tfc_fail(d->status, TF_INVALID_ARGUMENT, "attribute '%s' has the unknown type '%s'", attr->name, unknown);
}

static TF_Code read_attr_def(tfc_decoder *d, tfc_bytes message, tfc_attr_def *out) {
    enum { NAME = 1, TYPE, DEFAULT_VALUE, HAS_MINIMUM = 5, MINIMUM, ALLOWED_VALUES, FIELDS };
    tfc_field fields[FIELDS];
    TFC_TRY(TFC_SCAN(d, message, fields));
    *out = (tfc_attr_def){.has_minimum = fields[HAS_MINIMUM].integer != 0, .minimum = (int64_t)fields[MINIMUM].integer};
    TFC_TRY(tfc_decode_text(d, fields[NAME].last, &out->name));
    TFC_TRY(parse_attr_type(d, fields[TYPE].last, out));
    TFC_TRY(read_optional_value(d, &fields[DEFAULT_VALUE], &out->default_value));
    return read_optional_value(d, &fields[ALLOWED_VALUES], &out->allowed);
}

static TF_Code read_signature(tfc_decoder *d, tfc_bytes message, tfc_op_def *out) {
    enum { NAME = 1, INPUT, OUTPUT, ATTR, DESCRIPTION = 6, IS_STATEFUL = 17, IS_DISTRIBUTED = 21, FIELDS };
    tfc_field fields[FIELDS];
    TFC_TRY(TFC_SCAN(d, message, fields));
    TFC_TRY(tfc_check_attr_count(d, fields[ATTR].count));
    tfc_attr_def *attrs = tfc_region_new(d->region, tfc_attr_def, (size_t)fields[ATTR].count);
    if (!attrs)
        return tfc_out_of_memory(d->status);
    *out = (tfc_op_def){.input_count = fields[INPUT].count,
                        .output_count = fields[OUTPUT].count,
                        .attr_count = fields[ATTR].count,
                        .attrs = attrs,
                        .is_stateful = fields[IS_STATEFUL].integer != 0,
                        .is_distributed_communication = fields[IS_DISTRIBUTED].integer != 0};
    TFC_TRY(tfc_decode_text(d, fields[NAME].last, &out->name));
    for (int i = 0; i < out->attr_count; i++)
        TFC_TRY(read_attr_def(d, tfc_next_payload(&fields[ATTR]), &attrs[i]));
    TFC_TRY(read_args(d, &fields[INPUT], &out->inputs));
    TFC_TRY(read_args(d, &fields[OUTPUT], &out->outputs));
    return read_optional_text(d, &fields[DESCRIPTION], &out->description);
}

static TF_Code read_arg_attrs(tfc_decoder *d, tfc_field *entries, tfc_function_def *function) {
    enum { INDEX = 1, VALUE, ENTRY_FIELDS, ATTR = 1, VALUE_FIELDS };
    const size_t count = (size_t)function->signature.input_count;
    tfc_attrs *attrs = tfc_region_new(d->region, tfc_attrs, count);
    if (!attrs)
        return tfc_out_of_memory(d->status);
    for (int i = 0; i < entries->count; i++) {
        tfc_field entry[ENTRY_FIELDS], value[VALUE_FIELDS];
        tfc_bytes message;
        TFC_TRY(TFC_SCAN(d, tfc_next_payload(entries), entry));
        TFC_TRY(tfc_merge_payloads(d, &entry[VALUE], &message));
        TFC_TRY(TFC_SCAN(d, message, value));
        const uint32_t index = (uint32_t)entry[INDEX].integer;
        if (index < count)
            TFC_TRY(tfc_read_attrs(d, &value[ATTR], &attrs[index]));
    }
    function->arg_attrs = attrs;
    return TF_OK;
}

/* A map<string, string>. Of entries with the same key, the last one counts. */
static TF_Code read_name_map(tfc_decoder *d, tfc_field *entries, int *count, const tfc_name_pair **out) {
    TFC_TRY(tfc_read_name_pairs(d, entries, count, out));
    if (*count < 2)
        return TF_OK;
    tfc_map by_name = {0};
    if (!tfc_map_reserve(&by_name, (size_t)*count))
        return tfc_out_of_memory(d->status);
    tfc_name_pair *pairs = (tfc_name_pair *)*out;
    int kept = 0;
    for (int i = 0; i < *count; i++) {
        tfc_name_pair *place = tfc_map_add(&by_name, tfc_bytes_of(pairs[i].name), &pairs[kept]);
        kept += place == &pairs[kept];
        *place = pairs[i];
    }
    tfc_map_free(&by_name);
    *count = kept;
    return TF_OK;
}

/* The fields of a FunctionDef. */
enum { SIGNATURE = 1, NODE = 3, RESULT, FUNCTION_ATTR, CONTROL_RESULT, ARG_ATTR, FUNCTION_FIELDS };

static TF_Code read_parts(tfc_decoder *d, tfc_field *fields, tfc_function_def *out) {
    tfc_bytes signature;
    TFC_TRY(tfc_merge_payloads(d, &fields[SIGNATURE], &signature));
    TFC_TRY(read_signature(d, signature, &out->signature));
    TFC_TRY(tfc_read_attrs(d, &fields[FUNCTION_ATTR], &out->attrs));
    TFC_TRY(read_name_map(d, &fields[RESULT], &out->result_count, &out->results));
    TFC_TRY(read_name_map(d, &fields[CONTROL_RESULT], &out->control_result_count, &out->control_results));
    TFC_TRY(tfc_read_nodes(d, &fields[NODE], &out->node_count, &out->nodes));
    return fields[ARG_ATTR].count > 0 ? read_arg_attrs(d, &fields[ARG_ATTR], out) : TF_OK;
}

TF_Code tfc_read_function(tfc_decoder *d, tfc_bytes message, tfc_function_def *out) {
    tfc_field fields[FUNCTION_FIELDS];
    *out = (tfc_function_def){0};
    if (TFC_SCAN(d, message, fields) != TF_OK)
        return tfc_add_context(d->status, "Invalid FunctionDef");
    if (fields[SIGNATURE].count == 0)
        return tfc_fail(d->status, TF_INVALID_ARGUMENT, "a function has no signature");
    if (read_parts(d, fields, out) != TF_OK)
        return tfc_add_context(d->status, "function '%s'", out->signature.name ? out->signature.name : "");
    return TF_OK;
}
