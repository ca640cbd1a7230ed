/* 3x3 convolutions by Winograd's method, as matrix products on a block of tiles at a time.
 *
 * A transformed filter is four times as large, and would be slower to fetch than it is to make. So it is made afresh
 * for each block, in slices that stay in the cache, while the products fetch the next slice of the original. Only
 * a small filter, which stays in the cache even when transformed, is transformed once and for all. */
#include "ops/conv/winograd_tiles.h"

enum {
    TAPS = TFC_WINOGRAD_FILTER * TFC_WINOGRAD_FILTER,
    PATCH = TFC_WINOGRAD_PATCH,
    POINTS = TFC_WINOGRAD_POINTS,
    BLOCK_FLOATS = 150000, /* Of a block's transformed inputs and sums, which should stay in L2. */
    KEPT_FLOATS = 80000,   /* Of a transformed filter that is kept. */
    LEAST_BLOCK_TILES = 16,
    MOST_BLOCK_TILES = 48,
};

typedef struct job {
    tfc_tiled_conv tiled;
    tfc_tile_split split;
    size_t tiles;
    size_t depth;                                   /* The input channels, in whole vectors. */
    size_t input_stride, filter_stride, sum_stride; /* From one point to the next. */
    const float *kept;                              /* The transformed filter, or NULL. */
    float *workspace;
} job;

/* Consecutive tiles and the output channels of one panel, with a worker's memory. */
typedef struct block {
    tfc_corner corner;
    size_t count;
    size_t column, columns, width; /* The last is in whole vectors. */
    float *inputs, *filters, *sums;
    tfc_tile_set inaccurate;
} block;

static bool suits(const tfc_conv *conv) {
    return tfc_winograd_pays(conv, tfc_tile_count(conv), POINTS * 5 / 4, POINTS * 4);
}

/* Of the transformed filter, or 0 if it is not kept. Each panel has a matrix for each point. */
static size_t kept_floats(const tfc_conv *conv) {
    const size_t floats = tfc_conv_direct.packed_floats(conv) / TAPS * POINTS;
    return floats <= KEPT_FLOATS ? floats : 0;
}

/* After the findings, the filter lies as the direct method has it. Then comes the transformed one. */
static size_t packed_floats(const tfc_conv *conv) {
    return tfc_findings_floats(tfc_planes_of(conv).channels, conv->group_outputs) +
           tfc_conv_direct.packed_floats(conv) + kept_floats(conv);
}

static void transform_filter(const tfc_conv *conv, const float *taps, float *points) {
    const tfc_gemm_kernels *kernels = conv->isa->gemm;
    const size_t inputs = tfc_planes_of(conv).channels;
    for (size_t column = 0; column < conv->group_outputs; column += kernels->panel_width) {
        const size_t floats =
            tfc_packed_size(kernels, inputs, TFC_MIN(kernels->panel_width, conv->group_outputs - column));
        for (size_t row = 0; row < PATCH; row++, points += PATCH * floats)
            conv->isa->winograd->filter(row, taps, floats, floats, points, floats);
        taps += TAPS * floats;
    }
}

static void transfer(const tfc_conv *conv, tfc_transfer whole) {
    const tfc_transfer t = tfc_transfer_findings(conv, tfc_planes_of(conv).channels, whole);
    tfc_conv_direct.transfer(conv, t);
    if (!t.unpacks && kept_floats(conv) > 0)
        transform_filter(conv, t.to, (float *)t.to + tfc_conv_direct.packed_floats(conv));
}

static tfc_tile_channels panel_of(const job *j, const block *b) {
    const size_t inputs = j->tiled.planes.channels;
    return (tfc_tile_channels){b->column, b->columns, j->tiled.data.weights + b->column * TAPS * inputs,
                               .tap_stride = inputs * b->width};
}

static void transform_inputs(const job *j, block *b) {
    const tfc_conv *conv = j->tiled.conv;
    tfc_corner at = b->corner;
    b->inaccurate = 0;
    for (size_t i = 0; i < b->count; i++, at = tfc_next_corner(&j->tiled.planes, at))
        if (!tfc_transform_patch(&j->tiled, at, b->inputs + i * j->depth, j->input_stride, conv->isa->gemm->lanes))
            b->inaccurate |= (tfc_tile_set)1 << i;
}

/* Adds the products of input channels [first, first + count) to the sums. */
static void multiply_slice(const job *j, const block *b, size_t first, size_t count) {
    const tfc_conv *conv = j->tiled.conv;
    const tfc_tile_channels panel = panel_of(j, b);
    const size_t stride = panel.tap_stride, floats = count * b->width;
    const float *taps = panel.weights + first * b->width;
    tfc_gemm g = {
        .m = b->count,
        .n = b->width,
        .depth = count,
        .taps = 1,
        .a_stride = j->depth,
        .c_stride = b->width,
        .accumulates = first > 0,
        .steps = TFC_NO_STEPS,
        .upcoming_floats = floats / (POINTS / TAPS),
    };
    for (size_t point = 0; point < POINTS; point++) {
        if (point % PATCH == 0)
            conv->isa->winograd->filter(point / PATCH, taps, stride, floats, b->filters, j->filter_stride);
        g.a = b->inputs + point * j->input_stride + first;
        g.b = b->filters + point % PATCH * j->filter_stride;
        g.c = b->sums + point * j->sum_stride;
        const size_t ahead = point / (POINTS / TAPS) * stride + floats + point % (POINTS / TAPS) * g.upcoming_floats;
        g.upcoming = (uintptr_t)taps + ahead * sizeof(float);
        conv->isa->gemm->multiply(&g);
    }
}

