/* Widens and transposes a batch of matrices, visits each, and turns the results back. */
#include <limits.h>

#include "compute/product/blas.h"
#include "compute/strided.h"
#include "compute/temporary.h"
#include "ops/linalg/matrices.h"

/* LAPACK counts in int, also the work spaces that are a few times as large as a matrix. */
enum { MAX_MATRIX_ELEMENTS = INT_MAX / 16 };

typedef struct batch_of_matrices {
    tfc_tensor *wide; /* [count, columns, rows] */
    tfc_wide_matrix first;
    const int64_t *numbers; /* If the batch is broadcast: which of its matrices goes with each of the result's. */
} batch_of_matrices;

static const int64_t swap_rows_and_columns[] = {0, 2, 1};

static TF_Code new_batch(const tfc_call *k, bool is_complex, int64_t count, int64_t rows, int64_t columns,
                         batch_of_matrices *out) {
    if (TFC_MAX(rows, columns) > MAX_MATRIX_ELEMENTS || rows * columns > MAX_MATRIX_ELEMENTS)
        return tfc_fail(k->status, TF_RESOURCE_EXHAUSTED, "a matrix of shape %s is too large for LAPACK",
                        TFC_SHAPE_TEXT(TFC_SHAPE(rows, columns)));
    TFC_TRY(tfc_scratch_tensor(k, is_complex ? TF_COMPLEX128 : TF_DOUBLE, TFC_SHAPE(count, columns, rows), &out->wide));
    out->first = (tfc_wide_matrix){(int)rows, (int)columns, (int)TFC_MAX(rows, 1), is_complex, out->wide->data};
    return TF_OK;
}

static TF_Code load_input(const tfc_matrix_job *job, const tfc_tensor *input, tfc_shape batch, batch_of_matrices *out) {
    const tfc_call *k = job->k;
    tfc_shape own = tfc_shape_slice(input->shape, 0, input->shape.rank - 2);
    int64_t count = tfc_shape_count(own), rows = input->shape.dims[own.rank], columns = input->shape.dims[own.rank + 1];
    TFC_TRY(new_batch(k, job->is_complex, count, rows, columns, out));
    if (!tfc_shape_equal(own, batch))
        TFC_TRY(tfc_broadcast_numbers(k, own, batch, &out->numbers));
    const bool widens = input->dtype != out->wide->dtype; /* Narrow elements are the quicker to transpose. */
    void *turned = widens ? tfc_scratch(k, input->count, tfc_dtype_size(input->dtype)) : out->wide->data;
    if (!turned)
        return TF_RESOURCE_EXHAUSTED;
    TFC_TRY(
        tfc_transpose(k, input->dtype, turned, input->data, TFC_SHAPE(count, rows, columns), swap_rows_and_columns));
    if (widens)
        tfc_convert(input->count, input->dtype, turned, out->wide->dtype, out->wide->data);
    return TF_OK;
}

static TF_Code open_output(const tfc_matrix_job *job, const tfc_tensor *output, tfc_shape batch,
                           batch_of_matrices *out) {
    tfc_shape item = tfc_shape_slice(output->shape, batch.rank, output->shape.rank);
    TFC_TRY(new_batch(job->k, job->is_complex, tfc_shape_count(batch), item.rank > 0 ? item.dims[0] : 1,
                      item.rank > 1 ? item.dims[1] : 1, out));
    tfc_clear_elements(out->wide->dtype, out->wide->data, out->wide->count);
    return TF_OK;
}

static TF_Code store_output(const tfc_call *k, const tfc_tensor *wide, tfc_tensor *output) {
    const tfc_tensor *narrow;
    TFC_TRY(tfc_cast_tensor(k, wide, output->dtype, &narrow));
    return tfc_transpose(k, output->dtype, output->data, narrow->data, narrow->shape, swap_rows_and_columns);
}

static void move_to(const batch_of_matrices *batch, size_t item, tfc_wide_matrix *m) {
    const size_t number = batch->numbers ? (size_t)batch->numbers[item] : item;
    m->data = batch->first.data + (number * (size_t)m->rows * (size_t)m->columns << m->is_complex);
}

static TF_Code visit_matrices(tfc_matrix_job *job, size_t count, const batch_of_matrices *in,
                              const batch_of_matrices *out) {
    const tfc_matrix_op *op = job->k->data;
    TFC_TRY(tfc_lapack_enter(&job->lapack, job->k->pool, job->k->status));
    for (int i = 0; i < TFC_MAX_MATRICES; i++) {
        job->in[i] = in[i].first;
        job->out[i] = out[i].wide ? out[i].first : (tfc_wide_matrix){.stride = 1};
    }
    TF_Code code = TF_OK;
    for (size_t item = 0; item < count && code == TF_OK; item++) {
        for (int i = 0; i < TFC_MAX_MATRICES; i++) {
            if (in[i].wide)
                move_to(&in[i], item, &job->in[i]);
            if (out[i].wide)
                move_to(&out[i], item, &job->out[i]);
        }
        code = op->compute(job);
        tfc_region_reset(&job->memory);
    }
    tfc_blas_leave();
    tfc_region_free(&job->memory);
    return code;
}

TF_Code tfc_run_on_matrices(const tfc_call *k) {
    const tfc_matrix_op *op = k->data;
    int wanted = op->wants_rest && !tfc_attr_bool(k->attrs, op->wants_rest) ? 1 : k->output_count;
    bool has_results = false;
    for (int i = 0; i < k->output_count; i++) {
        if (i < wanted)
            has_results |= k->out[i]->count > 0;
        else
            tfc_clear_elements(k->out[i]->dtype, k->out[i]->data, k->out[i]->count);
    }
    if (!has_results)
        return TF_OK;
    int rank = 0;
    for (int i = 0; i < k->input_count; i++)
        rank = TFC_MAX(rank, k->in[i]->shape.rank);
    tfc_shape batch = tfc_shape_slice(k->out[0]->shape, 0, rank - 2);

    tfc_matrix_job job = {k, .is_complex = op->needs_complex || tfc_dtype_is(k->in[0]->dtype, TFC_COMPLEXES)};
    batch_of_matrices in[TFC_MAX_MATRICES] = {0}, out[TFC_MAX_MATRICES] = {0};
    for (int i = 0; i < k->input_count; i++)
        if (k->in[i]->shape.rank >= 2)
            TFC_TRY(load_input(&job, k->in[i], batch, &in[i]));
    for (int i = 0; i < wanted; i++)
        TFC_TRY(open_output(&job, k->out[i], batch, &out[i]));
    TFC_TRY(visit_matrices(&job, (size_t)tfc_shape_count(batch), in, out));
    for (int i = 0; i < wanted; i++)
        TFC_TRY(store_output(k, out[i].wide, k->out[i]));
    return TF_OK;
}
