/* 3x3 convolutions by Winograd's method, a block of tiles at a time.
 *
 * A transformed filter is four times as large, and would be slower to fetch than it is to make. So it is made afresh
 * for each block, in slices that stay in the cache, while the products fetch the next slice of the original. */
#include "ops/nn/convolution.h"

enum {
    FILTER = TFC_WINOGRAD_FILTER,
    TAPS = FILTER * FILTER,
    TILE = TFC_WINOGRAD_TILE,
    PATCH = TFC_WINOGRAD_PATCH,
    POINTS = TFC_WINOGRAD_POINTS,
    LINE_FLOATS = 16,
    BLOCK_FLOATS = 150000, /* Of a block's transformed inputs and sums, which should stay in L2. */
    SLICE_FLOATS = 8192,   /* Of one point of a slice of the filter. */
    LEAST_BLOCK_TILES = 16,
    MOST_BLOCK_TILES = 48,
};

typedef struct job {
    const tfc_conv *conv;
    tfc_conv_data data;
    size_t tile_rows, tile_columns, tiles;
    size_t blocks, shares; /* An item of work is a share of the output channels of one block. */
    size_t depth;          /* The input channels, in whole vectors. */
    size_t input_stride, filter_stride, sum_stride; /* From one point to the next. */
    const float *zeros;
    float *workspace;
} job;

/* Tiles [first, first + count) and the output channels of one panel, with a worker's memory. */
typedef struct block {
    size_t first, count;
    size_t column, columns, width; /* The last is in whole vectors. */
    float *inputs, *filters, *sums;
} block;

/* An odd number of cache lines, so that arrays this far apart do not compete for the same sets. */
static size_t staggered(size_t floats) {
    return (tfc_pieces(floats, LINE_FLOATS) | 1) * LINE_FLOATS;
}

static size_t tile_count(const tfc_window *w) {
    return w->batch * tfc_pieces(w->axes[TFC_HEIGHT].output, TILE) * tfc_pieces(w->axes[TFC_WIDTH].output, TILE);
}

static bool suits(const tfc_conv *conv) {
    const tfc_window *w = &conv->window;
    for (int i = TFC_HEIGHT; i <= TFC_WIDTH; i++)
        if (w->axes[i].size != FILTER || w->axes[i].stride != 1 || w->axes[i].dilation != 1)
            return false;
    if (conv->direction != TFC_TO_OUTPUT || conv->groups != 1 || conv->spec.rank != 2)
        return false;
    /* Costs for a vector of channels, in multiply-adds. */
    enum { PRODUCTS = POINTS * 5 / 4, INPUT_TRANSFORM = 300, OUTPUT_TRANSFORM = 220, FILTER_TRANSFORM = 140 };
    const size_t lanes = conv->isa->gemm->lanes, outputs = tfc_pieces(conv->group_outputs, lanes);
    const double weights = (double)(w->channels * outputs), tiles = (double)tile_count(w);
    const double transforms = (double)(INPUT_TRANSFORM * tfc_pieces(w->channels, lanes) + OUTPUT_TRANSFORM * outputs);
    const double cost = tiles * (PRODUCTS * weights + transforms) + FILTER_TRANSFORM * weights;
    return cost < 0.85 * (double)tfc_output_pixels(w) * TAPS * weights;
}

/* Each tap is a packed matrix. */
static size_t tap_stride(const tfc_conv *conv) {
    return staggered(tfc_packed_size(conv->isa->gemm, conv->group_inputs, conv->group_outputs));
}

static size_t packed_floats(const tfc_conv *conv) {
    return TAPS * tap_stride(conv);
}

static void pack(const void *context, void *packed) {
    const tfc_conv_packing *packing = context;
    const tfc_conv *conv = packing->conv;
    const size_t depth = conv->group_inputs, n = conv->group_outputs;
    for (size_t tap = 0; tap < TAPS; tap++) {
        const tfc_matrix b = {packing->filter + tap * depth * n, depth, n, n, 1};
        conv->isa->gemm->pack(&b, conv->epilogue.scale, (float *)packed + tap * tap_stride(conv), 0, depth);
    }
}

