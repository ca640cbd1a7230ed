/* JAX's calls of LAPACK, such as "lapack_spotrf_ffi". Most give LAPACK's `info` last, which JAX turns into NaN. */
#include "ops/xla/lower/stablehlo.h"

/* An option, as LAPACK's letter. */
static int64_t option(const xla_site *s, const char *name) {
    return tfc_xla_attr_entry(s, "mhlo.backend_config", name);
}

/* Zeros for all the results, which stay for those that JAX does not look at, and for `info`. */
static xla_list blank_results(const xla_site *s, int count) {
    const xla_list results = tfc_xla_list(s->b, count, NULL);
    for (int i = 0; i < count; i++)
        results.items[i] = tfc_xla_zero_result(s, i);
    return results;
}

/* A factor's first element is positive unless the factorisation failed. */
static xla_list potrf(const xla_site *s) {
    xla_builder *b = s->b;
    xla_value factor = tfc_xla_cholesky(b, tfc_xla_operand(s, 0), option(s, "uplo") == 'L'), first = factor;
    const xla_list batch = tfc_xla_part(b, factor->shape, 0, factor->shape.count - 2);
    for (int axis = batch.count; axis < factor->shape.count; axis++)
        first = tfc_xla_slice_axis(b, first, axis, b->zero, b->one, b->one);
    first = tfc_xla_elementwise(b, "real", XLA_LIST(tfc_xla_reshape(b, first, batch)));
    return tfc_xla_append(b, XLA_LIST(factor),
                          tfc_xla_select(b, tfc_xla_test_number(b, "Greater", first, 0), b->zero, b->one));
}

static xla_value trsm(const xla_site *s) {
    const xla_triangle how = {
        .is_on_left = option(s, "side") == 'L',
        .is_lower = option(s, "uplo") == 'L',
        .has_unit_diagonal = option(s, "diag") == 'U',
        .is_transposed = option(s, "trans_x") != 'N',
        .is_conjugated = option(s, "trans_x") == 'C',
    };
    xla_value x = tfc_xla_solve_triangular(s->b, how, tfc_xla_operand(s, 0), tfc_xla_operand(s, 1));
    return s->operands.count > 2 ? tfc_xla_mul(s->b, x, s->operands.items[2]) : x;
}

/* A factorisation in LAPACK's packed form, and its pivots or the scales of its reflectors. */
static xla_list factor_packed(const xla_site *s, const char *type, int result_count) {
    const xla_list results = blank_results(s, result_count);
    xla_node *node = tfc_xla_node(s->b, type, XLA_NO_ATTRS, XLA_LIST(tfc_xla_operand(s, 0)), 2);
    for (int i = 0; i < 2; i++)
        results.items[i] = tfc_xla_output(s->b, node, i, results.items[i]->dtype, results.items[i]->shape);
    return results;
}

static xla_list getrf(const xla_site *s) {
    return factor_packed(s, "_PackedLu", 3);
}

static xla_list geqrf(const xla_site *s) {
    return factor_packed(s, "_PackedQr", 2);
}

static xla_value orgqr(const xla_site *s) {
    xla_value reflectors = tfc_xla_operand(s, 0), scales = tfc_xla_operand(s, 1);
    scales = tfc_xla_reshape(s->b, scales, tfc_xla_append(s->b, scales->shape, s->b->one));
    return tfc_xla_op(s->b, "_HouseholderProduct", XLA_LIST(reflectors, scales), reflectors->shape);
}

static xla_list syevd(const xla_site *s) {
    const xla_list found = tfc_xla_self_adjoint_eigen(s->b, tfc_xla_operand(s, 0), option(s, "uplo") == 'L');
    return tfc_xla_append(s->b, XLA_LIST(found.items[1], found.items[0]), tfc_xla_zero_result(s, 2));
}

static xla_list gesdd(const xla_site *s) {
    enum { VALUES = 1, LEFT, RIGHT, COUNT = 5 };
    const int64_t mode = option(s, "mode");
    const xla_list results = blank_results(s, COUNT);
    const xla_list found = tfc_xla_singular_values(s->b, tfc_xla_operand(s, 0), mode != 'N', mode == 'A');
    results.items[VALUES] = found.items[0];
    if (mode != 'N') {
        results.items[LEFT] = found.items[1];
        results.items[RIGHT] = tfc_xla_adjoint(s->b, found.items[2]);
    }
    return results;
}

/* The values, in two parts for a real matrix, and then the left vectors, the right ones and `info`. */
static xla_list geev(const xla_site *s) {
    xla_builder *b = s->b;
    xla_value a = tfc_xla_operand(s, 0);
    if (option(s, "compute_left") != 'N')
        tfc_xla_fail(b, TF_UNIMPLEMENTED, "left eigenvectors are not supported");
    const int parts = tfc_dtype_is(a->dtype, TFC_COMPLEXES) ? 1 : 2, right = parts + 1;
    const xla_list results = blank_results(s, parts + 3);
    const TF_DataType dtype = results.items[right]->dtype;
    xla_node *node = tfc_xla_node(b, "Eig", TFC_ATTRS(TFC_TYPE_ATTR("Tout", dtype)), XLA_LIST(a), 2);
    const xla_list values = XLA_LIST(tfc_xla_output(b, node, 0, dtype, results.items[0]->shape));
    for (int i = 0; i < parts; i++)
        results.items[i] = parts == 1 ? values.items[0] : tfc_xla_elementwise(b, i == 0 ? "real" : "imag", values);
    results.items[right] = tfc_xla_output(b, node, 1, dtype, a->shape);
    return results;
}

/* The operands are the diagonals from the lowest up, and then the right-hand sides. */
static xla_list gtsv(const xla_site *s) {
    enum { SOLUTION = 3, COUNT = 5 };
    xla_builder *b = s->b;
    xla_value rhs = tfc_xla_operand(s, SOLUTION);
    const int axis = rhs->shape.count - 2;
    const xla_list row =
        tfc_xla_append(b, tfc_xla_append(b, tfc_xla_part(b, rhs->shape, 0, axis), b->one), tfc_xla_dim(b, rhs, axis));
    const xla_list bands = tfc_xla_list(b, SOLUTION, NULL), results = blank_results(s, COUNT);
    for (int i = 0; i < bands.count; i++)
        bands.items[i] = tfc_xla_reshape(b, s->operands.items[bands.count - 1 - i], row);
    results.items[SOLUTION] =
        tfc_xla_op(b, "TridiagonalSolve", XLA_LIST(tfc_xla_concatenate(b, bands, axis), rhs), rhs->shape);
    return results;
}

static const xla_translator routines[] = {
    {"geev_ffi", .several = geev},
    {"geqrf_ffi", .several = geqrf},
    {"gesdd_ffi", .several = gesdd},
    {"gesvd_ffi", .several = gesdd},
    {"getrf_ffi", .several = getrf},
    {"gtsv_ffi", .several = gtsv},
    {"heevd_ffi", .several = syevd},
    {"orgqr_ffi", orgqr},
    {"potrf_ffi", .several = potrf},
    {"syevd_ffi", .several = syevd},
    {"trsm_ffi", trsm},
    {"ungqr_ffi", orgqr},
    {NULL},
};

/* A letter for the type comes before the routine's name. */
bool tfc_xla_call_lapack(const xla_site *s, const char *target, xla_list *results) {
    const size_t prefix = strlen("lapack_");
    return strncmp(target, "lapack_", prefix) == 0 && target[prefix] &&
           tfc_xla_dispatch(s, routines, target + prefix + 1, results);
}
