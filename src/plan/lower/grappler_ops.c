/* A graph that was saved after Grappler, TensorFlow's optimiser, holds that one's fused ops. Each is taken apart into
 * the ops that it stands for, which our own passes then fuse as in any graph. */
#include "graph/builder.h"
#include "plan/lower/lower.h"

enum { MOST_OPERANDS = 4 };

/* Ops in a row. Each takes the value of the one before, and then some more of the fused node's inputs. */
typedef struct row {
    tfc_rewrite *r;
    tfc_node *fused;
    tfc_output value;
    int taken;
} row;

static row row_of(tfc_lowering *l, tfc_node *fused) {
    return (row){l->r, fused, tfc_node_input(fused, 0), 1};
}

static TF_Code append_with(row *w, const char *type, int operands, tfc_attrs attrs) {
    tfc_output inputs[1 + MOST_OPERANDS] = {w->value};
    if (operands > w->fused->input_count - w->taken)
        return tfc_invalid(w->r, "it has too few inputs for its %s", type);
    for (int i = 1; i <= operands; i++)
        inputs[i] = tfc_node_input(w->fused, w->taken++);
    const tfc_node_spec spec = {type, w->r->name, .attrs = attrs, .input_count = 1 + operands, .inputs = inputs};
    TFC_TRY(tfc_graph_add_node(w->r->graph, &spec, &w->value.node, w->r->status));
    w->value.index = 0;
    return tfc_copy_controls(w->value.node, w->fused, w->r->status);
}

/* With those of the fused node's attributes that it has too. */
static TF_Code append(row *w, const char *type, int operands) {
    tfc_builder b = {w->r->graph, .status = w->r->status};
    const tfc_attrs shared = tfc_shared_attrs(&b, w->fused, type);
    TF_Code code = b.status->code == TF_OK ? append_with(w, type, operands, shared) : b.status->code;
    return tfc_builder_finish(&b) == TF_OK ? code : b.status->code;
}

static TF_Code finish(row *w) {
    if (w->taken < w->fused->input_count)
        return tfc_invalid(w->r, "its ops take %d inputs, but it has %d", w->taken, w->fused->input_count);
    tfc_move_all_uses(w->fused, &w->value);
    return tfc_hollow(w->r, w->fused, true);
}

static bool is_named(tfc_bytes name, const char *type) {
    return tfc_bytes_equal(name, tfc_bytes_of(type));
}

/* NULL if `name` is none of them. */
static const char *unary_op_named(tfc_bytes name) {
    static const char types[][sizeof "Reciprocal"] = {
        "Abs",   "Acos",  "Acosh", "Asin",    "Asinh", "Atan",  "Atanh", "Ceil",   "Cos",   "Cosh",       "Elu",
        "Exp",   "Expm1", "Floor", "Inv",     "Log",   "Log1p", "Neg",   "Relu",   "Relu6", "Reciprocal", "Rint",
        "Round", "Rsqrt", "Selu",  "Sigmoid", "Sin",   "Sinh",  "Sqrt",  "Square", "Tan",   "Tanh"};
    for (size_t i = 0; i < TFC_COUNT_OF(types); i++)
        if (is_named(name, types[i]))
            return types[i];
    return NULL;
}

TFC_MAKES("BiasAdd Elu LeakyRelu Relu Relu6 Sigmoid Tanh from _FusedConv2D _FusedMatMul");

static TF_Code append_to_product(row *w, tfc_bytes name) {
    const tfc_attrs attrs = w->fused->attrs;
    if (is_named(name, "BiasAdd"))
        return append(w, "BiasAdd", 1);
    if (is_named(name, "LeakyRelu"))
        return append_with(w, "LeakyRelu", 0,
                           TFC_ATTRS(TFC_FLOAT_ATTR("alpha", tfc_attr_float(attrs, "leakyrelu_alpha"))));
    if (is_named(name, "FusedBatchNorm"))
        return append_with(
            w, "FusedBatchNormV3", MOST_OPERANDS,
            TFC_ATTRS(TFC_FLOAT_ATTR("epsilon", tfc_attr_float(attrs, "epsilon")),
                      TFC_STRING_ATTR("data_format", tfc_attr_is(attrs, "data_format", "NCHW") ? "NCHW" : "NHWC"),
                      TFC_BOOL_ATTR("is_training", false)));
    const char *unary = unary_op_named(name);
    return unary ? append(w, unary, 0)
                 : tfc_fail(w->r->status, TF_UNIMPLEMENTED, "a fusion with '%s' is not supported", name.data);
}

static TF_Code lower_product(tfc_lowering *l, tfc_node *node, const char *type) {
    const tfc_attr_value names = tfc_attr_list(node->attrs, "fused_ops", TF_ATTR_STRING);
    row w = row_of(l, node);
    TFC_TRY(append(&w, type, 1));
    for (int i = 0; i < names.count; i++)
        TFC_TRY(append_to_product(&w, names.strings[i]));
    return finish(&w);
}

TFC_MAKES("MatMul from _FusedMatMul");

TF_Code tfc_lower_fused_matmul(tfc_lowering *l, tfc_node *node) {
    return lower_product(l, node, "MatMul");
}

TFC_MAKES("Conv2D FusedBatchNormV3 from _FusedConv2D");

TF_Code tfc_lower_fused_conv(tfc_lowering *l, tfc_node *node) {
    if (!tfc_attr_is(node->attrs, "filter_format", "HWIO"))
        return tfc_fail(l->r->status, TF_UNIMPLEMENTED, "only the filter format HWIO is supported");
    return lower_product(l, node, "Conv2D");
}

TFC_MAKES("Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Elu Exp Expm1 Floor Inv Log Log1p Neg Reciprocal Relu "
          "Relu6 Rint Round Rsqrt Selu Sigmoid Sin Sinh Sqrt Square Tan Tanh from _UnaryOpsComposition");

TF_Code tfc_lower_composition(tfc_lowering *l, tfc_node *node) {
    const tfc_attr_value names = tfc_attr_list(node->attrs, "op_names", TF_ATTR_STRING);
    row w = row_of(l, node);
    if (names.count == 0)
        return tfc_invalid(l->r, "op_names is empty");
    for (int i = 0; i < names.count; i++) {
        const char *unary = unary_op_named(names.strings[i]);
        if (!unary)
            return tfc_invalid(l->r, "'%s' is not an op that can be composed", names.strings[i].data);
        TFC_TRY(append(&w, unary, 0));
    }
    return finish(&w);
}

TFC_MAKES("AsString StringToHashBucketFast from _TensorToHashBucketFast");

TF_Code tfc_lower_number_hash(tfc_lowering *l, tfc_node *node) {
    row w = row_of(l, node);
    TFC_TRY(append(&w, "AsString", 0));
    TFC_TRY(append(&w, "StringToHashBucketFast", 0));
    return finish(&w);
}
