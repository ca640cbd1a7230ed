/* What the two Winograd methods share: the image as tiles of 4x4 outputs, and the transforms at both ends. */
#pragma once

#include "ops/conv/convolution.h"

/* Whether it is a 3x3 convolution for which the method is faster than the direct one. For a vector of output channels
 * and one input channel, the method's products cost `per_tile` and `per_filter` multiply-adds. */
bool tfc_winograd_pays(const tfc_conv *conv, size_t tiles, size_t per_tile, size_t per_filter);

size_t tfc_tile_count(const tfc_window *w);

/* The first output pixel of a tile. */
typedef struct tfc_corner {
    size_t image, row, column;
} tfc_corner;

tfc_corner tfc_corner_of(const tfc_window *w, size_t tile);
tfc_corner tfc_next_corner(const tfc_window *w, tfc_corner corner);

typedef struct tfc_tiled_conv {
    const tfc_conv *conv;
    tfc_conv_data data;
    const float *zeros; /* A pixel of the padding. */
} tfc_tiled_conv;

TFC_NODISCARD TF_Code tfc_start_tiles(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data,
                                      tfc_tiled_conv *out);
/* The strides are as tfc_winograd_kernels describes them. */
void tfc_transform_patch(const tfc_tiled_conv *t, tfc_corner at, float *points, size_t stride, size_t vector_stride);
/* Turns the sums for output channels [first, first + count) into output, but for the activation. */
void tfc_store_tile(const tfc_tiled_conv *t, tfc_corner at, size_t first, size_t count, const float *sums,
                    size_t stride);
/* Applies that to the same channels of `tiles` tiles. */
void tfc_finish_tiles(const tfc_tiled_conv *t, tfc_corner at, size_t tiles, size_t first, size_t count);

/* An item of work is a share of the output channels, for one block of tiles. */
typedef struct tfc_tile_split {
    size_t blocks, shares;
} tfc_tile_split;

/* For a number of blocks that is to be at least `least` and had better be at most `most`. */
tfc_tile_split tfc_split_tiles(size_t least, size_t most, size_t most_shares, size_t threads);
