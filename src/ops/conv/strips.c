/* Convolutions by Winograd's method along one axis, for the filters that its 3x3 form cannot take: those of one
 * dimension, and large, dilated or strided ones. A block of strips takes a matrix product for each point.
 *
 * The filter is packed as for the direct method. A worker transforms it a slice at a time, or once if it is small. */
#include "ops/conv/strip_layout.h"
#include "ops/conv/winograd_tiles.h"

enum {
    POINTS = TFC_STRIP_POINTS,
    BLOCK_FLOATS = 100000, /* Of a block's transformed inputs, which should stay in L2. */
    KEPT_FLOATS = 100000,  /* Of a transformed filter that is kept. */
    LEAST_BLOCK_STRIPS = 24,
    MOST_BLOCK_STRIPS = 48,
};

typedef struct workspace {
    float *inputs, *sums, *filters;
    float *windows; /* Of one strip, spelled out for the direct method. */
    const float **pixels;
    bool has_filter; /* All of it, if it is kept. */
} workspace;

typedef struct job {
    const tfc_conv *conv;
    tfc_conv_data data; /* Its weights are those after the findings. */
    tfc_strip_layout layout;
    tfc_strip_patch patch; /* But for the pixels and the outputs. */
    const tfc_filter_piece *pieces;
    const float *zeros;
    tfc_tile_split split;
    size_t depth, padded_depth;                     /* The channels of all pieces. */
    size_t step;                                    /* In floats, from one output of a strip to the next. */
    size_t input_stride, filter_stride, sum_stride; /* From one point to the next. */
    bool keeps_filter;
    workspace *workspaces;
} job;

/* Consecutive strips, with a worker's memory. */
typedef struct block {
    workspace *memory;
    size_t count;
    tfc_strip_place places[MOST_BLOCK_STRIPS];
    tfc_tile_set inaccurate;
} block;

/* Some output channels. */
typedef struct columns {
    size_t first, count;
} columns;

static bool suits(const tfc_conv *conv) {
    const size_t lanes = conv->isa->gemm->lanes;
    if (!conv->may_transform || !tfc_conv_direct.suits(conv) || conv->groups != 1 || conv->group_outputs < lanes)
        return false;
    const double weights = (double)(tfc_window_taps(&conv->window) * conv->group_inputs) *
                           (double)tfc_divide_up(conv->group_outputs, lanes);
    return tfc_lay_out_strips(conv).cost < 0.85 * (double)tfc_output_pixels(&conv->window) * weights;
}

static size_t packed_floats(const tfc_conv *conv) {
    return tfc_findings_floats(conv->group_inputs, conv->group_outputs) + tfc_conv_direct.packed_floats(conv);
}

static void transfer(const tfc_conv *conv, tfc_transfer t) {
    tfc_conv_direct.transfer(conv, tfc_transfer_findings(conv, conv->group_inputs, t));
}

static void transform_inputs(const job *j, block *b, size_t first) {
    tfc_strip_patch patch = j->patch;
    patch.pixels = b->memory->pixels;
    b->inaccurate = 0;
    for (size_t i = 0; i < b->count; i++) {
        b->places[i] = tfc_nth_strip(&j->layout, first + i);
        for (size_t piece = 0; piece < patch.pieces; piece++)
            tfc_locate_strip_inputs(&j->layout, &b->places[i], j->pieces[piece].first, j->data.x, j->zeros, POINTS,
                                    b->memory->pixels + piece * POINTS);
        patch.outputs = b->places[i].outputs;
        if (!j->conv->isa->strips->input(&patch, b->memory->inputs + i * j->padded_depth, j->input_stride))
            b->inaccurate |= (tfc_tile_set)1 << i;
    }
}

static const float *weights_of(const job *j, columns c) {
    return j->data.weights + c.first * tfc_window_taps(&j->conv->window) * j->conv->group_inputs;
}

