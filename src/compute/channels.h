/* Ops that treat a tensor of any rank as values grouped by channel. */
#pragma once

#include "op/op.h"

/* Whether data_format puts the channels on axis 1 instead of last. */
static inline bool tfc_has_channels_first(tfc_attrs attrs) {
    return tfc_attr_is(attrs, "data_format", "NCHW") || tfc_attr_is(attrs, "data_format", "NCDHW");
}

static inline int tfc_channels_axis(tfc_attrs attrs, tfc_shape shape) {
    return tfc_has_channels_first(attrs) ? 1 : shape.rank - 1;
}

static inline bool tfc_is_fused_batch_norm(const tfc_node *node) {
    return tfc_node_is(node, "FusedBatchNorm") || tfc_node_is(node, "FusedBatchNormV2") ||
           tfc_node_is(node, "FusedBatchNormV3");
}

/* The three dimensions [before, channels, after] of a known shape. */
typedef struct tfc_channels {
    int64_t dims[3];
} tfc_channels;

static inline tfc_channels tfc_channels_of(tfc_attrs attrs, tfc_shape shape) {
    int axis = tfc_channels_axis(attrs, shape);
    if (tfc_shape_count(shape) == 0) /* The other products may overflow. */
        return (tfc_channels){{0, shape.dims[axis], 0}};
    return (tfc_channels){{tfc_shape_count(tfc_shape_slice(shape, 0, axis)), shape.dims[axis],
                           tfc_shape_count(tfc_shape_slice(shape, axis + 1, shape.rank))}};
}

/* One total for each channel. */
TFC_NODISCARD TF_Code tfc_sum_channels(const tfc_call *k, const tfc_channels *channels, TF_DataType dtype,
                                       const void *in, void *out);