/* Makes all the sums from a filter that was kept. */
static void multiply_kept(const job *j, const block *b) {
    const size_t inputs = j->tiled.planes.channels, floats = inputs * b->width;
    tfc_gemm g = {
        .m = b->count,
        .n = b->width,
        .depth = inputs,
        .taps = 1,
        .a_stride = j->depth,
        .c_stride = b->width,
        .steps = TFC_NO_STEPS,
        .upcoming_floats = floats,
    };
    for (size_t point = 0; point < POINTS; point++) {
        g.a = b->inputs + point * j->input_stride;
        g.b = j->kept + b->column * POINTS * inputs + point * floats;
        g.c = b->sums + point * j->sum_stride;
        g.upcoming = (uintptr_t)g.b + floats * sizeof(float);
        j->tiled.conv->isa->gemm->multiply(&g);
    }
}

static void multiply_panel(const job *j, const block *b) {
    if (j->kept) {
        multiply_kept(j, b);
        return;
    }
    const size_t inputs = j->tiled.planes.channels, slice = TFC_FILTER_SLICE_FLOATS / b->width;
    for (size_t first = 0; first < inputs; first += slice)
        multiply_slice(j, b, first, TFC_MIN(slice, inputs - first));
}

static void transform_outputs(const job *j, const block *b) {
    tfc_corner at = b->corner;
    const tfc_tile_channels panel = panel_of(j, b);
    for (size_t i = 0; i < b->count; i++, at = tfc_next_corner(&j->tiled.planes, at)) {
        if (b->inaccurate >> i & 1)
            tfc_convolve_tile(&j->tiled, at, &panel);
        else
            tfc_store_tile(&j->tiled, at, &panel, b->sums + i * b->width, j->sum_stride);
    }
    tfc_finish_tiles(&j->tiled, b->corner, b->count, b->column, b->columns);
}

static size_t worker_floats(const job *j) {
    return POINTS * (j->input_stride + j->sum_stride) + PATCH * j->filter_stride;
}

static void convolve_items(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    const tfc_gemm_kernels *kernels = j->tiled.conv->isa->gemm;
    const size_t outputs = j->tiled.conv->group_outputs;
    const size_t panels = tfc_divide_up(outputs, kernels->panel_width);
    block b = {.inputs = j->workspace + (size_t)worker * worker_floats(j)};
    b.sums = b.inputs + POINTS * j->input_stride;
    b.filters = b.sums + POINTS * j->sum_stride;
    for (size_t item = begin; item < end; item++) {
        const size_t index = item / j->split.shares, share = item % j->split.shares;
        const size_t first_tile = j->tiles * index / j->split.blocks;
        b.corner = tfc_corner_of(&j->tiled.planes, first_tile);
        b.count = j->tiles * (index + 1) / j->split.blocks - first_tile;
        if (item == begin || share == 0)
            transform_inputs(j, &b);
        for (size_t panel = panels * share / j->split.shares; panel < panels * (share + 1) / j->split.shares; panel++) {
            b.column = panel * kernels->panel_width;
            b.columns = TFC_MIN(kernels->panel_width, outputs - b.column);
            b.width = tfc_packed_size(kernels, 1, b.columns);
            multiply_panel(j, &b);
            transform_outputs(j, &b);
        }
    }
}

static void divide_work(job *j, size_t threads) {
    const tfc_gemm_kernels *kernels = j->tiled.conv->isa->gemm;
    const size_t outputs = j->tiled.conv->group_outputs, panels = tfc_divide_up(outputs, kernels->panel_width);
    const size_t width = tfc_packed_size(kernels, 1, TFC_MIN(outputs, kernels->panel_width));
    const size_t fitting = BLOCK_FLOATS / (POINTS * (j->depth + width));
    const size_t least = tfc_divide_up(j->tiles, TFC_MAX(LEAST_BLOCK_TILES, TFC_MIN(MOST_BLOCK_TILES, fitting)));
    j->split = tfc_split_tiles(least, j->tiles / kernels->tile_rows, panels, threads);
    const size_t block_tiles = tfc_divide_up(j->tiles, j->split.blocks);
    j->input_stride = tfc_staggered(block_tiles * j->depth);
    j->sum_stride = tfc_staggered(block_tiles * width);
    j->filter_stride = tfc_staggered(TFC_FILTER_SLICE_FLOATS);
}

static TF_Code run(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data) {
    const size_t threads = (size_t)tfc_pool_width(k->pool), inputs = tfc_planes_of(conv).channels;
    job j = {.tiles = tfc_tile_count(conv), .depth = tfc_packed_size(k->isa->gemm, 1, inputs)};
    TFC_TRY(tfc_start_tiles(k, conv, data, &j.tiled));
    if (!j.tiled.findings->is_suitable)
        return tfc_conv_direct.run(k, conv, &j.tiled.data);
    if (kept_floats(conv) > 0)
        j.kept = j.tiled.data.weights + tfc_conv_direct.packed_floats(conv);
    divide_work(&j, threads);
    j.workspace = tfc_scratch(k, threads, worker_floats(&j) * sizeof(float));
    if (!j.workspace)
        return TF_RESOURCE_EXHAUSTED;
    const size_t items = j.split.blocks * j.split.shares;
    const size_t cycles = j.tiles * POINTS * inputs * conv->group_outputs / (2 * k->isa->gemm->lanes * items);
    tfc_parallel_for(k->pool, items, cycles, convolve_items, &j);
    return TF_OK;
}

const tfc_conv_method tfc_conv_winograd = {
    .suits = suits, .packed_floats = packed_floats, .transfer = transfer, .run = run};