/* Transforms rows [row, end) of the depth, in one panel. */
static void transform_filter(const job *j, columns panel, size_t row, size_t end, float *points) {
    const size_t inputs = j->conv->group_inputs, width = tfc_packed_size(j->conv->isa->gemm, 1, panel.count);
    for (size_t count; row < end; row += count, points += count * width) {
        const tfc_filter_piece *piece = &j->pieces[row / inputs];
        count = TFC_MIN(end - row, inputs - row % inputs);
        const tfc_strip_filter filter = {
            .weights = weights_of(j, panel) + (piece->first_tap * inputs + row % inputs) * width,
            .taps = piece->taps,
            .tap_stride = piece->tap_step * inputs * width,
            .length = j->layout.length,
            .count = count * width,
        };
        j->conv->isa->strips->filter(&filter, points, j->filter_stride);
    }
}

static void multiply_panel(const job *j, const block *b, columns panel) {
    const tfc_gemm_kernels *gemm = j->conv->isa->gemm;
    const size_t width = tfc_packed_size(gemm, 1, panel.count);
    const size_t slices = j->keeps_filter ? 1 : tfc_divide_up(j->depth, TFC_FILTER_SLICE_FLOATS / width);
    const size_t slice = tfc_divide_up(j->depth, slices);
    float *filters = b->memory->filters + (j->keeps_filter ? panel.first * j->depth : 0);
    tfc_gemm g = {
        .m = b->count, .n = width, .taps = 1, .a_stride = j->padded_depth, .c_stride = width, .steps = TFC_NO_STEPS};
    for (size_t row = 0; row < j->depth; row += slice) {
        g.depth = TFC_MIN(slice, j->depth - row);
        g.accumulates = row > 0;
        if (!b->memory->has_filter)
            transform_filter(j, panel, row, row + g.depth, filters);
        for (size_t point = 0; point < POINTS; point++) {
            g.a = b->memory->inputs + point * j->input_stride + row;
            g.b = filters + point * j->filter_stride;
            g.c = b->memory->sums + point * j->sum_stride;
            gemm->multiply(&g);
        }
    }
}

/* Where some channels of a strip go, and the early steps that they take. */
static tfc_strip strip_at(const job *j, const tfc_strip_place *place, columns c) {
    const tfc_epilogue *epilogue = j->data.epilogue;
    const size_t offset = place->pixel * j->conv->group_outputs + c.first;
    return (tfc_strip){
        .y = j->data.y + offset,
        .addend = epilogue->addend ? epilogue->addend + j->data.position + offset : NULL,
        .length = j->layout.length,
        .outputs = place->outputs,
        .step = j->step,
        .channels = c.count,
        .steps = tfc_steps_from(&epilogue->early, c.first),
    };
}

static void transform_outputs(const job *j, const block *b, columns panel) {
    const size_t width = tfc_packed_size(j->conv->isa->gemm, 1, panel.count);
    for (size_t i = 0; i < b->count; i++) {
        const tfc_strip strip = strip_at(j, &b->places[i], panel);
        j->conv->isa->strips->output(b->memory->sums + i * width, j->sum_stride, &strip);
    }
}

/* Computes a strip again, by the direct method. */
static void convolve_directly(const job *j, const tfc_strip_place *place, columns c, float *windows) {
    const tfc_window_axis *axes = j->conv->window.axes;
    const size_t inputs = j->conv->group_inputs, taps = tfc_window_taps(&j->conv->window);
    for (size_t tap = 0; tap < taps; tap++) {
        const size_t line = tap / axes[TFC_WIDTH].size;
        const size_t position[TFC_WINDOW_AXES] = {line / axes[TFC_HEIGHT].size, line % axes[TFC_HEIGHT].size,
                                                  tap % axes[TFC_WIDTH].size};
        const float *pixels[TFC_LONGEST_STRIP];
        tfc_locate_strip_inputs(&j->layout, place, position, j->data.x, j->zeros, place->outputs, pixels);
        for (size_t i = 0; i < place->outputs; i++)
            memcpy(windows + (i * taps + tap) * inputs, pixels[i], inputs * sizeof *windows);
    }
    const tfc_strip strip = strip_at(j, place, c);
    j->conv->isa->gemm->multiply(&(tfc_gemm){
        .m = place->outputs,
        .n = c.count,
        .depth = taps * inputs,
        .taps = 1,
        .a = windows,
        .a_stride = taps * inputs,
        .b = weights_of(j, c),
        .c = strip.y,
        .c_stride = strip.step,
        .steps = strip.steps,
        .addend = strip.addend,
    });
}

