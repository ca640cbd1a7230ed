/* Softmax and its logarithm, along the last axis. */
#include "compute/arithmetic.h"
#include "compute/softmax_terms.h"
#include "op/op.h"
#include "ops/norm/gradients.h"

enum { MOST_PLANES = 12, PLANE = 128 };

typedef struct softmax {
    bool is_log;
    float scale;
    size_t rows, length;
} softmax;

typedef struct job {
    const tfc_call *k;
    double *spare; /* For the logarithm of doubles: room for a group's weights, for each worker. */
} job;

static size_t spare_count(const softmax *s) {
    return TFC_MAX(s->length, TFC_SOFTMAX_GROUP);
}

static void softmax_of_doubles(const tfc_call *k, size_t rows, const double *x, double *y, double *spare) {
    const softmax *s = k->state;
    for (size_t n; rows > 0; rows -= n, x += n * s->length, y += n * s->length) {
        n = TFC_MIN(rows, tfc_softmax_group_rows(s->length));
        tfc_softmax_doubles(k->isa, n, s->length, x, y, spare);
    }
}

/* For pixels of a few classes, which would leave vectors nearly empty. Each class becomes a plane of its own. */
static void softmax_by_planes(const tfc_isa *isa, size_t rows, size_t classes, const float *x, float *y) {
    const tfc_loop *loops = isa->elementwise->loops;
    float planes[MOST_PLANES][PLANE], fold[PLANE];
    for (size_t n; rows > 0; rows -= n, x += n * classes, y += n * classes) {
        n = TFC_MIN(rows, PLANE);
        isa->transpose(classes, n, planes, PLANE, x, (ptrdiff_t)classes);
        for (size_t i = 1; i < classes; i++)
            tfc_combine(loops[TFC_F32_MAX], n, i == 1 ? planes[0] : fold, planes[i], fold);
        for (size_t i = 0; i < classes; i++) {
            tfc_combine(loops[TFC_F32_SUB], n, planes[i], fold, planes[i]);
            tfc_combine(loops[TFC_F32_EXP], n, planes[i], NULL, planes[i]);
        }
        for (size_t i = 1; i < classes; i++)
            tfc_combine(loops[TFC_F32_ADD], n, i == 1 ? planes[0] : fold, planes[i], fold);
        for (size_t i = 0; i < classes; i++)
            tfc_combine(loops[TFC_F32_DIV], n, planes[i], fold, planes[i]);
        isa->transpose(n, classes, y, (ptrdiff_t)classes, planes, PLANE);
    }
}

static bool suits_planes(const tfc_isa *isa, const softmax *s) {
    const size_t most = TFC_MIN(TFC_MAX(isa->gemm->lanes * 3 / 4, 4), MOST_PLANES);
    return s->length >= 2 && s->length <= most && s->rows >= PLANE && s->scale == 1;
}

static void softmax_rows(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    const tfc_call *k = j->k;
    const softmax *s = k->state;
    const void *x = tfc_tensor_at(k->in[0], begin * s->length);
    void *y = tfc_tensor_at(k->out[0], begin * s->length);
    if (k->in[0]->dtype == TF_DOUBLE)
        softmax_of_doubles(k, end - begin, x, y, j->spare ? j->spare + (size_t)worker * spare_count(s) : NULL);
    else if (s->is_log)
        k->isa->normalization->log_softmax(end - begin, s->length, x, y);
    else if (suits_planes(k->isa, s))
        softmax_by_planes(k->isa, end - begin, s->length, x, y);
    else
        k->isa->normalization->softmax(end - begin, s->length, s->scale, x, y);
}

static TF_Code softmax_shape(tfc_infer *c) {
    TFC_TRY(tfc_require_min_rank(c, 0, 1));
    return tfc_unchanged_shape(c);
}

static TF_Code softmax_prepare(tfc_infer *c) {
    softmax *s = tfc_new_state(c, sizeof *s);
    if (!s)
        return tfc_out_of_memory(c->status);
    s->is_log = tfc_node_is(c->node, "LogSoftmax");
    s->scale = tfc_node_is(c->node, "_ScaledSoftmax") ? tfc_attr_float(c->attrs, "scale") : 1;
    s->length = (size_t)tfc_shape_dim(tfc_input_shape(c, 0), -1);
    s->rows = s->length ? (size_t)tfc_shape_count(tfc_input_shape(c, 0)) / s->length : 0;
    return TF_OK;
}

static TF_Code softmax_run(const tfc_call *k) {
    const softmax *s = k->state;
    const bool is_double = k->in[0]->dtype == TF_DOUBLE;
    job j = {k};
    if (s->rows == 0)
        return TF_OK;
    if (is_double && s->is_log &&
        !(j.spare = tfc_scratch(k, spare_count(s), (size_t)tfc_pool_width(k->pool) * sizeof(double))))
        return TF_RESOURCE_EXHAUSTED;
    tfc_parallel_for(k->pool, s->rows, 20 + s->length * (is_double ? 4 : 1), softmax_rows, &j);
    return TF_OK;
}

#define SOFTMAX                                                                                                        \
    .flags = TFC_OP_PURE | TFC_OP_IN_PLACE | TFC_OP_WIDENS | TFC_OP_TAKES_SYMBOLS, .shape = softmax_shape,             \
    .prepare = softmax_prepare, .run = softmax_run

const tfc_op tfc_op_Softmax = {SOFTMAX, .grad = tfc_softmax_grad};
const tfc_op tfc_op_LogSoftmax = {SOFTMAX, .grad = tfc_log_softmax_grad};
/* The softmax of scale * logits, for a positive scale. */
const tfc_op tfc_op__ScaledSoftmax = {SOFTMAX,
                                      .signature = "_ScaledSoftmax(logits: float) -> (softmax: float) {scale: float}"};
