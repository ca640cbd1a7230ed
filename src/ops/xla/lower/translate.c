/* Walks a module from its main function, with every call inlined. */
#include "base/limits.h"
#include "ops/xla/lower/stablehlo.h"

/* Of XlaCallModule's calling convention. */
enum { NEWEST_VERSION = 10 };

bool tfc_xla_dispatch(const xla_site *s, const xla_translator *table, const char *name, xla_list *results) {
    for (; table->name; table++) {
        if (strcmp(table->name, name) == 0) {
            *results = table->one ? tfc_xla_list(s->b, 1, table->one(s)) : table->several(s);
            return true;
        }
    }
    return false;
}

/* Many of TensorFlow's ops refuse empty tensors, so those are never computed. */
static bool has_empty_result(const tfc_hlo_operation *op) {
    const bool may_have_effect = op->region_count > 0 || strstr(op->name, "call") || strcmp(op->name, "composite") == 0;
    return op->result_count == 1 && !may_have_effect && tfc_shape_is_known(op->result_types[0]->shape) &&
           tfc_shape_count(op->result_types[0]->shape) == 0;
}

static xla_list translate_operation(const xla_site *s) {
    const char *name = s->op->name;
    if (has_empty_result(s->op))
        return tfc_xla_list(s->b, 1, tfc_xla_zero_result(s, 0));
    xla_value elementwise = tfc_xla_elementwise(s->b, name, s->operands);
    if (elementwise)
        return tfc_xla_list(s->b, 1, elementwise);
    xla_list results;
    if (tfc_xla_dispatch(s, tfc_xla_scalar_translators, name, &results))
        return results;
    if (s->frame.is_mapped && (strcmp(name, "reshape") == 0 || strcmp(name, "broadcast_in_dim") == 0) &&
        tfc_xla_result_shape(s, 0).count == 0)
        return s->operands;
    if (s->frame.is_mapped)
        tfc_xla_fail(s->b, TF_UNIMPLEMENTED, "only element-wise operations can be in a reducer or a comparator");
    if (!tfc_xla_dispatch(s, tfc_xla_tensor_translators, name, &results))
        tfc_xla_fail(s->b, TF_UNIMPLEMENTED, "this StableHLO operation is not supported");
    return results;
}

static void define_values(xla_builder *b, xla_frame frame, int first, int count, const tfc_hlo_type **types,
                          xla_list values) {
    tfc_xla_require(b, values.count == count, "it has the wrong number of arguments or results");
    for (int i = 0; i < count; i++) {
        if (!frame.is_mapped && !types[i]->is_foreign)
            tfc_xla_declare(b, values.items[i], tfc_xla_dtype_of(b, types[i]), types[i]->shape);
        frame.values[first + i] = values.items[i];
    }
}

typedef struct region {
    xla_frame frame;
    const tfc_hlo_block *block;
    int value_count; /* Of a function, which gets values of its own for each call. */
} region;

static xla_list translate_block(xla_builder *b, xla_frame frame, const tfc_hlo_block *block, xla_list arguments) {
    define_values(b, frame, block->first_argument, block->argument_count, block->argument_types, arguments);
    for (int place = 0; place < block->operation_count; place++) {
        const tfc_hlo_operation *op = &block->operations[place];
        const xla_site site = {b, frame, op, tfc_xla_list(b, op->operand_count, NULL)};
        for (int i = 0; i < op->operand_count; i++)
            site.operands.items[i] = frame.values[op->operands[i]];
        if (strcmp(op->name, "return") == 0)
            return site.operands;
        b->operation = op->name;
        define_values(b, frame, op->first_result, op->result_count, op->result_types, translate_operation(&site));
    }
    tfc_xla_refuse(b, "a region returns nothing");
}

static xla_list translate_region(xla_builder *b, const void *context, xla_list arguments) {
    const region *r = context;
    xla_frame frame = r->frame;
    if (++frame.module->depth > TFC_MAX_CALL_DEPTH)
        tfc_xla_fail(b, TF_RESOURCE_EXHAUSTED, "calls nest deeper than the limit of %d", TFC_MAX_CALL_DEPTH);
    if (!frame.values)
        frame.values = tfc_xla_list(b, r->value_count, NULL).items;
    const char *outer = b->operation;
    const xla_list results = translate_block(b, frame, r->block, arguments);
    b->operation = outer;
    frame.module->depth--;
    return results;
}

static xla_body body_of(xla_builder *b, region r) {
    return (xla_body){translate_region, tfc_xla_copy(b, &r, sizeof r)};
}

xla_body tfc_xla_region(const xla_site *s, int index, bool is_mapped) {
    tfc_xla_require(s->b, index < s->op->region_count, "it has too few regions");
    return body_of(s->b, (region){{s->frame.module, s->frame.values, is_mapped}, &s->op->regions[index]});
}

static const tfc_hlo_operation *find_function(xla_builder *b, const xla_module *m, tfc_bytes name) {
    const tfc_hlo_operation *function = tfc_map_get(&m->module->functions, name);
    if (!function)
        tfc_xla_fail(b, TF_INVALID_ARGUMENT, "the module has no function '%.*s'", TFC_BYTES_ARGS(name));
    return function;
}

