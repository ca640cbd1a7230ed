/* A float product or convolution while it takes in its neighbours. */
#pragma once

#include "compute/window/window.h"
#include "plan/rewrite.h"

/* For a _GroupNorm or a _Join, which is made without an epilogue and gets one as products do. */
#define TFC_NO_EPILOGUE_ATTRS                                                                                          \
    TFC_INT_ATTR("N", 0), TFC_INTS_ATTR("steps", 0, NULL), TFC_INTS_ATTR("reversed", 0, NULL),                         \
        TFC_FLOATS_ATTR("parameters", 0, NULL)

enum { TFC_PRODUCER_INPUTS = 3, TFC_PRODUCER_ATTRS = 4 };

/* What is to become one fused node. */
typedef struct tfc_producer {
    const char *type; /* NULL if the node is no producer. */
    int input_count, attr_count;
    tfc_output inputs[TFC_PRODUCER_INPUTS];
    tfc_attr attrs[TFC_PRODUCER_ATTRS]; /* But for the epilogue's. */
    tfc_output tail;                    /* The tensor that it stands for, which may have another shape. */
} tfc_producer;

/* Each fills in a zeroed producer if the node is of its kind, having taken in whatever only rearranges its operands or
 * its result. The attributes' values live in `region`. */
TFC_NODISCARD TF_Code tfc_match_product(tfc_rewrite *r, tfc_region *region, tfc_node *node, tfc_producer *out);
TFC_NODISCARD TF_Code tfc_match_convolution(tfc_rewrite *r, tfc_region *region, tfc_node *node, tfc_producer *out);

/* Whether the node is such a fused one. */
static inline bool tfc_is_producer(const tfc_node *node) {
    return tfc_node_is(node, "_Product") || tfc_node_is(node, "_Conv") || tfc_node_is(node, "_DepthwiseConv") ||
           tfc_node_is(node, "_TransposedConv");
}

enum { TFC_IMAGE_RANK = 4 };

/* Whether it is a _Conv of images whose filter is one pixel, with no padding. */
bool tfc_is_pointwise_conv(const tfc_node *node);
/* Whether a _Conv of images skips pixels. */
bool tfc_has_strides(const tfc_node *conv);
