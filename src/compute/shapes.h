/* Checks and arithmetic on shapes that several families of ops need. */
#pragma once

#include "op/op.h"

/* The shape of one row of a tensor whose rank is not 0. */
static inline tfc_shape tfc_row_shape(tfc_shape shape) {
    return tfc_shape_slice(shape, 1, shape.rank);
}

/* ---- For shape functions. What is unknown passes, and messages name the argument. ---- */

/* `wanted` may be partial. */
TFC_NODISCARD TF_Code tfc_require_shape(tfc_infer *c, int input, tfc_shape wanted);
/* Fails unless the input has one element. Does not ask for its value. */
TFC_NODISCARD TF_Code tfc_require_single(tfc_infer *c, int input);
/* A scalar input that gives a dimension, and so may not be negative. TFC_UNKNOWN while its value is. */
TFC_NODISCARD TF_Code tfc_input_size(tfc_infer *c, int input, int64_t *size);

/* ---- For kernels ---- */

/* Lets a kernel use infer.h's arithmetic on partial shapes, with results in scratch memory. */
#define TFC_SHAPES_IN(k) (&(tfc_infer){.region = (k)->scratch, .status = (k)->status})

/* The dimensions, to be changed, in scratch memory. */
TFC_NODISCARD TF_Code tfc_copy_dims(const tfc_call *k, tfc_shape shape, int64_t **dims);
/* Makes an output of that shape, but with `size` along one axis. */
TFC_NODISCARD TF_Code tfc_new_resized_output(const tfc_call *k, int output, tfc_shape shape, int axis, int64_t size);

/* Steps to the next index in row-major order, or is false when it wraps around to zeros. */
static inline bool tfc_next_index(tfc_shape shape, int64_t *index) {
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        if (++index[axis] < shape.dims[axis])
            return true;
        index[axis] = 0;
    }
    return false;
}
