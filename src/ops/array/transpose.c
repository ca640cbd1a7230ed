/* Permuting axes. */
#include "compute/arguments.h"
#include "compute/numbers.h"
#include "compute/strided.h"
#include "ops/array/gradients.h"
#include "ops/array/moves.h"

/* With no negative axes; NULL while it is unknown. */
static TF_Code read_permutation(tfc_infer *c, int rank, int64_t **permutation) {
    TFC_TRY(tfc_input_ints(c, 1, permutation));
    bool *is_taken = tfc_region_new(c->region, bool, (size_t)rank);
    if (!is_taken)
        return tfc_out_of_memory(c->status);
    for (int i = 0; *permutation && i < rank; i++) {
        int axis;
        TFC_TRY(tfc_resolve_axis((*permutation)[i], rank, &axis, c->status));
        if (is_taken[axis])
            TFC_TRY(tfc_when_run(c, tfc_invalid(c, "perm names axis %d twice", axis)));
        is_taken[axis] = true;
        (*permutation)[i] = axis;
    }
    return TF_OK;
}

static TF_Code transpose_shape(tfc_infer *c) {
    tfc_shape vector, input;
    TFC_TRY(tfc_input_with_rank(c, 1, 1, &vector));
    TFC_TRY(tfc_input_with_entries(c, vector.dims[0], &input));
    if (input.rank < 0)
        return TF_OK;
    int64_t *permutation, *dims;
    TFC_TRY(read_permutation(c, input.rank, &permutation));
    TFC_TRY(tfc_new_output_shape(c, 0, input.rank, &dims));
    for (int i = 0; permutation && i < input.rank; i++)
        dims[i] = input.dims[permutation[i]];
    return TF_OK;
}

static TF_Code transpose_prepare(tfc_infer *c) {
    const tfc_shape input = tfc_input_shape(c, 0);
    int64_t *permutation;
    tfc_axis *axes;
    TFC_TRY(read_permutation(c, input.rank, &permutation));
    TFC_TRY(tfc_new_axes(c, input.rank, &axes));
    tfc_permuted_axes(input, permutation, axes);
    return tfc_add_move(c, (tfc_move){.rank = input.rank, .axes = axes});
}

const tfc_op tfc_op_Transpose = TFC_MOVING_OP(transpose_shape, transpose_prepare, .grad = tfc_transpose_grad);

/* For complex types, which can be no view, the state is just the permutation. */
static TF_Code conjugate_prepare(tfc_infer *c) {
    if (!tfc_dtype_is(c->in[0].dtype, TFC_COMPLEXES))
        return transpose_prepare(c);
    int64_t *permutation;
    TFC_TRY(read_permutation(c, c->in[0].shape.rank, &permutation));
    c->state = permutation;
    return TF_OK;
}

static TF_Code conjugate_run(const tfc_call *k) {
    tfc_tensor *y = k->out[0];
    if (!tfc_dtype_is(y->dtype, TFC_COMPLEXES))
        return tfc_run_moves(k);
    TFC_TRY(tfc_transpose(k, y->dtype, y->data, k->in[0]->data, k->in[0]->shape, k->state));
    tfc_conjugate_in_place(y);
    return TF_OK;
}

const tfc_op tfc_op_ConjugateTranspose = {
    .flags = TFC_OP_PURE, .shape = transpose_shape, .prepare = conjugate_prepare, .run = conjugate_run};
