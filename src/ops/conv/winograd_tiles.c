/* Takes patches out of an image and puts tiles into one. */
#include "ops/conv/winograd_tiles.h"

enum { FILTER = TFC_WINOGRAD_FILTER, TILE = TFC_WINOGRAD_TILE, PATCH = TFC_WINOGRAD_PATCH };

bool tfc_winograd_pays(const tfc_conv *conv, size_t tiles, size_t per_tile, size_t per_filter) {
    enum { INPUT_TRANSFORM = 300, OUTPUT_TRANSFORM = 220 }; /* For a vector of channels, in multiply-adds. */
    const tfc_window *w = &conv->window;
    for (int i = TFC_HEIGHT; i <= TFC_WIDTH; i++)
        if (w->axes[i].size != FILTER || w->axes[i].stride != 1 || w->axes[i].dilation != 1)
            return false;
    if (!conv->may_transform || conv->direction != TFC_TO_OUTPUT || conv->groups != 1 || conv->spec.rank != 2 ||
        conv->group_outputs <= conv->isa->gemm->narrow_columns)
        return false;
    const size_t lanes = conv->isa->gemm->lanes, outputs = tfc_divide_up(conv->group_outputs, lanes);
    const double weights = (double)(w->channels * outputs);
    const double transforms =
        (double)(INPUT_TRANSFORM * tfc_divide_up(w->channels, lanes) + OUTPUT_TRANSFORM * outputs);
    const double cost = (double)tiles * ((double)per_tile * weights + transforms) + (double)per_filter * weights;
    return cost < 0.85 * (double)tfc_output_pixels(w) * FILTER * FILTER * weights;
}

size_t tfc_tile_count(const tfc_window *w) {
    return w->batch * tfc_divide_up(w->axes[TFC_HEIGHT].output, TILE) * tfc_divide_up(w->axes[TFC_WIDTH].output, TILE);
}

tfc_corner tfc_corner_of(const tfc_window *w, size_t tile) {
    const size_t rows = tfc_divide_up(w->axes[TFC_HEIGHT].output, TILE);
    const size_t columns = tfc_divide_up(w->axes[TFC_WIDTH].output, TILE);
    return (tfc_corner){tile / columns / rows, tile / columns % rows * TILE, tile % columns * TILE};
}

tfc_corner tfc_next_corner(const tfc_window *w, tfc_corner corner) {
    if (corner.column + TILE < w->axes[TFC_WIDTH].output)
        return (tfc_corner){corner.image, corner.row, corner.column + TILE};
    if (corner.row + TILE < w->axes[TFC_HEIGHT].output)
        return (tfc_corner){corner.image, corner.row + TILE, 0};
    return (tfc_corner){corner.image + 1, 0, 0};
}

TF_Code tfc_start_tiles(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data, tfc_tiled_conv *out) {
    float *zeros = tfc_scratch(k, conv->window.channels, sizeof *zeros);
    if (!zeros)
        return TF_RESOURCE_EXHAUSTED;
    *out = (tfc_tiled_conv){conv, *data, memset(zeros, 0, conv->window.channels * sizeof *zeros)};
    return TF_OK;
}

void tfc_transform_patch(const tfc_tiled_conv *t, tfc_corner at, float *points, size_t stride, size_t vector_stride) {
    const tfc_window *w = &t->conv->window;
    const tfc_window_axis *height = &w->axes[TFC_HEIGHT], *width = &w->axes[TFC_WIDTH];
    const float *pixels[TFC_WINOGRAD_POINTS];
    for (size_t dy = 0; dy < PATCH; dy++) {
        const size_t y = at.row + dy - height->padding; /* This and x wrap in the padding. */
        const size_t inside = y < height->input ? width->input : 0;
        size_t x = at.column - width->padding,
               offset = ((at.image * height->input + y) * width->input + x) * w->channels;
#pragma GCC unroll 6
        for (size_t dx = 0; dx < PATCH; dx++, x++, offset += w->channels)
            pixels[dy * PATCH + dx] = x < inside ? t->data.x + offset : t->zeros;
    }
    t->conv->isa->winograd->input(pixels, w->channels, points, stride, vector_stride);
}

/* Describes the tile's place in the output, but for the epilogue. */
static tfc_winograd_tile place_tile(const tfc_tiled_conv *t, tfc_corner at, size_t first, size_t count) {
    const size_t height = t->conv->window.axes[TFC_HEIGHT].output, width = t->conv->window.axes[TFC_WIDTH].output;
    const size_t channels = t->conv->group_outputs;
    return (tfc_winograd_tile){
        .y = t->data.y + ((at.image * height + at.row) * width + at.column) * channels + first,
        .rows = TFC_MIN(TILE, height - at.row),
        .columns = TFC_MIN(TILE, width - at.column),
        .channels = count,
        .row_stride = width * channels,
        .column_stride = channels,
    };
}

void tfc_store_tile(const tfc_tiled_conv *t, tfc_corner at, size_t first, size_t count, const float *sums,
                    size_t stride) {
    const tfc_epilogue *epilogue = &t->conv->epilogue;
    tfc_winograd_tile tile = place_tile(t, at, first, count);
    tile.bias = epilogue->bias ? epilogue->bias + first : NULL;
    tile.addend = t->data.addend ? t->data.addend + (tile.y - t->data.y) : NULL;
    tile.clamp = epilogue->clamp;
    t->conv->isa->winograd->output(sums, stride, &tile);
}

void tfc_finish_tiles(const tfc_tiled_conv *t, tfc_corner at, size_t tiles, size_t first, size_t count) {
    const tfc_conv *conv = t->conv;
    for (size_t i = 0; i < tiles && tfc_has_activation(&conv->epilogue); i++, at = tfc_next_corner(&conv->window, at)) {
        const tfc_winograd_tile tile = place_tile(t, at, first, count);
        const size_t run = count == tile.column_stride ? tile.columns : 1;
        for (size_t y = 0; y < tile.rows; y++)
            for (size_t x = 0; x < tile.columns; x += run)
                tfc_finish_block(conv->isa, &conv->epilogue, tile.y + y * tile.row_stride + x * tile.column_stride,
                                 run * count);
    }
}

tfc_tile_split tfc_split_tiles(size_t least, size_t most, size_t most_shares, size_t threads) {
    if (least < threads && most_shares > 1)
        return (tfc_tile_split){least, TFC_MIN(most_shares, tfc_divide_up(threads, least))};
    return (tfc_tile_split){TFC_MIN(tfc_round_up(least, threads), TFC_MAX(least, most)), 1};
}
