/* The one strided copy, for any element type. Slicing, transposing, tiling, reversing and filling are choices of
 * strides. The destination's elements are distinct, initialised if they are strings or objects, and not in the source.
 */
#pragma once

#include "compute/copy_loops.h"
#include "op/op.h"

/* One axis of a copy: its length, and the steps along it in the destination and the source, in elements. Steps may be
 * negative, and the source's zero. List axes as the destination has them, outermost first. */
typedef struct tfc_axis {
    int64_t size, to, from;
} tfc_axis;

/* A copy that is ready to run. It is cut into tiles, which `loop` copies. */
typedef struct tfc_strided {
    TF_DataType dtype;
    size_t tile_count; /* Zero if there is nothing to copy. */
    tfc_tile tile;
    tfc_tile_loop loop;   /* NULL for strings and objects. */
    size_t rows, columns; /* Of the two innermost axes together, which the tiles cover. */
    int outer_rank;
    const tfc_axis *outer; /* With steps in bytes. */
} tfc_strided;

/* Merges axes, and picks the loop and its tiles. Rewrites `axes`, which must last as long as the result. */
tfc_strided tfc_plan_strided(const tfc_isa *isa, TF_DataType dtype, int rank, tfc_axis *axes);
/* The pointers are to the elements at index zero of every axis. Uses the pool; fails only for strings. */
TFC_NODISCARD TF_Code tfc_run_strided(const tfc_call *k, const tfc_strided *copy, void *to, const void *from);
/* Plans and runs. */
TFC_NODISCARD TF_Code tfc_copy_strided(const tfc_call *k, TF_DataType dtype, void *to, const void *from, int rank,
                                       tfc_axis *axes);

/* The axes that copy a block of shape `block` between dense tensors of the shapes `to` and `from`, all of one rank. */
void tfc_block_axes(tfc_shape block, tfc_shape to, tfc_shape from, tfc_axis *axes);
/* The axes of a dense destination whose axis i is axis permutation[i] of a dense source. */
void tfc_permuted_axes(tfc_shape from, const int64_t *permutation, tfc_axis *axes);
/* The axes that broadcast a dense source to a dense destination, one for each of the latter's. */
void tfc_broadcast_axes(tfc_shape to, tfc_shape from, tfc_axis *axes);

/* `rows` runs of `count` elements, which start `to_step` and `from_step` elements apart. */
TFC_NODISCARD TF_Code tfc_copy_rows(const tfc_call *k, TF_DataType dtype, void *to, size_t to_step, const void *from,
                                    size_t from_step, size_t rows, size_t count);
/* Axis i of `to` is axis permutation[i] of `from`, which has the given shape. */
TFC_NODISCARD TF_Code tfc_transpose(const tfc_call *k, TF_DataType dtype, void *to, const void *from, tfc_shape shape,
                                    const int64_t *permutation);
/* Sets `count` elements to *element. */
TFC_NODISCARD TF_Code tfc_fill(const tfc_call *k, TF_DataType dtype, void *to, const void *element, size_t count);

/* As an element of any type: zero, false, the empty string or no object. */
extern const TF_TString tfc_zero_element;

/* The product of dimensions [begin, end) of a known shape. It wraps only if the tensor is empty. */
static inline size_t tfc_dims_product(tfc_shape shape, int begin, int end) {
    size_t product = 1;
    for (int i = begin; i < end; i++)
        product *= (size_t)shape.dims[i];
    return product;
}
