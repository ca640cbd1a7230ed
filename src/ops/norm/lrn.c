/* Local response normalisation: y = x * norm^-beta, where norm = bias + alpha * the sum of nearby channels' squares. */
#include "compute/arithmetic.h"
#include "ops/norm/gradients.h"

enum {
    BLOCK_FLOATS = 1024, /* Pixels go about this many floats at a time, so that few channels still fill vectors. */
    SPARE_BLOCKS = 4,
};

typedef struct lrn {
    const tfc_call *k;
    size_t depth, radius;
    float bias, alpha, beta;
    size_t block_pixels, block_room; /* The second is in floats, with a gap of `radius` around each pixel. */
    float *spare;                    /* SPARE_BLOCKS for each worker. */
} lrn;

/* Consecutive pixels, and a worker's memory. */
typedef struct block {
    const lrn *op;
    size_t first, count; /* In floats. */
    float *norms, *sums, *spaced, *spaced_sums;
} block;

static void apply(const block *b, tfc_float_op function, const float *x, const float *y, float *out) {
    tfc_combine(b->op->k->isa->elementwise->loops[function], b->count, x, y, out);
}

/* The gaps of b->spaced stay zero, so no window reaches another pixel. */
static void sum_windows(const block *b, const float *x, float *sums) {
    const tfc_loop add = b->op->k->isa->elementwise->loops[TFC_F32_ADD];
    const size_t depth = b->op->depth, radius = b->op->radius, step = depth + radius, pixels = b->count / depth;
    float *spaced = b->spaced + radius;
    for (size_t i = 0; i < pixels; i++)
        memcpy(spaced + i * step, x + i * depth, depth * sizeof *x);
    const float *total = spaced;
    for (size_t shift = 1; shift <= radius; shift++, total = b->spaced_sums) {
        tfc_combine(add, pixels * step - radius, total, spaced + shift, b->spaced_sums);
        tfc_combine(add, pixels * step - radius, b->spaced_sums, spaced - shift, b->spaced_sums);
    }
    for (size_t i = 0; i < pixels; i++)
        memcpy(sums + i * depth, total + i * step, depth * sizeof *x);
}

static void find_norms(const block *b, const float *x, float *factors) {
    float *norms = b->norms;
    apply(b, TFC_F32_SQUARE, x, NULL, factors);
    sum_windows(b, factors, norms);
    const float bias = b->op->bias, alpha = b->op->alpha, beta = b->op->beta;
    for (size_t i = 0; i < b->count; i++)
        norms[i] = bias + alpha * norms[i];
    if (beta == 0.5F || beta == 1) {
        apply(b, beta == 1 ? TFC_F32_RECIPROCAL : TFC_F32_RSQRT, norms, NULL, factors);
        return;
    }
    apply(b, TFC_F32_LOG, norms, NULL, factors);
    for (size_t i = 0; i < b->count; i++)
        factors[i] *= -beta;
    apply(b, TFC_F32_EXP, factors, NULL, factors);
}

static void normalize(const block *b) {
    const float *x = tfc_tensor_at(b->op->k->in[0], b->first);
    float *y = tfc_tensor_at(b->op->k->out[0], b->first);
    find_norms(b, x, y);
    apply(b, TFC_F32_MUL, x, y, y);
}

static void differentiate(const block *b) {
    const tfc_call *k = b->op->k;
    const float *dy = tfc_tensor_at(k->in[0], b->first), *x = tfc_tensor_at(k->in[1], b->first);
    float *dx = tfc_tensor_at(k->out[0], b->first), *shares = b->norms;
    find_norms(b, x, dx);
    apply(b, TFC_F32_DIV, tfc_tensor_at(k->in[2], b->first), b->norms, shares);
    apply(b, TFC_F32_MUL, dy, shares, shares);
    sum_windows(b, shares, b->sums);
    const float factor = 2 * b->op->alpha * b->op->beta;
    for (size_t i = 0; i < b->count; i++)
        dx[i] = dy[i] * dx[i] - factor * x[i] * b->sums[i];
}

static void visit_pixels(void *context, size_t begin, size_t end, int worker) {
    const lrn *op = context;
    block b = {op, .norms = op->spare + (size_t)worker * SPARE_BLOCKS * op->block_room};
    b.sums = b.norms + op->block_room;
    b.spaced = b.sums + op->block_room;
    b.spaced_sums = b.spaced + op->block_room;
    memset(b.spaced, 0, op->block_room * sizeof *b.spaced);
    for (; begin < end; begin += op->block_pixels) {
        b.first = begin * op->depth;
        b.count = TFC_MIN(op->block_pixels, end - begin) * op->depth;
        (op->k->input_count == 1 ? normalize : differentiate)(&b);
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
    op.block_pixels = tfc_divide_up(BLOCK_FLOATS, op.depth);
    op.block_room = tfc_round_up(op.block_pixels * (op.depth + op.radius) + op.radius, TFC_ALIGNMENT / sizeof(float));
    op.spare = tfc_scratch(k, op.block_room, (size_t)tfc_pool_width(k->pool) * SPARE_BLOCKS * sizeof(float));
    if (!op.spare)
        return TF_RESOURCE_EXHAUSTED;
    tfc_parallel_for(k->pool, k->in[0]->count / op.depth, op.depth * (4 + op.radius / 2), visit_pixels, &op);
    return TF_OK;
}

const tfc_op tfc_op_LRN = {
    .flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = lrn_shape, .run = lrn_run, .grad = tfc_lrn_grad};
const tfc_op tfc_op_LRNGrad = {.flags = TFC_OP_PURE | TFC_OP_WIDENS, .shape = lrn_shape, .run = lrn_run};