/* Outputs that lie side by side take the steps together. They are those of one strip, or else of neighbouring ones. */
static void take_late_steps(const job *j, const block *b, columns c) {
    const size_t length = j->layout.length, channels = j->conv->group_outputs;
    const bool is_dense = j->step == channels;
    size_t begin = 0, end = 0;
    for (size_t outer = 0; outer < (is_dense ? b->count : length); outer++) {
        for (size_t inner = 0; inner < (is_dense ? length : b->count); inner++) {
            const tfc_strip_place *place = &b->places[is_dense ? outer : inner];
            const size_t output = is_dense ? inner : outer, at = place->pixel * channels + output * j->step + c.first;
            if (output >= place->outputs)
                continue;
            if (at != end) {
                tfc_take_late_steps(j->conv->isa, j->data.epilogue, j->data.y + begin, j->data.position + begin,
                                    end - begin);
                begin = at;
            }
            end = at + c.count;
        }
    }
    tfc_take_late_steps(j->conv->isa, j->data.epilogue, j->data.y + begin, j->data.position + begin, end - begin);
}

static void convolve_block(const job *j, const block *b, columns c) {
    const size_t width = j->conv->isa->gemm->panel_width;
    for (size_t done = 0; done < c.count; done += width) {
        const columns panel = {c.first + done, TFC_MIN(width, c.count - done)};
        multiply_panel(j, b, panel);
        transform_outputs(j, b, panel);
    }
    b->memory->has_filter = j->keeps_filter;
    for (size_t i = 0; i < b->count; i++)
        if (b->inaccurate >> i & 1)
            convolve_directly(j, &b->places[i], c, b->memory->windows);
    if (j->data.epilogue->late_count > 0)
        take_late_steps(j, b, c);
}

static void convolve_items(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    const size_t outputs = j->conv->group_outputs, width = j->conv->isa->gemm->panel_width;
    const size_t panels = tfc_divide_up(outputs, width), strips = j->layout.strips;
    const size_t shorter = strips / j->split.blocks, longer_blocks = strips % j->split.blocks;
    block b = {.memory = &j->workspaces[worker]};
    for (size_t item = begin; item < end; item++) {
        const size_t index = item / j->split.shares, share = item % j->split.shares;
        b.count = shorter + (index < longer_blocks);
        if (item == begin || share == 0)
            transform_inputs(j, &b, index * shorter + TFC_MIN(index, longer_blocks));
        const size_t first = panels * share / j->split.shares * width;
        const size_t limit = TFC_MIN(panels * (share + 1) / j->split.shares * width, outputs);
        convolve_block(j, &b, (columns){first, limit - first});
    }
}

