/* Element-wise ops take their operands in compact form. Arithmetic on scalar constants is done at once, since sizes,
 * the choice of a platform and the counts in means must be known while building. */
#include <math.h>

#include "ops/xla/lower/operations.h"

static bool is(const char *type, const char *wanted) {
    return *type == *wanted && strcmp(type, wanted) == 0;
}

/* NaN for an op that is not folded. */
static double calculate(const char *type, double x, double y) {
    const struct {
        const char *type;
        double result;
    } results[] = {
        {"AddV2", x + y},
        {"Sub", x - y},
        {"Mul", x * y},
        {"Div", y != 0 ? trunc(x / y) : NAN},
        {"Maximum", TFC_MAX(x, y)},
        {"Minimum", TFC_MIN(x, y)},
        {"Cast", x},
        {"Equal", x == y},
        {"NotEqual", x != y},
        {"Less", x < y},
        {"LessEqual", x <= y},
        {"Greater", x > y},
        {"GreaterEqual", x >= y},
        {"LogicalAnd", x * y},
        {"LogicalOr", TFC_MAX(x, y)},
    };
    for (size_t i = 0; i < TFC_COUNT_OF(results); i++)
        if (is(type, results[i].type))
            return results[i].result;
    return NAN;
}

/* Only whole numbers that the result's type holds exactly are folded, so that no rounding or wrapping is left out. */
static xla_value fold(xla_builder *b, const char *type, xla_list operands, TF_DataType dtype) {
    double known[2] = {0};
    for (int i = 0; i < operands.count; i++)
        if (i == 2 || !tfc_xla_is_number(operands.items[i], &known[i]) || known[i] != trunc(known[i]))
            return NULL;
    const bool is_float = tfc_dtype_is(dtype, TFC_FLOATS);
    double result = calculate(type, known[0], known[1]);
    if (!(fabs(result) <= INT32_MAX) || !tfc_dtype_is(dtype, TFC_REALS | TFC_BOOLS))
        return NULL;
    if (is_float && (signbit(known[0]) || signbit(known[1]))) /* The sign of a zero would matter. */
        return NULL;
    if (dtype == TF_INT32)
        return tfc_xla_int(b, (int64_t)result);
    xla_value folded = tfc_xla_number(b, dtype, result);
    return tfc_xla_equals(folded, result) ? folded : NULL;
}

/* Broadcasts the shapes together. Where two dimensions may differ, as far as is known, it leaves NULL. */
static xla_list broadcast_shapes(xla_builder *b, xla_list values, bool are_equal_unless_one) {
    int rank = 0;
    for (int i = 0; i < values.count; i++)
        rank = TFC_MAX(rank, values.items[i]->shape.count);
    const xla_list shape = tfc_xla_list(b, rank, b->one);
    for (int i = 0; i < values.count; i++) {
        const xla_list own = values.items[i]->shape;
        for (int axis = 0; axis < own.count; axis++) {
            xla_value dim = own.items[axis], *joint = &shape.items[rank - own.count + axis];
            if (dim == b->one || dim == *joint)
                continue;
            const bool is_settled = *joint && *joint != b->one && (*joint)->constant;
            tfc_xla_require(b, !is_settled || !dim->constant, "the shapes of its operands do not match");
            if (*joint == b->one || dim->constant)
                *joint = dim;
            else if (!is_settled && !are_equal_unless_one)
                *joint = NULL;
        }
    }
    return shape;
}

xla_value tfc_xla_map(xla_builder *b, const char *type, tfc_attrs attrs, xla_list operands, TF_DataType dtype) {
    const xla_list shape = broadcast_shapes(b, operands, true), compact = tfc_xla_list(b, operands.count, NULL);
    xla_value folded = fold(b, type, operands, dtype);
    if (folded)
        return tfc_xla_broadcast(b, folded, shape);
    xla_value whole = NULL; /* An operand that has the result's shape, and is no broadcast. */
    for (int i = operands.count; i-- > 0;) {
        xla_value x = operands.items[i];
        compact.items[i] = tfc_xla_compact(x);
        bool is_whole = !x->compact && x->shape.count == shape.count;
        for (int axis = 0; is_whole && axis < shape.count; axis++)
            is_whole = x->shape.items[axis] != b->one || shape.items[axis] == b->one;
        whole = is_whole ? x : whole;
    }
    if (whole)
        return tfc_xla_emit(b, type, attrs, compact, dtype, whole->shape);
    return tfc_xla_broadcast(b, tfc_xla_emit(b, type, attrs, compact, dtype, broadcast_shapes(b, compact, false)),
                             shape);
}

