/* Takes patches out of an image and puts tiles into one. */
#include "ops/conv/winograd_tiles.h"

enum { FILTER = TFC_WINOGRAD_FILTER, TILE = TFC_WINOGRAD_TILE, PATCH = TFC_WINOGRAD_PATCH };

bool tfc_winograd_applies(const tfc_conv *conv) {
    const tfc_window_axis *axes = conv->window.axes;
    for (int i = TFC_HEIGHT; i <= TFC_WIDTH; i++)
        if (axes[i].size != FILTER || axes[i].stride != 1 || axes[i].dilation != 1)
            return false;
    return conv->may_transform && conv->direction == TFC_TO_OUTPUT && conv->groups == 1 && conv->spec.rank == 2 &&
           conv->group_outputs > conv->isa->gemm->narrow_columns;
}

bool tfc_winograd_pays(const tfc_conv *conv, size_t tiles, size_t per_tile, size_t per_filter) {
    enum { INPUT_TRANSFORM = 300, OUTPUT_TRANSFORM = 220 }; /* For a vector of channels, in multiply-adds. */
    if (!tfc_winograd_applies(conv))
        return false;
    const tfc_window *w = &conv->window;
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

size_t tfc_findings_floats(const tfc_conv *conv) {
    return tfc_round_up(tfc_winograd_findings_floats(conv->group_inputs, conv->group_outputs),
                        TFC_ALIGNMENT / sizeof(float));
}

tfc_transfer tfc_transfer_findings(const tfc_conv *conv, tfc_transfer t) {
    if (!t.unpacks)
        conv->isa->winograd->examine(t.from, conv->group_inputs, conv->group_outputs, t.to);
    return tfc_transfer_at(t, 0, tfc_findings_floats(conv));
}

TF_Code tfc_start_tiles(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data, tfc_tiled_conv *out) {
    float *zeros = tfc_scratch(k, conv->window.channels, sizeof *zeros);
    if (!zeros)
        return TF_RESOURCE_EXHAUSTED;
    memset(zeros, 0, conv->window.channels * sizeof *zeros);
    *out = (tfc_tiled_conv){conv, *data, (const tfc_winograd_findings *)data->weights, zeros};
    out->data.weights += tfc_findings_floats(conv);
    return TF_OK;
}

bool tfc_transform_patch(const tfc_tiled_conv *t, tfc_corner at, float *points, size_t stride, size_t vector_stride) {
    const tfc_window *w = &t->conv->window;
    const tfc_window_axis *height = &w->axes[TFC_HEIGHT], *width = &w->axes[TFC_WIDTH];
    tfc_winograd_patch patch; /* An initialiser would first clear all the pixels. */
    patch.channels = w->channels;
    patch.rows = TFC_MIN(TILE, height->output - at.row);
    patch.columns = TFC_MIN(TILE, width->output - at.column);
    patch.findings = t->findings;
    for (size_t dy = 0; dy < PATCH; dy++) {
        const size_t y = at.row + dy - height->padding; /* This and x wrap in the padding. */
        const size_t inside = y < height->input ? width->input : 0;
        size_t x = at.column - width->padding,
               offset = ((at.image * height->input + y) * width->input + x) * w->channels;
#pragma GCC unroll 6
        for (size_t dx = 0; dx < PATCH; dx++, x++, offset += w->channels)
            patch.pixels[dy * PATCH + dx] = x < inside ? t->data.x + offset : t->zeros;
    }
    return t->conv->isa->winograd->input(&patch, points, stride, vector_stride);
}

/* Where output channels [first, first + count) of a tile go, and the early steps that they take. */
static inline tfc_winograd_tile place_tile(const tfc_tiled_conv *t, tfc_corner at, size_t first, size_t count) {
    const size_t height = t->conv->window.axes[TFC_HEIGHT].output, width = t->conv->window.axes[TFC_WIDTH].output;
    const size_t channels = t->conv->group_outputs;
    const size_t offset = ((at.image * height + at.row) * width + at.column) * channels + first;
    const tfc_epilogue *epilogue = t->data.epilogue;
    return (tfc_winograd_tile){
        .y = t->data.y + offset,
        .addend = epilogue->addend ? epilogue->addend + t->data.position + offset : NULL,
        .rows = TFC_MIN(TILE, height - at.row),
        .columns = TFC_MIN(TILE, width - at.column),
        .channels = count,
        .row_stride = width * channels,
        .column_stride = channels,
        .steps = tfc_steps_from(&epilogue->early, first),
    };
}

void tfc_store_tile(const tfc_tiled_conv *t, tfc_corner at, const tfc_tile_channels *channels, const float *sums,
                    size_t stride) {
    const tfc_winograd_tile tile = place_tile(t, at, channels->first, channels->count);
    t->conv->isa->winograd->output(sums, stride, &tile);
}

/* Lists the tile's pixels for which a tap lies inside the input: where it does, and where they go. Returns how many. */
static size_t list_pixels(const tfc_window *w, tfc_corner at, const tfc_winograd_tile *tile, size_t tap, size_t *inputs,
                          size_t *outputs) {
    const tfc_window_axis *height = &w->axes[TFC_HEIGHT], *width = &w->axes[TFC_WIDTH];
    size_t count = 0;
    for (size_t row = 0; row < tile->rows; row++) {
        for (size_t column = 0; column < tile->columns; column++) {
            const size_t y = at.row + row + tap / FILTER - height->padding; /* This and x wrap in the padding. */
            const size_t x = at.column + column + tap % FILTER - width->padding;
            inputs[count] = ((at.image * height->input + y) * width->input + x) * w->channels;
            outputs[count] = row * tile->row_stride + column * tile->column_stride;
            count += y < height->input && x < width->input;
        }
    }
    return count;
}

void tfc_convolve_tile(const tfc_tiled_conv *t, tfc_corner at, const tfc_tile_channels *channels) {
    const tfc_window *w = &t->conv->window;
    const tfc_winograd_tile tile = place_tile(t, at, channels->first, channels->count);
    const size_t pixels = tile.rows * tile.columns;
    size_t inputs[TILE * TILE], outputs[TILE * TILE], all_outputs[TILE * TILE];
    for (size_t i = 0; i < pixels; i++) {
        all_outputs[i] = i / tile.columns * tile.row_stride + i % tile.columns * tile.column_stride;
        memset(tile.y + all_outputs[i], 0, tile.channels * sizeof *tile.y);
    }
    tfc_gemm g = {
        .n = tile.channels,
        .depth = w->channels,
        .taps = 1,
        .a = t->data.x,
        .a_rows = inputs,
        .b_stride = channels->b_stride,
        .c = tile.y,
        .c_rows = outputs,
        .accumulates = true,
        .steps = TFC_NO_STEPS,
    };
    for (size_t tap = 0; tap < FILTER * FILTER; tap++) {
        g.m = list_pixels(w, at, &tile, tap, inputs, outputs);
        g.b = channels->weights + tap * channels->tap_stride;
        t->conv->isa->gemm->multiply(&g);
    }
    /* No tap is sure to reach every pixel, so the steps come with a product of no depth. */
    g.m = pixels;
    g.depth = 0;
    g.a_rows = NULL;
    g.c_rows = all_outputs;
    g.steps = tile.steps;
    g.addend = tile.addend;
    t->conv->isa->gemm->multiply(&g);
}

void tfc_finish_tiles(const tfc_tiled_conv *t, tfc_corner at, size_t tiles, size_t first, size_t count) {
    const tfc_conv_data *data = &t->data;
    for (size_t i = 0; i < tiles && data->epilogue->late_count > 0; i++, at = tfc_next_corner(&t->conv->window, at)) {
        const tfc_winograd_tile tile = place_tile(t, at, first, count);
        const size_t run = count == tile.column_stride ? tile.columns : 1;
        for (size_t row = 0; row < tile.rows; row++) {
            for (size_t column = 0; column < tile.columns; column += run) {
                float *y = tile.y + row * tile.row_stride + column * tile.column_stride;
                tfc_take_late_steps(t->conv->isa, data->epilogue, y, data->position + (size_t)(y - data->y),
                                    run * count);
            }
        }
    }
}

tfc_tile_split tfc_split_tiles(size_t least, size_t most, size_t most_shares, size_t threads) {
    if (least < threads && most_shares > 1)
        return (tfc_tile_split){least, TFC_MIN(most_shares, tfc_divide_up(threads, least))};
    return (tfc_tile_split){TFC_MIN(tfc_round_up(least, threads), TFC_MAX(least, most)), 1};
}
