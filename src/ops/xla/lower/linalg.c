/* Factorisations and triangular systems. */
#include "ops/xla/lower/operations.h"

static xla_value swap_last_axes(xla_builder *b, xla_value a) {
    const int rank = a->shape.count;
    return tfc_xla_transpose(b, a, tfc_xla_join_ints(b, tfc_xla_range(b, 0, rank - 2), XLA_INTS(rank - 1, rank - 2)));
}

static xla_value conjugate(xla_builder *b, xla_value a) {
    return tfc_dtype_is(a->dtype, TFC_COMPLEXES) ? tfc_xla_unary(b, "Conj", a) : a;
}

xla_value tfc_xla_adjoint(xla_builder *b, xla_value a) {
    return conjugate(b, swap_last_axes(b, a));
}

xla_value tfc_xla_cholesky(xla_builder *b, xla_value a, bool is_lower) {
    if (!is_lower)
        return tfc_xla_adjoint(b, tfc_xla_cholesky(b, tfc_xla_adjoint(b, a), true));
    return tfc_xla_op(b, "Cholesky", XLA_LIST(a), a->shape);
}

/* x * a = rhs is the transposition of a system with a on the left. */
xla_value tfc_xla_solve_triangular(xla_builder *b, xla_triangle how, xla_value a, xla_value rhs) {
    if (how.has_unit_diagonal) {
        xla_value is_diagonal = tfc_xla_test(b, "Equal", tfc_xla_iota(b, TF_INT32, a->shape, a->shape.count - 2),
                                             tfc_xla_iota(b, TF_INT32, a->shape, a->shape.count - 1));
        a = tfc_xla_select(b, is_diagonal, tfc_xla_number(b, a->dtype, 1), a);
    }
    const bool is_swapped = how.is_transposed == how.is_on_left;
    a = how.is_conjugated ? conjugate(b, a) : a;
    a = is_swapped ? swap_last_axes(b, a) : a;
    rhs = how.is_on_left ? rhs : swap_last_axes(b, rhs);
    xla_value x =
        tfc_xla_emit(b, "MatrixTriangularSolve", TFC_ATTRS(TFC_BOOL_ATTR("lower", how.is_lower != is_swapped)),
                     XLA_LIST(a, rhs), a->dtype, rhs->shape);
    return how.is_on_left ? x : swap_last_axes(b, x);
}

static xla_value real_output(xla_builder *b, xla_node *node, xla_list shape) {
    return tfc_xla_elementwise(b, "real", XLA_LIST(tfc_xla_output(b, node, 0, node->inputs.items[0]->dtype, shape)));
}

xla_list tfc_xla_self_adjoint_eigen(xla_builder *b, xla_value a, bool is_lower) {
    xla_node *node =
        tfc_xla_node(b, "SelfAdjointEigV2", XLA_NO_ATTRS, XLA_LIST(is_lower ? a : tfc_xla_adjoint(b, a)), 2);
    xla_value values = real_output(b, node, tfc_xla_part(b, a->shape, 0, a->shape.count - 1));
    return tfc_xla_append(b, XLA_LIST(values), tfc_xla_output(b, node, 1, a->dtype, a->shape));
}

xla_list tfc_xla_singular_values(xla_builder *b, xla_value a, bool wants_vectors, bool is_full) {
    const xla_list batch = tfc_xla_part(b, a->shape, 0, a->shape.count - 2);
    const xla_value *sides = a->shape.items + batch.count;
    xla_value least = tfc_xla_binary(b, "Minimum", sides[0], sides[1]);
    const tfc_attrs attrs =
        TFC_ATTRS(TFC_BOOL_ATTR("compute_uv", wants_vectors), TFC_BOOL_ATTR("full_matrices", is_full));
    xla_node *node = tfc_xla_node(b, "Svd", attrs, XLA_LIST(a), 3);
    xla_list results = tfc_xla_list(b, 1, real_output(b, node, tfc_xla_append(b, batch, least)));
    for (int i = 0; wants_vectors && i < 2; i++) {
        const xla_list shape = tfc_xla_join(b, batch, XLA_LIST(sides[i], is_full ? sides[i] : least));
        results = tfc_xla_append(b, results, tfc_xla_output(b, node, 1 + i, a->dtype, shape));
    }
    return results;
}
