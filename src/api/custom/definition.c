/* TF_OpDefinitionBuilder. It only collects strings; registering parses them. */
#include "api/custom/custom.h"
#include "api/custom/spec_parser.h"
#include "base/os/float_mode.h"
#include "ir/signatures.h"

typedef TFC_VECTOR(const char *) specs;

/* Once it is registered it is the op itself, and never ends. */
struct TF_OpDefinitionBuilder {
    tfc_region region;
    specs attrs, inputs, outputs;
    bool is_out_of_memory;
    tfc_op_def def;
    tfc_client_shape shape;
    tfc_op op;
    tfc_custom_op entry;
};

TF_OpDefinitionBuilder *TF_NewOpDefinitionBuilder(const char *op_name) {
    TF_OpDefinitionBuilder *builder = tfc_calloc(1, sizeof *builder);
    if (builder)
        builder->is_out_of_memory = !(builder->def.name = tfc_region_strdup(&builder->region, op_name ? op_name : ""));
    return builder;
}

void TF_DeleteOpDefinitionBuilder(TF_OpDefinitionBuilder *builder) {
    if (!builder)
        return;
    tfc_vector_free(&builder->attrs);
    tfc_vector_free(&builder->inputs);
    tfc_vector_free(&builder->outputs);
    tfc_region_free(&builder->region);
    tfc_free(builder);
}

static void add_spec(TF_OpDefinitionBuilder *builder, specs *list, const char *spec) {
    const char *copy = tfc_region_strdup(&builder->region, spec ? spec : "");
    if (!copy || !tfc_vector_push(list, copy))
        builder->is_out_of_memory = true;
}

void TF_OpDefinitionBuilderAddAttr(TF_OpDefinitionBuilder *builder, const char *attr_spec) {
    if (builder)
        add_spec(builder, &builder->attrs, attr_spec);
}

void TF_OpDefinitionBuilderAddInput(TF_OpDefinitionBuilder *builder, const char *input_spec) {
    if (builder)
        add_spec(builder, &builder->inputs, input_spec);
}

void TF_OpDefinitionBuilderAddOutput(TF_OpDefinitionBuilder *builder, const char *output_spec) {
    if (builder)
        add_spec(builder, &builder->outputs, output_spec);
}

void TF_OpDefinitionBuilderSetIsStateful(TF_OpDefinitionBuilder *builder, bool is_stateful) {
    if (builder)
        builder->def.is_stateful = is_stateful;
}

void TF_OpDefinitionBuilderSetIsCommutative(TF_OpDefinitionBuilder *builder, bool is_commutative) {
    if (builder)
        builder->def.is_commutative = is_commutative;
}

void TF_OpDefinitionBuilderSetIsAggregate(TF_OpDefinitionBuilder *builder, bool is_aggregate) {
    if (builder)
        builder->def.is_aggregate = is_aggregate;
}

void TF_OpDefinitionBuilderSetAllowsUninitializedInput(TF_OpDefinitionBuilder *builder,
                                                       bool allows_uninitialized_input) {
    if (builder)
        builder->def.allows_uninitialized_input = allows_uninitialized_input;
}

void TF_OpDefinitionBuilderDeprecated(TF_OpDefinitionBuilder *builder, int version, const char *explanation) {
    (void)explanation;
    if (builder)
        builder->def.removed_in = version;
}

void TF_OpDefinitionBuilderSetShapeInferenceFunction(TF_OpDefinitionBuilder *builder,
                                                     void (*shape_inference_func)(TF_ShapeInferenceContext *ctx,
                                                                                  TF_Status *status)) {
    if (builder)
        builder->shape.infer = shape_inference_func;
}

