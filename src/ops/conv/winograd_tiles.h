/* What the Winograd methods share: the image as tiles of 4x4 outputs, and the transforms at both ends. */
#pragma once

#include "ops/conv/convolution.h"

/* A convolution as planes of 3x3 ones. For an image, or a filter of depth one, they span height and width.
 *
 * Otherwise they span depth and height, and there is a slice for each output along the width. Neighbours along the
 * width lie side by side, in the input as in the filter, so its taps are just more channels. */
typedef struct tfc_planes {
    tfc_window_axis rows, columns, slices;
    size_t images, channels;
} tfc_planes;

/* The channels depend only on what a packed filter does. */
tfc_planes tfc_planes_of(const tfc_conv *conv);

/* Whether the method can compute the convolution, on an image of any size. */
bool tfc_winograd_applies(const tfc_conv *conv);
/* Whether it is a 3x3 convolution for which the method is faster than the direct one. For a vector of output channels
 * and one input channel, the method's products cost `per_tile` and `per_filter` multiply-adds. */
bool tfc_winograd_pays(const tfc_conv *conv, size_t tiles, size_t per_tile, size_t per_filter);

size_t tfc_tile_count(const tfc_conv *conv);

/* The first output pixel of a tile. */
typedef struct tfc_corner {
    size_t image, row, column, slice;
} tfc_corner;

tfc_corner tfc_corner_of(const tfc_planes *p, size_t tile);
tfc_corner tfc_next_corner(const tfc_planes *p, tfc_corner corner);

/* A packed filter starts with its tfc_winograd_findings, which take this many floats. */
size_t tfc_findings_floats(size_t inputs, size_t outputs);
/* Fills them in when packing, and returns the transfer of the rest. A tap is taken to have `inputs` channels. */
tfc_transfer tfc_transfer_findings(const tfc_conv *conv, size_t inputs, tfc_transfer t);

typedef struct tfc_tiled_conv {
    const tfc_conv *conv;
    tfc_conv_data data; /* Its weights are those after the findings. */
    const tfc_winograd_findings *findings;
    const float *zeros; /* A pixel of the padding. */
    tfc_planes planes;
    const float *x; /* The input, with any padding of the slices written out. */
} tfc_tiled_conv;

/* A block has at most as many tiles as this has bits: one for each tile that must be computed directly. */
typedef uint64_t tfc_tile_set;
enum { TFC_MOST_BLOCK_TILES = 64 };

/* A large filter is transformed a slice at a time. One point of a slice has at most this many floats. */
enum { TFC_FILTER_SLICE_FLOATS = 8192 };

/* Some output channels, and their weights as tfc_gemm takes them: a matrix for each tap. */
typedef struct tfc_tile_channels {
    size_t first, count;
    const float *weights;
    size_t tap_stride, b_stride;
} tfc_tile_channels;

TFC_NODISCARD TF_Code tfc_start_tiles(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data,
                                      tfc_tiled_conv *out);
/* The strides and the result are as for the `input` of tfc_winograd_kernels. */
bool tfc_transform_patch(const tfc_tiled_conv *t, tfc_corner at, float *points, size_t stride, size_t vector_stride);
/* Turns the sums for those channels into output, but for the epilogue's late steps. */
void tfc_store_tile(const tfc_tiled_conv *t, tfc_corner at, const tfc_tile_channels *channels, const float *sums,
                    size_t stride);
/* The same output by the direct method. */
void tfc_convolve_tile(const tfc_tiled_conv *t, tfc_corner at, const tfc_tile_channels *channels);
/* Takes the late steps on output channels [first, first + count) of `tiles` tiles. */
void tfc_finish_tiles(const tfc_tiled_conv *t, tfc_corner at, size_t tiles, size_t first, size_t count);

/* An odd number of cache lines, so that arrays this far apart do not compete for the same sets. */
static inline size_t tfc_staggered(size_t floats) {
    enum { LINE_FLOATS = 16 };
    return (tfc_divide_up(floats, LINE_FLOATS) | 1) * LINE_FLOATS;
}

/* An item of work is a share of the output channels, for one block of tiles. */
typedef struct tfc_tile_split {
    size_t blocks, shares;
} tfc_tile_split;

/* For a number of blocks that is to be at least `least` and had better be at most `most`. */
tfc_tile_split tfc_split_tiles(size_t least, size_t most, size_t most_shares, size_t threads);