/* The first output pixel of a tile. */
typedef struct corner {
    size_t image, row, column;
} corner;

static corner corner_of(const job *j, size_t tile) {
    const size_t row = tile / j->tile_columns;
    return (corner){row / j->tile_rows, row % j->tile_rows * TILE, tile % j->tile_columns * TILE};
}

static void transform_inputs(const job *j, const block *b) {
    const tfc_window *w = &j->conv->window;
    const tfc_window_axis *height = &w->axes[TFC_HEIGHT], *width = &w->axes[TFC_WIDTH];
    for (size_t i = 0; i < b->count; i++) {
        const corner at = corner_of(j, b->first + i);
        const float *pixels[POINTS];
        for (size_t dy = 0; dy < PATCH; dy++) {
            const size_t y = at.row + dy - height->padding; /* This and x wrap in the padding. */
            const size_t inside = y < height->input ? width->input : 0;
            const size_t row = (at.image * height->input + y) * width->input;
            for (size_t dx = 0, x = at.column - width->padding; dx < PATCH; dx++, x++)
                pixels[dy * PATCH + dx] = x < inside ? j->data.x + (row + x) * w->channels : j->zeros;
        }
        j->conv->isa->winograd->input(pixels, w->channels, b->inputs + i * j->depth, j->input_stride);
    }
}

/* Adds the products of input channels [first, first + count) to the sums. */
static void multiply_slice(const job *j, const block *b, size_t first, size_t count) {
    const tfc_conv *conv = j->conv;
    const size_t stride = tap_stride(conv), floats = count * b->width;
    const float *taps = j->data.weights + b->column * conv->group_inputs + first * b->width;
    tfc_gemm g = {
        .m = b->count,
        .n = b->width,
        .depth = count,
        .taps = 1,
        .a_stride = j->depth,
        .c_stride = b->width,
        .clamp = TFC_NO_CLAMP,
        .upcoming_floats = floats / (POINTS / TAPS),
    };
    for (size_t point = 0; point < POINTS; point++) {
        if (point % PATCH == 0)
            conv->isa->winograd->filter(point / PATCH, taps, stride, floats, b->filters, j->filter_stride);
        g.a = b->inputs + point * j->input_stride + first;
        g.b = b->filters + point % PATCH * j->filter_stride;
        g.c = b->sums + point * j->sum_stride;
        g.addend = first > 0 ? g.c : NULL;
        const size_t ahead = point / (POINTS / TAPS) * stride + floats + point % (POINTS / TAPS) * g.upcoming_floats;
        g.upcoming = (uintptr_t)taps + ahead * sizeof(float);
        conv->isa->gemm->multiply(&g);
    }
}

static void transform_outputs(const job *j, const block *b) {
    const tfc_conv *conv = j->conv;
    const size_t height = conv->window.axes[TFC_HEIGHT].output, width = conv->window.axes[TFC_WIDTH].output;
    tfc_winograd_tile tile = {
        .bias = conv->epilogue.bias ? conv->epilogue.bias + b->column : NULL,
        .channels = b->columns,
        .row_stride = width * conv->group_outputs,
        .column_stride = conv->group_outputs,
        .clamp = conv->epilogue.clamp,
    };
    for (size_t i = 0; i < b->count; i++) {
        const corner at = corner_of(j, b->first + i);
        const size_t offset =
            (at.image * height + at.row) * tile.row_stride + at.column * tile.column_stride + b->column;
        tile.y = j->data.y + offset;
        tile.addend = j->data.addend ? j->data.addend + offset : NULL;
        tile.rows = tfc_lesser(TILE, height - at.row);
        tile.columns = tfc_lesser(TILE, width - at.column);
        conv->isa->winograd->output(b->sums + i * b->width, j->sum_stride, &tile);
        for (size_t y = 0; y < tile.rows && tfc_has_activation(&conv->epilogue); y++)
            for (size_t x = 0; x < tile.columns; x++)
                tfc_finish_block(conv->isa, &conv->epilogue, tile.y + y * tile.row_stride + x * tile.column_stride,
                                 b->columns);
    }
}

