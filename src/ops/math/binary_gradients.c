/* Gradients of the element-wise functions of several arguments, which broadcast. */
#include "ops/math/gradients.h"

static void set_both(tfc_builder *b, tfc_grad *g, tfc_output first, tfc_output second) {
    g->dx[0] = tfc_unbroadcast(b, first, g->x[0]);
    g->dx[1] = tfc_unbroadcast(b, second, g->x[1]);
}

static tfc_output negated(tfc_builder *b, tfc_output x) {
    return TFC_BUILD(b, "Neg", x);
}

static tfc_output where(tfc_builder *b, tfc_output condition, tfc_output x) {
    return TFC_BUILD(b, "SelectV2", condition, x, tfc_number(b, x, 0));
}

static tfc_output unless(tfc_builder *b, tfc_output condition, tfc_output x) {
    return TFC_BUILD(b, "SelectV2", condition, tfc_number(b, x, 0), x);
}

void tfc_add_grad(tfc_builder *b, tfc_grad *g) {
    set_both(b, g, g->dy[0], g->dy[0]);
}

void tfc_add_n_grad(tfc_builder *b, tfc_grad *g) {
    (void)b;
    for (int i = 0; i < g->node->input_count; i++)
        g->dx[i] = g->dy[0];
}

void tfc_sub_grad(tfc_builder *b, tfc_grad *g) {
    set_both(b, g, g->dy[0], negated(b, g->dy[0]));
}

void tfc_mul_grad(tfc_builder *b, tfc_grad *g) {
    set_both(b, g, tfc_mul(b, g->dy[0], tfc_conjugate(b, g->x[1])), tfc_mul(b, g->dy[0], tfc_conjugate(b, g->x[0])));
}

/* Divides as the op itself does, so that DivNoNan has no gradient where its divisor is zero. */
void tfc_div_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output quotient = TFC_BUILD(b, g->node->def->name, g->dy[0], tfc_conjugate(b, g->x[1]));
    set_both(b, g, quotient, negated(b, tfc_mul(b, quotient, tfc_conjugate(b, g->y[0]))));
}

void tfc_squared_difference_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output twice = tfc_mul(b, tfc_number(b, g->dy[0], 2), g->dy[0]);
    if (tfc_dtype_is(tfc_dtype_of(twice), TFC_COMPLEXES)) /* The result is real, whatever its type. */
        twice = tfc_add(b, g->dy[0], tfc_conjugate(b, g->dy[0]));
    tfc_output gradient = tfc_mul(b, twice, tfc_sub(b, g->x[0], g->x[1]));
    set_both(b, g, gradient, negated(b, gradient));
}

/* The exponent gets no gradient where the base has no logarithm. */
void tfc_pow_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output base = g->x[0], exponent = g->x[1], one = tfc_number(b, base, 1);
    bool is_complex = tfc_dtype_is(tfc_dtype_of(base), TFC_COMPLEXES);
    tfc_output has_log = TFC_BUILD(b, is_complex ? "NotEqual" : "Greater", base, tfc_number(b, base, 0));
    tfc_output by_base = tfc_mul(b, exponent, TFC_BUILD(b, "Pow", base, tfc_sub(b, exponent, one)));
    tfc_output by_exponent = tfc_mul(b, g->y[0], TFC_BUILD(b, "Log", TFC_BUILD(b, "SelectV2", has_log, base, one)));
    set_both(b, g, tfc_mul(b, g->dy[0], tfc_conjugate(b, by_base)),
             tfc_mul(b, g->dy[0], tfc_conjugate(b, by_exponent)));
}

/* A tie goes to the first operand. */
static void choose(tfc_builder *b, tfc_grad *g, const char *comparison) {
    tfc_output is_first = TFC_BUILD(b, comparison, g->x[0], g->x[1]);
    set_both(b, g, where(b, is_first, g->dy[0]), unless(b, is_first, g->dy[0]));
}

void tfc_maximum_grad(tfc_builder *b, tfc_grad *g) {
    choose(b, g, "GreaterEqual");
}

void tfc_minimum_grad(tfc_builder *b, tfc_grad *g) {
    choose(b, g, "LessEqual");
}

void tfc_atan2_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output scaled =
        tfc_div(b, g->dy[0], tfc_add(b, TFC_BUILD(b, "Square", g->x[0]), TFC_BUILD(b, "Square", g->x[1])));
    set_both(b, g, tfc_mul(b, g->x[1], scaled), negated(b, tfc_mul(b, g->x[0], scaled)));
}

void tfc_complex_grad(tfc_builder *b, tfc_grad *g) {
    tfc_attrs part = TFC_ATTRS(TFC_TYPE_ATTR("Tout", tfc_dtype_of(g->x[0])));
    set_both(b, g, TFC_BUILD_WITH(b, "Real", part, g->dy[0]), TFC_BUILD_WITH(b, "Imag", part, g->dy[0]));
}

void tfc_clip_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output is_low = TFC_BUILD(b, "Less", g->x[0], g->x[1]), is_high = TFC_BUILD(b, "Greater", g->x[0], g->x[2]);
    set_both(b, g, unless(b, TFC_BUILD(b, "LogicalOr", is_low, is_high), g->dy[0]), where(b, is_low, g->dy[0]));
    g->dx[2] = tfc_unbroadcast(b, where(b, is_high, g->dy[0]), g->x[2]);
}

void tfc_select_grad(tfc_builder *b, tfc_grad *g) {
    tfc_output zeros = TFC_BUILD(b, "ZerosLike", g->dy[0]);
    g->dx[1] = tfc_unbroadcast(b, TFC_BUILD(b, g->node->def->name, g->x[0], g->dy[0], zeros), g->x[1]);
    g->dx[2] = tfc_unbroadcast(b, TFC_BUILD(b, g->node->def->name, g->x[0], zeros, g->dy[0]), g->x[2]);
}
