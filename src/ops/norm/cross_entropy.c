/* The cross entropy of a softmax, with its gradient. Labels are either distributions or the numbers of classes. */
#include "compute/gather.h"
#include "compute/log_probability.h"
#include "compute/temporary.h"
#include "ops/norm/gradients.h"

typedef struct job {
    const tfc_call *k;
    const tfc_tensor *logits, *distributions;
    const int64_t *classes; /* Where there are no distributions. */
    size_t width;
    double *spare; /* Two rows for each worker. */
} job;

static void score_rows(void *context, size_t begin, size_t end, int worker) {
    const job *work = context;
    const tfc_call *k = work->k;
    size_t width = work->width;
    double *values = work->spare + 2 * width * (size_t)worker, *labels = values + width;
    for (size_t row = begin; row < end; row++) {
        tfc_log_probabilities(work->logits, row * width, width, values);
        double loss = 0;
        if (work->classes) {
            memset(labels, 0, width * sizeof *labels);
            labels[work->classes[row]] = 1;
            loss -= values[work->classes[row]];
        } else {
            tfc_convert(width, work->logits->dtype, tfc_tensor_at(work->distributions, row * width), TF_DOUBLE, labels);
            for (size_t i = 0; i < width; i++)
                loss -= labels[i] * values[i];
        }
        for (size_t i = 0; i < width; i++)
            values[i] = exp(values[i]) - labels[i];
        tfc_tensor_set_real(k->out[0], row, loss);
        tfc_convert(width, TF_DOUBLE, values, k->out[1]->dtype, tfc_tensor_at(k->out[1], row * width));
    }
}

static TF_Code score(const tfc_call *k, job *work) {
    enum { CYCLES = 40 };
    work->k = k;
    work->width = k->out[1]->count > 0 ? (size_t)k->out[1]->shape.dims[1] : 0;
    work->spare = tfc_scratch(k, work->width, 2 * (size_t)tfc_pool_width(k->pool) * sizeof(double));
    if (!work->spare)
        return TF_RESOURCE_EXHAUSTED;
    tfc_parallel_for(k->pool, k->out[0]->count, CYCLES * (work->width + 1), score_rows, work);
    return TF_OK;
}

static TF_Code set_shapes(tfc_infer *c, tfc_shape logits) {
    TFC_TRY(tfc_set_output_shape(c, 0, TFC_SHAPE(logits.dims[0])));
    return tfc_set_output_shape(c, 1, logits);
}

static TF_Code dense_shape(tfc_infer *c) {
    tfc_shape logits = tfc_input_shape(c, 0), labels = tfc_input_shape(c, 1), shape;
    TFC_TRY(tfc_broadcast_shapes(c, logits, labels, &shape));
    TFC_TRY(tfc_merge_shapes(c, shape, TFC_SHAPE(TFC_UNKNOWN, TFC_UNKNOWN), &shape));
    return set_shapes(c, shape);
}

static TF_Code dense_run(const tfc_call *k) {
    job work = {0};
    TFC_TRY(tfc_broadcast_tensor(k, k->in[0], k->out[1]->shape, &work.logits));
    TFC_TRY(tfc_broadcast_tensor(k, k->in[1], k->out[1]->shape, &work.distributions));
    return score(k, &work);
}

const tfc_op tfc_op_SoftmaxCrossEntropyWithLogits = {
    .flags = TFC_OP_PURE, .shape = dense_shape, .run = dense_run, .grad = tfc_cross_entropy_grad};

static TF_Code sparse_shape(tfc_infer *c) {
    tfc_shape logits, labels;
    TFC_TRY(tfc_input_with_rank(c, 0, 2, &logits));
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &labels));
    TFC_TRY(tfc_merge_shapes(c, logits, TFC_SHAPE(labels.dims[0], TFC_UNKNOWN), &logits));
    return set_shapes(c, logits);
}

static TF_Code sparse_run(const tfc_call *k) {
    job work = {.logits = k->in[0], .classes = tfc_input_indices(k, 1)};
    if (!work.classes)
        return TF_RESOURCE_EXHAUSTED;
    if (work.logits->shape.dims[1] == 0)
        return tfc_invalid(k, "there must be at least one class");
    TFC_TRY(tfc_check_indices(work.classes, k->in[1]->count, work.logits->shape.dims[1], k->status));
    return score(k, &work);
}

const tfc_op tfc_op_SparseSoftmaxCrossEntropyWithLogits = {
    .flags = TFC_OP_PURE, .shape = sparse_shape, .run = sparse_run};