static size_t worker_floats(const job *j) {
    return POINTS * (j->input_stride + j->sum_stride) + PATCH * j->filter_stride;
}

static void convolve_items(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    const tfc_gemm_kernels *kernels = j->conv->isa->gemm;
    const size_t inputs = j->conv->group_inputs, outputs = j->conv->group_outputs;
    const size_t panels = tfc_pieces(outputs, kernels->panel_width);
    block b = {.inputs = j->workspace + (size_t)worker * worker_floats(j)};
    b.sums = b.inputs + POINTS * j->input_stride;
    b.filters = b.sums + POINTS * j->sum_stride;
    for (size_t item = begin; item < end; item++) {
        const size_t index = item / j->shares, share = item % j->shares;
        b.first = j->tiles * index / j->blocks;
        b.count = j->tiles * (index + 1) / j->blocks - b.first;
        if (item == begin || share == 0)
            transform_inputs(j, &b);
        for (size_t panel = panels * share / j->shares; panel < panels * (share + 1) / j->shares; panel++) {
            b.column = panel * kernels->panel_width;
            b.columns = tfc_lesser(kernels->panel_width, outputs - b.column);
            b.width = tfc_packed_size(kernels, 1, b.columns);
            const size_t slice = SLICE_FLOATS / b.width;
            for (size_t first = 0; first < inputs; first += slice)
                multiply_slice(j, &b, first, tfc_lesser(slice, inputs - first));
            transform_outputs(j, &b);
        }
    }
}

static void divide_work(job *j, size_t threads) {
    const tfc_gemm_kernels *kernels = j->conv->isa->gemm;
    const size_t outputs = j->conv->group_outputs, panels = tfc_pieces(outputs, kernels->panel_width);
    const size_t width = tfc_packed_size(kernels, 1, tfc_lesser(outputs, kernels->panel_width));
    const size_t fitting = BLOCK_FLOATS / (POINTS * (j->depth + width));
    j->blocks = tfc_pieces(j->tiles, tfc_greater(LEAST_BLOCK_TILES, tfc_lesser(MOST_BLOCK_TILES, fitting)));
    j->shares = j->blocks < threads ? tfc_lesser(panels, threads / j->blocks) : 1;
    if (j->shares == 1)
        j->blocks = tfc_lesser(tfc_round_up(j->blocks, threads), tfc_greater(j->blocks, j->tiles / kernels->tile_rows));
    const size_t block_tiles = tfc_pieces(j->tiles, j->blocks);
    j->input_stride = staggered(block_tiles * j->depth);
    j->sum_stride = staggered(block_tiles * width);
    j->filter_stride = staggered(SLICE_FLOATS);
}

static TF_Code run(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data) {
    const tfc_window *w = &conv->window;
    const size_t threads = (size_t)tfc_pool_width(k->pool);
    job j = {
        .conv = conv,
        .data = *data,
        .tile_rows = tfc_pieces(w->axes[TFC_HEIGHT].output, TILE),
        .tile_columns = tfc_pieces(w->axes[TFC_WIDTH].output, TILE),
        .tiles = tile_count(w),
        .depth = tfc_packed_size(k->isa->gemm, 1, w->channels),
    };
    divide_work(&j, threads);
    float *zeros = tfc_scratch(k, w->channels, sizeof *zeros);
    j.workspace = tfc_scratch(k, threads, worker_floats(&j) * sizeof(float));
    if (!zeros || !j.workspace)
        return TF_RESOURCE_EXHAUSTED;
    j.zeros = memset(zeros, 0, w->channels * sizeof *zeros);
    const size_t items = j.blocks * j.shares;
    const size_t cycles = j.tiles * POINTS * w->channels * conv->group_outputs / (2 * k->isa->gemm->lanes * items);
    tfc_parallel_for(k->pool, items, cycles, convolve_items, &j);
    return TF_OK;
}

const tfc_conv_method tfc_conv_winograd = {suits, packed_floats, pack, run};
