/* Gradients of matrix products and of Einsum. */
#include "ops/matmul/gradients.h"

#include <stdio.h>

/* A product of the node's own type, whose attributes `flags` transpose its operands. */
static tfc_output product(tfc_builder *b, const tfc_grad *g, const char *const flags[2], tfc_output left,
                          bool flips_left, tfc_output right, bool flips_right) {
    const char *type = tfc_node_is(g->node, "BatchMatMulV3") ? "BatchMatMulV2" : g->node->def->name;
    return TFC_BUILD_WITH(b, type, TFC_ATTRS(TFC_BOOL_ATTR(flags[0], flips_left), TFC_BOOL_ATTR(flags[1], flips_right)),
                          left, right);
}

static void product_grad(tfc_builder *b, tfc_grad *g, const char *const flags[2], tfc_output left, tfc_output right) {
    bool flips_left = tfc_attr_bool(g->node->attrs, flags[0]), flips_right = tfc_attr_bool(g->node->attrs, flags[1]);
    tfc_output dy = g->dy[0];
    g->dx[0] = flips_left ? product(b, g, flags, right, flips_right, dy, true)
                          : product(b, g, flags, dy, false, right, !flips_right);
    g->dx[1] = flips_right ? product(b, g, flags, dy, true, left, flips_left)
                           : product(b, g, flags, left, !flips_left, dy, false);
}

void tfc_matmul_grad(tfc_builder *b, tfc_grad *g) {
    product_grad(b, g, (const char *[]){"transpose_a", "transpose_b"}, tfc_conjugate(b, g->x[0]),
                 tfc_conjugate(b, g->x[1]));
}

/* These flags conjugate too. */
void tfc_batch_matmul_grad(tfc_builder *b, tfc_grad *g) {
    TF_DataType dtype = tfc_dtype_of(g->y[0]);
    product_grad(b, g, (const char *[]){"adj_x", "adj_y"}, tfc_cast(b, g->x[0], dtype), tfc_cast(b, g->x[1], dtype));
    for (int i = 0; i < 2; i++)
        g->dx[i] = tfc_cast(b, tfc_unbroadcast(b, g->dx[i], g->x[i]), tfc_dtype_of(g->x[i]));
}

/* A tensor with the subscripts of its axes. */
typedef struct term {
    tfc_output value;
    const char *subscripts;
} term;

/* `second` may have no value. */
static term contract(tfc_builder *b, term first, term second, const char *subscripts) {
    if (!second.value.node && strcmp(first.subscripts, subscripts) == 0)
        return first;
    size_t size = strlen(first.subscripts) + strlen(second.subscripts) + strlen(subscripts) + sizeof ",->";
    char *equation = tfc_builder_alloc(b, size, 1);
    if (!equation)
        return (term){TFC_NO_OUTPUT, subscripts};
    snprintf(equation, size, "%s%s%s->%s", first.subscripts, second.value.node ? "," : "", second.subscripts,
             subscripts);
    tfc_attrs attrs = TFC_ATTRS(TFC_STRING_ATTR("equation", equation));
    return (term){tfc_build(b, "Einsum", attrs, second.value.node ? 2 : 1, (tfc_output[]){first.value, second.value}),
                  subscripts};
}

/* Each label of `subscripts` that one of the other two has, once, after an ellipsis if either has that. */
static const char *shared_labels(tfc_builder *b, const char *subscripts, const char *one, const char *another) {
    char *labels = tfc_builder_alloc(b, strlen(subscripts) + sizeof "...", 1);
    if (!labels)
        return "";
    char *end = stpcpy(labels, strchr(one, '.') || strchr(another, '.') ? "..." : "");
    for (const char *label = subscripts; *label; label++)
        if (*label != '.' && !strchr(labels, *label) && (strchr(one, *label) || strchr(another, *label)))
            *end++ = *label;
    return labels;
}

/* It is worked out for the operand's diagonal with the broadcast axes first, and then laid out as the operand is. */
static tfc_output operand_gradient(tfc_builder *b, term x, term other, term dy) {
    const term none = {TFC_NO_OUTPUT, ""};
    term diagonal = contract(b, x, none, shared_labels(b, x.subscripts, x.subscripts, ""));
    other.value = tfc_conjugate(b, other.value);
    term gradient = contract(b, dy, other, shared_labels(b, x.subscripts, dy.subscripts, other.subscripts));
    const char *all_labels = shared_labels(b, x.subscripts, x.subscripts, gradient.subscripts);
    if (strcmp(gradient.subscripts, all_labels) != 0) /* Some of its axes were only summed over. */
        gradient =
            contract(b, gradient, (term){TFC_BUILD(b, "OnesLike", diagonal.value), diagonal.subscripts}, all_labels);
    diagonal.value = tfc_unbroadcast(b, gradient.value, diagonal.value);
    return contract(b, diagonal, none, x.subscripts).value;
}

/* The shape function has checked that the equation is "first[,second]->result". */
void tfc_einsum_grad(tfc_builder *b, tfc_grad *g) {
    tfc_bytes equation = tfc_attr_string(g->node->attrs, "equation");
    char *text = tfc_builder_alloc(b, equation.size + 1, 1);
    if (!text)
        return;
    term operands[2] = {{g->x[0], text}, {TFC_NO_OUTPUT, ""}}, dy = {g->dy[0], ""};
    for (size_t i = 0; i < equation.size; i++) {
        char next = equation.data[i];
        if (next == ',')
            operands[1] = (term){g->x[g->node->input_count - 1], ++text};
        else if (next == '>')
            dy.subscripts = ++text;
        else if (next != '-')
            *text++ = next;
    }
    for (int i = 0; i < TFC_MIN(g->node->input_count, 2); i++)
        g->dx[i] = operand_gradient(b, operands[i], operands[1 - i], dy);
}