xla_value tfc_xla_unary(xla_builder *b, const char *type, xla_value x) {
    return tfc_xla_map(b, type, XLA_NO_ATTRS, XLA_LIST(x), x->dtype);
}

/* Keeps the expressions for sizes short, and spelled in one way. NULL if there is nothing to do. */
static xla_value simplify_size(xla_builder *b, const char *type, xla_value x, xla_value y) {
    const bool is_sum = is(type, "AddV2"), is_product = is(type, "Mul"), is_difference = is(type, "Sub");
    double number, earlier;
    if (tfc_xla_is_number(x, &number))
        return (is_sum || is_product) && !y->constant ? tfc_xla_binary(b, type, y, x) : NULL;
    if (is_difference && x == y)
        return tfc_xla_integer(b, x->dtype, 0);
    if (is_difference && tfc_xla_is(x, "AddV2") && (tfc_xla_input(x, 0) == y || tfc_xla_input(x, 1) == y))
        return tfc_xla_input(x, tfc_xla_input(x, 0) == y);
    if (!tfc_xla_is_number(y, &number) || fabs(number) > INT16_MAX)
        return NULL;
    if (is_difference)
        return tfc_xla_with_number(b, "AddV2", x, -number);
    if (is_sum && tfc_xla_is(x, "AddV2") && tfc_xla_is_number(tfc_xla_input(x, 1), &earlier) &&
        fabs(earlier) <= INT16_MAX)
        return tfc_xla_with_number(b, "AddV2", tfc_xla_input(x, 0), earlier + number);
    return (is_sum && number == 0) || ((is_product || is(type, "Div")) && number == 1) ? x : NULL;
}

static void require_one_type(xla_builder *b, xla_value x, xla_value y) {
    tfc_xla_require(b, x->dtype == y->dtype, "its operands have different types");
}

xla_value tfc_xla_binary(xla_builder *b, const char *type, xla_value x, xla_value y) {
    require_one_type(b, x, y);
    const bool is_size = (x->dtype == TF_INT32 || x->dtype == TF_INT64) && x->shape.count + y->shape.count == 0;
    xla_value simpler = is_size ? simplify_size(b, type, tfc_xla_compact(x), tfc_xla_compact(y)) : NULL;
    return simpler ? simpler : tfc_xla_map(b, type, XLA_NO_ATTRS, XLA_LIST(x, y), x->dtype);
}

xla_value tfc_xla_with_number(xla_builder *b, const char *type, xla_value x, double y) {
    return tfc_xla_binary(b, type, x, tfc_xla_number(b, x->dtype, y));
}

xla_value tfc_xla_test(xla_builder *b, const char *type, xla_value x, xla_value y) {
    require_one_type(b, x, y);
    if (x->dtype == TF_BOOL && !is(type, "NotEqual") && !is(type, "Equal"))
        return tfc_xla_test(b, type, tfc_xla_cast(b, x, TF_UINT8), tfc_xla_cast(b, y, TF_UINT8));
    return tfc_xla_map(b, type, XLA_NO_ATTRS, XLA_LIST(x, y), TF_BOOL);
}

xla_value tfc_xla_test_number(xla_builder *b, const char *type, xla_value x, double y) {
    return tfc_xla_test(b, type, x, tfc_xla_number(b, x->dtype, y));
}

xla_value tfc_xla_select(xla_builder *b, xla_value condition, xla_value if_true, xla_value if_false) {
    const xla_list operands = XLA_LIST(condition, if_true, if_false);
    double known;
    require_one_type(b, if_true, if_false);
    if (!tfc_xla_is_number(condition, &known))
        return tfc_xla_map(b, "SelectV2", XLA_NO_ATTRS, operands, if_true->dtype);
    xla_value chosen = known != 0 ? if_true : if_false;
    return tfc_xla_broadcast(b, chosen, broadcast_shapes(b, tfc_xla_join(b, XLA_LIST(chosen), operands), true));
}

xla_value tfc_xla_cast(xla_builder *b, xla_value x, TF_DataType dtype) {
    if (x->dtype == dtype)
        return x;
    if (x->dtype == TF_INT64 && dtype == TF_INT32 && tfc_xla_is(x, "Cast") && tfc_xla_input(x, 0)->dtype == dtype)
        return tfc_xla_input(x, 0);
    return tfc_xla_map(b, "Cast", TFC_ATTRS(TFC_TYPE_ATTR("DstT", dtype)), XLA_LIST(x), dtype);
}