static void divide_work(job *j, size_t threads) {
    const tfc_gemm_kernels *gemm = j->conv->isa->gemm;
    const size_t outputs = j->conv->group_outputs, strips = j->layout.strips;
    const size_t fitting = BLOCK_FLOATS / POINTS / j->padded_depth;
    const size_t least = tfc_divide_up(strips, TFC_MAX(LEAST_BLOCK_STRIPS, TFC_MIN(MOST_BLOCK_STRIPS, fitting)));
    j->split = tfc_split_tiles(least, strips / gemm->tile_rows, tfc_divide_up(outputs, gemm->panel_width), threads);
    const size_t block_strips = tfc_divide_up(strips, j->split.blocks);
    const size_t point_floats = tfc_packed_size(gemm, j->depth, outputs);
    j->keeps_filter = j->split.shares == 1 && point_floats <= KEPT_FLOATS / POINTS;
    j->input_stride = tfc_staggered(block_strips * j->padded_depth);
    j->sum_stride = tfc_staggered(tfc_packed_size(gemm, block_strips, TFC_MIN(outputs, gemm->panel_width)));
    j->filter_stride = tfc_staggered(j->keeps_filter ? point_floats : TFC_FILTER_SLICE_FLOATS);
}

static TF_Code list_pieces(const tfc_call *k, job *j) {
    const size_t count = tfc_piece_count(&j->layout), inputs = j->conv->group_inputs;
    tfc_filter_piece *pieces = tfc_scratch(k, count, sizeof *pieces);
    float *zeros = tfc_scratch(k, inputs, sizeof *zeros);
    if (!pieces || !zeros)
        return TF_RESOURCE_EXHAUSTED;
    j->pieces = pieces;
    j->zeros = memset(zeros, 0, inputs * sizeof *zeros);
    j->patch.pieces = count;
    j->patch.channels = inputs;
    j->patch.taps = tfc_nth_piece(&j->layout, 0).taps;
    for (size_t i = 0; i < count; i++) {
        pieces[i] = tfc_nth_piece(&j->layout, i);
        j->patch.whole_pieces += pieces[i].taps == j->patch.taps;
    }
    j->depth = count * inputs;
    j->padded_depth = j->depth - inputs + tfc_round_up(inputs, k->isa->gemm->lanes);
    return TF_OK;
}

static bool reserve_workspace(const tfc_call *k, const job *j, workspace *w) {
    const size_t window = tfc_window_taps(&j->conv->window) * j->conv->group_inputs;
    *w = (workspace){
        .inputs = tfc_scratch(k, j->input_stride, POINTS * sizeof(float)),
        .sums = tfc_scratch(k, j->sum_stride, POINTS * sizeof(float)),
        .filters = tfc_scratch(k, j->filter_stride, POINTS * sizeof(float)),
        .windows = tfc_scratch(k, window, TFC_LONGEST_STRIP * sizeof(float)),
        .pixels = tfc_scratch(k, j->patch.pieces, POINTS * sizeof(float *)),
    };
    return w->inputs && w->sums && w->filters && w->windows && w->pixels;
}

static TF_Code run(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data) {
    job j = {conv, *data, tfc_lay_out_strips(conv), .patch.findings = (const tfc_winograd_findings *)data->weights};
    j.data.weights += tfc_findings_floats(conv->group_inputs, conv->group_outputs);
    if (!j.patch.findings->is_suitable)
        return tfc_conv_direct.run(k, conv, &j.data);
    j.step = tfc_strip_step(&j.layout) * conv->group_outputs;
    TFC_TRY(list_pieces(k, &j));
    const size_t threads = (size_t)tfc_pool_width(k->pool);
    divide_work(&j, threads);
    if (!(j.workspaces = tfc_scratch(k, threads, sizeof *j.workspaces)))
        return TF_RESOURCE_EXHAUSTED;
    for (size_t i = 0; i < threads; i++)
        if (!reserve_workspace(k, &j, &j.workspaces[i]))
            return TF_RESOURCE_EXHAUSTED;
    const size_t items = j.split.blocks * j.split.shares;
    const double cycles = j.layout.cost / 2 / (double)items;
    tfc_parallel_for(k->pool, items, (size_t)TFC_MIN(cycles, INT32_MAX), convolve_items, &j);
    return TF_OK;
}

const tfc_conv_method tfc_conv_strips = {
    .suits = suits, .packed_floats = packed_floats, .transfer = transfer, .run = run, .shuns_bands = true};
