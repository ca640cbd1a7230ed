/* The gradient rules of the ops that move elements. */
#pragma once

#include "graph/gradient.h"

tfc_gradient_rule tfc_self_adjoint_grad, tfc_adjoint_pair_grad, tfc_reshape_grad, tfc_transpose_grad, tfc_roll_grad,
    tfc_fill_grad, tfc_broadcast_to_grad, tfc_tile_grad, tfc_pack_grad, tfc_unpack_grad, tfc_concat_grad,
    tfc_split_grad, tfc_split_v_grad, tfc_pad_grad, tfc_slice_grad, tfc_strided_slice_grad, tfc_gather_grad,
    tfc_gather_nd_grad, tfc_scatter_nd_grad, tfc_scatter_nd_add_grad, tfc_partition_grad, tfc_stitch_grad;