static TF_Code parse_attrs(TF_OpDefinitionBuilder *builder, TF_Status *status) {
    tfc_op_def *def = &builder->def;
    tfc_attr_def *attrs = tfc_region_new(&builder->region, tfc_attr_def, builder->attrs.count);
    if (!attrs)
        return tfc_out_of_memory(status);
    def->attrs = attrs;
    for (size_t i = 0; i < builder->attrs.count; i++, def->attr_count++) {
        if (tfc_parse_attr_spec(builder->attrs.items[i], &builder->region, &attrs[i], status) != TF_OK)
            return tfc_add_context(status, "attribute '%s'", builder->attrs.items[i]);
        if (tfc_op_def_attr(def, attrs[i].name))
            return tfc_fail(status, TF_INVALID_ARGUMENT, "two attributes are named '%s'", attrs[i].name);
    }
    return TF_OK;
}

static TF_Code parse_args(TF_OpDefinitionBuilder *builder, const specs *list, const tfc_arg_def **out, int *count,
                          TF_Status *status) {
    tfc_arg_def *args = tfc_region_new(&builder->region, tfc_arg_def, list->count);
    if (!args)
        return tfc_out_of_memory(status);
    *out = args;
    for (size_t i = 0; i < list->count; i++, ++*count) {
        if (tfc_parse_arg_spec(list->items[i], &builder->def, &builder->region, &args[i], status) != TF_OK)
            return tfc_add_context(status, "argument '%s'", list->items[i]);
        if (tfc_find_arg(args, *count, tfc_bytes_of(args[i].name)))
            return tfc_fail(status, TF_INVALID_ARGUMENT, "two arguments are named '%s'", args[i].name);
    }
    return TF_OK;
}

static void append_specs(tfc_text *text, const char *before, const specs *list, const char *separator) {
    tfc_text_printf(text, "%s", before);
    for (size_t i = 0; i < list->count; i++)
        tfc_text_printf(text, "%s%s", i > 0 ? separator : "", list->items[i]);
}

/* NULL without memory. */
static const char *one_line(TF_OpDefinitionBuilder *builder) {
    tfc_text text = {0};
    append_specs(&text, "(", &builder->inputs, ", ");
    append_specs(&text, ") -> (", &builder->outputs, ", ");
    append_specs(&text, ") {", &builder->attrs, "; ");
    const char *line = text.failed ? NULL : tfc_region_printf(&builder->region, "%s%s}", builder->def.name, text.data);
    tfc_text_free(&text);
    return line;
}

static TF_Code define(TF_OpDefinitionBuilder *builder, TF_Status *status) {
    tfc_op_def *def = &builder->def;
    if (!tfc_is_valid_op_name(def->name))
        return tfc_fail(status, TF_INVALID_ARGUMENT, "the name must be a word that starts with a capital letter");
    TFC_TRY(parse_attrs(builder, status));
    TFC_TRY(parse_args(builder, &builder->inputs, &def->inputs, &def->input_count, status));
    TFC_TRY(parse_args(builder, &builder->outputs, &def->outputs, &def->output_count, status));
    builder->op = (tfc_op)TFC_CLIENT_OP(&builder->shape);
    builder->entry = (tfc_custom_op){.name = def->name, .def = def, .text = one_line(builder), .op = &builder->op};
    if (!builder->entry.text)
        return tfc_out_of_memory(status);
    if (tfc_signature_exists(def->name) || !tfc_custom_op_add(&builder->entry))
        return tfc_fail(status, TF_ALREADY_EXISTS, "there is an op of that name already");
    tfc_note_definition(def);
    return TF_OK;
}

void TF_RegisterOpDefinition(TF_OpDefinitionBuilder *builder, TF_Status *status) {
    if (!tfc_enter(builder, "builder", status))
        return;
    const tfc_float_mode host = tfc_float_mode_enter();
    if (builder->is_out_of_memory)
        tfc_status_set_out_of_memory(status);
    else if (define(builder, status) != TF_OK)
        tfc_add_context(status, "op '%s'", builder->def.name);
    tfc_float_mode_leave(host);
    if (status->code != TF_OK)
        TF_DeleteOpDefinitionBuilder(builder);
}
