/* MatMul and the batched matrix products. */
#include "compute/product/contraction.h"
#include "ops/matmul/gradients.h"

typedef struct matmul_op {
    const char *flags[2]; /* The attributes that transpose the operands. */
    bool is_batched;      /* Then a transposed operand is also conjugated. */
    bool broadcasts;
} matmul_op;

static bool is_transposed(const tfc_infer *c, int operand) {
    const matmul_op *op = c->data;
    return tfc_attr_bool(c->attrs, op->flags[operand]);
}

static tfc_shape batch_of(tfc_shape shape) {
    return tfc_shape_slice(shape, 0, shape.rank - 2);
}

static TF_Code matmul_shape(tfc_infer *c) {
    const matmul_op *op = c->data;
    for (int i = 0; i < 2; i++)
        TFC_TRY(op->is_batched ? tfc_require_min_rank(c, i, 2) : tfc_require_rank(c, i, 2));
    const tfc_shape a = tfc_input_shape(c, 0), b = tfc_input_shape(c, 1);
    const int a_transposed = is_transposed(c, 0), b_transposed = is_transposed(c, 1);
    const int64_t a_depth = tfc_shape_dim(a, -1 - a_transposed), b_depth = tfc_shape_dim(b, -2 + b_transposed);
    int64_t depth;
    if (tfc_merge_dims(c, a_depth, b_depth, &depth) != TF_OK)
        return tfc_invalid(c, "the shapes %s and %s cannot be multiplied: their inner dimensions are %lld and %lld",
                           TFC_SHAPE_TEXT(a), TFC_SHAPE_TEXT(b), (long long)a_depth, (long long)b_depth);
    tfc_shape shape = TFC_SCALAR;
    if (op->is_batched)
        TFC_TRY((op->broadcasts ? tfc_broadcast_shapes : tfc_merge_shapes)(c, batch_of(a), batch_of(b), &shape));
    const tfc_shape matrix = TFC_SHAPE(tfc_shape_dim(a, -2 + a_transposed), tfc_shape_dim(b, -1 - b_transposed));
    TFC_TRY(tfc_concat_shapes(c, shape, matrix, &shape));
    return tfc_set_output_shape(c, 0, shape);
}

/* The indices are the batch's, and then the three below. `rows` and `columns` say which ones a tensor's last axes are.
 */
enum { M, N, DEPTH };

static void enter_tensor(const tfc_contraction_spec *spec, int tensor, tfc_shape shape, int rows, int columns) {
    tfc_index *matrix = spec->indices + spec->index_count - 3;
    size_t stride = 1;
    for (int back = 1; back <= shape.rank; back++) {
        tfc_index *index = back == 1 ? &matrix[columns] : back == 2 ? &matrix[rows] : &matrix[2 - back];
        const size_t size = (size_t)tfc_shape_dim(shape, -back);
        index->size = TFC_MAX(index->size, size);
        index->strides[tensor] = size > 1 ? stride : 0;
        stride *= size;
    }
}

static TF_Code plan_product(tfc_infer *c, const tfc_contraction **plan) {
    const matmul_op *op = c->data;
    const tfc_shape a = tfc_input_shape(c, 0), b = tfc_input_shape(c, 1), result = c->out[0].shape;
    if (tfc_shape_count(a) == 0 || tfc_shape_count(b) == 0)
        return tfc_plan_empty_contraction(c, plan);
    const bool a_transposed = is_transposed(c, 0), b_transposed = is_transposed(c, 1);
    const tfc_contraction_spec spec = {
        .index_count = result.rank + 1,
        .indices = tfc_region_new(c->region, tfc_index, (size_t)result.rank + 1),
        .is_weight = {tfc_input_is_weight(c, 0), tfc_input_is_weight(c, 1)},
        .conjugates = {op->is_batched && a_transposed, op->is_batched && b_transposed},
    };
    if (!spec.indices)
        return tfc_out_of_memory(c->status);
    enter_tensor(&spec, TFC_LEFT, a, a_transposed ? DEPTH : M, a_transposed ? M : DEPTH);
    enter_tensor(&spec, TFC_RIGHT, b, b_transposed ? N : DEPTH, b_transposed ? DEPTH : N);
    enter_tensor(&spec, TFC_RESULT, result, M, N);
    return tfc_plan_contraction(c, spec, plan);
}

static TF_Code matmul_prepare(tfc_infer *c) {
    const tfc_contraction *plan;
    TFC_TRY(plan_product(c, &plan));
    c->state = plan;
    return TF_OK;
}

/* BatchMatMulV3 may have operands of narrower types than its result. */
static TF_Code operand_data(const tfc_call *k, int input, const void **out) {
    const tfc_tensor *operand = k->in[input];
    const TF_DataType dtype = k->out[0]->dtype;
    *out = operand->data;
    if (operand->dtype == dtype || !operand->data) /* A weight that has been packed has no data. */
        return TF_OK;
    void *converted = tfc_scratch(k, operand->count, tfc_dtype_size(dtype));
    if (!converted)
        return TF_RESOURCE_EXHAUSTED;
    tfc_convert(operand->count, operand->dtype, operand->data, dtype, converted);
    *out = converted;
    return TF_OK;
}

static TF_Code matmul_run(const tfc_call *k) {
    const void *a, *b;
    TFC_TRY(operand_data(k, 0, &a));
    TFC_TRY(operand_data(k, 1, &b));
    return tfc_contract(k, k->state, a, b);
}

#define MATMUL_OP                                                                                                      \
    .flags = TFC_OP_PURE | TFC_OP_WIDENS | TFC_OP_TAKES_SYMBOLS, .shape = matmul_shape, .prepare = matmul_prepare,     \
    .run = matmul_run

static const matmul_op plain = {{"transpose_a", "transpose_b"}};
static const matmul_op batched = {{"adj_x", "adj_y"}, .is_batched = true};
static const matmul_op broadcasting = {{"adj_x", "adj_y"}, .is_batched = true, .broadcasts = true};

const tfc_op tfc_op_MatMul = {MATMUL_OP, .data = &plain, .grad = tfc_matmul_grad};
const tfc_op tfc_op__FusedMatMul = {.flags = TFC_OP_PURE | TFC_OP_NEEDS_PLAN, .shape = matmul_shape, .data = &plain};
const tfc_op tfc_op_BatchMatMul = {MATMUL_OP, .data = &batched, .grad = tfc_batch_matmul_grad};
const tfc_op tfc_op_BatchMatMulV2 = {MATMUL_OP, .data = &broadcasting, .grad = tfc_batch_matmul_grad};
const tfc_op tfc_op_BatchMatMulV3 = {MATMUL_OP, .data = &broadcasting, .grad = tfc_batch_matmul_grad};
