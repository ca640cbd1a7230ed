/* The integer arithmetic that graphs do on shapes, carried out on symbols. */
#include "op/follow.h"

/* Element `index` of an operand that is a scalar or has the result's shape. */
static int64_t element(const tfc_infer *c, int input, size_t index) {
    const tfc_tensor *value = c->in[input].value;
    return value ? tfc_tensor_int(value, value->count == 1 ? 0 : index) : TFC_UNKNOWN_ELEMENT;
}

static int64_t remainder_of(tfc_symbols *symbols, int64_t a, int64_t b) {
    const int64_t quotient = tfc_combine_sizes(symbols, TFC_SIZE_FLOOR_DIVIDE, a, b);
    return tfc_combine_sizes(symbols, TFC_SIZE_SUBTRACT, a, tfc_combine_sizes(symbols, TFC_SIZE_MULTIPLY, quotient, b));
}

static int64_t product_of_all(const tfc_infer *c) {
    int64_t product = 1;
    for (int64_t i = 0; i < tfc_shape_count(c->in[0].shape); i++)
        product = tfc_combine_sizes(c->symbols, TFC_SIZE_MULTIPLY, product, element(c, 0, (size_t)i));
    return product;
}

static bool operands_line_up(const tfc_infer *c) {
    for (int i = 0; i < c->input_count; i++)
        if (tfc_shape_count(c->in[i].shape) != 1 && !tfc_shape_equal(c->in[i].shape, c->out[0].shape))
            return false;
    return true;
}

static int64_t result_at(const tfc_infer *c, size_t index) {
    static const struct {
        const char *type;
        tfc_size_op op;
    } binary_ops[] = {
        {"Add", TFC_SIZE_ADD},         {"AddV2", TFC_SIZE_ADD},       {"Sub", TFC_SIZE_SUBTRACT},
        {"Mul", TFC_SIZE_MULTIPLY},    {"Minimum", TFC_SIZE_MINIMUM}, {"FloorDiv", TFC_SIZE_FLOOR_DIVIDE},
        {"Maximum", TFC_SIZE_MAXIMUM},
    };
    if (tfc_node_is(c->node, "Prod") && tfc_shape_count(c->out[0].shape) == 1)
        return product_of_all(c);
    if (!operands_line_up(c))
        return TFC_UNKNOWN_ELEMENT;
    if (tfc_node_is(c->node, "Neg"))
        return tfc_combine_sizes(c->symbols, TFC_SIZE_SUBTRACT, 0, element(c, 0, index));
    if (tfc_node_is(c->node, "FloorMod"))
        return remainder_of(c->symbols, element(c, 0, index), element(c, 1, index));
    for (size_t i = 0; i < TFC_COUNT_OF(binary_ops); i++)
        if (tfc_node_is(c->node, binary_ops[i].type))
            return tfc_combine_sizes(c->symbols, binary_ops[i].op, element(c, 0, index), element(c, 1, index));
    return TFC_UNKNOWN_ELEMENT;
}

TF_Code tfc_follow_sizes(tfc_infer *c) {
    tfc_fact *result = &c->out[0];
    tfc_tensor *value;
    TFC_TRY(tfc_tensor_new(result->dtype, result->shape, &value, c->status));
    bool some_known = false, all_numbers = true;
    for (size_t i = 0; i < value->count; i++) {
        const int64_t size = result_at(c, i);
        tfc_tensor_set_int(value, i, size);
        some_known |= size != TFC_UNKNOWN_ELEMENT;
        all_numbers &= tfc_is_number(size);
    }
    if (!some_known) {
        tfc_tensor_release(value);
        return TF_OK;
    }
    if (!tfc_region_defer(c->region, tfc_tensor_release, value))
        return tfc_out_of_memory(c->status);
    *result = tfc_fact_of_tensor(value, all_numbers);
    result->is_partial = !all_numbers;
    return TF_OK;
}
