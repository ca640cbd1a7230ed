/* Local response normalisation: y = x * norm^-beta, where norm = bias + alpha * the sum of nearby channels' squares. */
#include "compute/arithmetic.h"
#include "ops/norm/gradients.h"

typedef struct lrn {
    const tfc_call *k;
    size_t depth, radius;
    float bias, alpha, beta;
    float *spare; /* SPARE_ROWS rows of `depth` for each worker. */
} lrn;

enum { SPARE_ROWS = 2 };

static void apply(const lrn *op, tfc_float_op function, const float *a, const float *b, float *y) {
    tfc_combine(op->k->isa->elementwise->loops[function], op->depth, a, b, y);
}

static void sum_windows(const lrn *op, const float *x, float *sums) {
    tfc_loop add = op->k->isa->elementwise->loops[TFC_F32_ADD];
    memcpy(sums, x, op->depth * sizeof *x);
    for (size_t shift = 1; shift <= op->radius; shift++) {
        tfc_combine(add, op->depth - shift, sums, x + shift, sums);
        tfc_combine(add, op->depth - shift, sums + shift, x, sums + shift);
    }
}

static void find_norms(const lrn *op, const float *x, float *norms, float *factors) {
    apply(op, TFC_F32_SQUARE, x, NULL, factors);
    sum_windows(op, factors, norms);
    const float bias = op->bias, alpha = op->alpha, beta = op->beta;
    for (size_t i = 0; i < op->depth; i++)
        norms[i] = bias + alpha * norms[i];
    if (beta == 0.5F || beta == 1) {
        apply(op, beta == 1 ? TFC_F32_RECIPROCAL : TFC_F32_RSQRT, norms, NULL, factors);
        return;
    }
    apply(op, TFC_F32_LOG, norms, NULL, factors);
    for (size_t i = 0; i < op->depth; i++)
        factors[i] *= -beta;
    apply(op, TFC_F32_EXP, factors, NULL, factors);
}

static void normalize_pixels(void *context, size_t begin, size_t end, int worker) {
    const lrn *op = context;
    float *norms = op->spare + (size_t)worker * SPARE_ROWS * op->depth;
    for (size_t at = begin * op->depth; at < end * op->depth; at += op->depth) {
        const float *x = tfc_tensor_at(op->k->in[0], at);
        float *y = tfc_tensor_at(op->k->out[0], at);
        find_norms(op, x, norms, y);
        apply(op, TFC_F32_MUL, x, y, y);
    }
}

static void differentiate_pixels(void *context, size_t begin, size_t end, int worker) {
    const lrn *op = context;
    const tfc_call *k = op->k;
    float *shares = op->spare + (size_t)worker * SPARE_ROWS * op->depth, *sums = shares + op->depth;
    for (size_t at = begin * op->depth; at < end * op->depth; at += op->depth) {
        const float *dy = tfc_tensor_at(k->in[0], at), *x = tfc_tensor_at(k->in[1], at);
        float *dx = tfc_tensor_at(k->out[0], at);
        find_norms(op, x, shares, dx);
        apply(op, TFC_F32_DIV, tfc_tensor_at(k->in[2], at), shares, shares);
        apply(op, TFC_F32_MUL, dy, shares, shares);
        sum_windows(op, shares, sums);
        for (size_t i = 0; i < op->depth; i++)
            dx[i] = dy[i] * dx[i] - 2 * op->alpha * op->beta * x[i] * sums[i];
    }
}

static TF_Code lrn_shape(tfc_infer *c) {
    tfc_shape shape;
    TFC_TRY(tfc_input_with_rank(c, 0, 4, &shape));
    for (int i = 1; i < c->input_count; i++)
        TFC_TRY(tfc_merge_shapes(c, shape, tfc_input_shape(c, i), &shape));
    return tfc_set_output_shape(c, 0, shape);
}

static TF_Code lrn_run(const tfc_call *k) {
    int64_t radius = tfc_attr_int(k->attrs, "depth_radius"), depth = k->in[0]->shape.dims[3];
    if (radius < 0 || radius > INT32_MAX)
        return tfc_invalid(k, "depth_radius must be a 32-bit integer that is not negative");
    if (k->in[0]->count == 0)
        return TF_OK;
    lrn op = {k,
              (size_t)depth,
              (size_t)TFC_MIN(radius, depth - 1),
              tfc_attr_float(k->attrs, "bias"),
              tfc_attr_float(k->attrs, "alpha"),
              tfc_attr_float(k->attrs, "beta")};
    op.spare = tfc_scratch(k, op.depth, (size_t)tfc_pool_width(k->pool) * SPARE_ROWS * sizeof(float));
    if (!op.spare)
        return TF_RESOURCE_EXHAUSTED;
    tfc_parallel_for(k->pool, k->in[0]->count / op.depth, op.depth * (4 + op.radius / 2),
                     k->input_count == 1 ? normalize_pixels : differentiate_pixels, &op);
    return TF_OK;
}

const tfc_op tfc_op_LRN = {
    .flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = lrn_shape, .run = lrn_run, .grad = tfc_lrn_grad};
const tfc_op tfc_op_LRNGrad = {.flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = lrn_shape, .run = lrn_run};