xla_body tfc_xla_function(const xla_site *s, const tfc_hlo_attr *name, bool is_mapped) {
    const tfc_hlo_operation *function =
        find_function(s->b, s->frame.module, tfc_xla_of_kind(s->b, name, TFC_HLO_STRING, "callee")->bytes);
    return body_of(s->b, (region){{s->frame.module, NULL, is_mapped}, function->regions, function->value_count});
}

/* Where a list of strings has it, or -1. */
static int find_string(tfc_attrs attrs, const char *list, const char *wanted) {
    const tfc_attr_value strings = tfc_attr_list(attrs, list, TF_ATTR_STRING);
    for (int i = 0; i < strings.count; i++)
        if (tfc_bytes_equal(strings.strings[i], tfc_bytes_of(wanted)))
            return i;
    return -1;
}

/* A module for several platforms takes the index of the present one first. */
static xla_list platform_arguments(xla_builder *b, tfc_attrs attrs, const tfc_hlo_block *main_block) {
    const tfc_attr_value platforms = tfc_attr_list(attrs, "platforms", TF_ATTR_STRING);
    const int cpu = find_string(attrs, "platforms", "CPU");
    if (cpu < 0 && platforms.count > 0 && find_string(attrs, "disabled_checks", "platform") < 0)
        tfc_xla_fail(b, TF_NOT_FOUND, "the module was exported for %s, and not for the platform CPU",
                     platforms.strings[0].data);
    if (platforms.count <= 1 || main_block->argument_count == 0)
        return XLA_SCALAR;
    return tfc_xla_list(b, 1, tfc_xla_integer(b, tfc_xla_dtype_of(b, main_block->argument_types[0]), TFC_MAX(cpu, 0)));
}

/* Nothing after this checks the shapes that the module declares. */
static xla_value checked_argument(xla_builder *b, xla_value parameter, const tfc_hlo_type *type) {
    return tfc_xla_emit(b, "EnsureShape", TFC_ATTRS(TFC_SHAPE_ATTR("shape", type->shape)), XLA_LIST(parameter),
                        parameter->dtype, tfc_xla_shape_from(b, type->shape));
}

/* Tokens come before the node's own inputs and outputs. They carry nothing, since effects are kept in order anyway. */
static void translate_main(xla_builder *b, xla_module *m, tfc_attrs attrs) {
    const tfc_hlo_operation *function = find_function(b, m, tfc_bytes_of("main"));
    const tfc_hlo_block *block = function->regions;
    const tfc_attr_value inputs = tfc_attr_list(attrs, "Tin", TF_ATTR_TYPE);
    const tfc_attr_value outputs = tfc_attr_list(attrs, "Tout", TF_ATTR_TYPE);
    xla_scope *scope = tfc_xla_open_scope(b);
    xla_list hidden = platform_arguments(b, attrs, block);
    int token_count = 0;
    while (hidden.count + token_count < block->argument_count &&
           block->argument_types[hidden.count + token_count]->is_token)
        token_count++;
    hidden = tfc_xla_join(b, hidden, tfc_xla_list(b, token_count, tfc_xla_integer(b, TF_BOOL, false)));
    if (hidden.count + inputs.count != block->argument_count)
        tfc_xla_fail(b, TF_INVALID_ARGUMENT, "the module takes %d inputs, but is given %d",
                     block->argument_count - hidden.count, inputs.count);

    const xla_list given = tfc_xla_list(b, inputs.count, NULL);
    scope->parameters = tfc_xla_list(b, inputs.count, NULL);
    for (int i = 0; i < inputs.count; i++) {
        scope->parameters.items[i] = tfc_xla_parameter(b, inputs.types[i], XLA_SCALAR);
        given.items[i] = checked_argument(b, scope->parameters.items[i], block->argument_types[hidden.count + i]);
    }
    const xla_list results =
        translate_region(b, &(region){{m}, block, function->value_count}, tfc_xla_join(b, hidden, given));
    if (results.count - token_count != outputs.count)
        tfc_xla_fail(b, TF_INVALID_ARGUMENT, "the module gives %d outputs, but %d are expected",
                     results.count - token_count, outputs.count);
    tfc_xla_finish(b, tfc_xla_part(b, results, token_count, results.count));
}

void tfc_xla_translate_module(xla_builder *b, void *node_attrs) {
    const tfc_attrs attrs = *(const tfc_attrs *)node_attrs;
    const int64_t version = tfc_attr_int(attrs, "version");
    if (version > NEWEST_VERSION || tfc_attr_list(attrs, "dim_args_spec", TF_ATTR_STRING).count > 0)
        tfc_xla_fail(b, TF_INVALID_ARGUMENT, "version %lld of the calling convention is not supported",
                     (long long)version);
    xla_module m = {
        .callbacks = tfc_attr_list(attrs, "function_list", TF_ATTR_FUNC),
        .checks_shapes = find_string(attrs, "disabled_checks", "shape_assertions") < 0,
    };
    tfc_xla_check(b, tfc_hlo_read(tfc_attr_string(attrs, "module"), &b->region, &m.module, b->status));
    translate_main(b, &m, attrs);
}
