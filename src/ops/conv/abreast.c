/* Convolutions with too few output channels to fill a vector. Several neighbouring pixels are computed abreast, as the
 * channels of one, by a wider filter that holds a shifted copy of the original for each of them.
 *
 * The wider filter multiplies inputs outside a pixel's window by zero. That does nothing to a finite input, and makes a
 * NaN of any other. So if a NaN comes out, the direct method does the work again, from a filter that is packed for it
 * ahead of the wider one. */
#include "ops/conv/window_product.h"

enum { MOST_COLUMNS = 64 };

static size_t widened(const tfc_window_axis *width, size_t abreast) {
    return width->size + (abreast - 1) * width->stride;
}

/* Of that many pixels. A tile that is one vector wide waits for its loads. */
static double cost_of(const tfc_conv *conv, size_t abreast) {
    const size_t vectors = tfc_divide_up(abreast * conv->group_outputs, conv->isa->gemm->lanes);
    return (double)widened(&conv->window.axes[TFC_WIDTH], abreast) * (vectors == 1 ? 1.5 : (double)vectors);
}

static size_t pixels_abreast(const tfc_conv *conv) {
    const size_t most = TFC_MIN(conv->isa->gemm->panel_width / 2, MOST_COLUMNS) / conv->group_outputs;
    size_t best = 1;
    for (size_t count = 2; count <= most; count++)
        if (cost_of(conv, count) * (double)best < cost_of(conv, best) * (double)count)
            best = count;
    return best;
}

static size_t filter_rows(const tfc_conv *conv) {
    return conv->window.axes[TFC_DEPTH].size * conv->window.axes[TFC_HEIGHT].size;
}

/* The floats under one row of the wider filter. */
static size_t run_length(const tfc_conv *conv, size_t abreast) {
    return widened(&conv->window.axes[TFC_WIDTH], abreast) * conv->group_inputs;
}

/* Of one pixel by the direct method, in the same unit. */
static double direct_cost(const tfc_conv *conv) {
    const tfc_gemm_kernels *kernels = conv->isa->gemm;
    if (conv->group_outputs > kernels->narrow_columns)
        return cost_of(conv, 1);
    const size_t vectors = filter_rows(conv) * tfc_divide_up(run_length(conv, 1), kernels->lanes);
    const double dots = (double)((vectors + 6) * (conv->group_outputs + 1));
    return TFC_MIN(cost_of(conv, 1), dots / (double)(filter_rows(conv) * conv->group_inputs));
}

static bool suits(const tfc_conv *conv) {
    const tfc_window_axis *width = &conv->window.axes[TFC_WIDTH];
    if (!conv->may_transform || conv->groups != 1 || width->dilation != 1 || width->size <= width->stride ||
        !tfc_conv_direct.suits(conv))
        return false;
    const size_t abreast = pixels_abreast(conv);
    return width->output >= abreast && (double)tfc_divide_up(width->output, abreast) * cost_of(conv, abreast) <
                                           0.8 * (double)width->output * direct_cost(conv);
}

static size_t wide_floats(const tfc_conv *conv) {
    const size_t abreast = pixels_abreast(conv);
    return tfc_packed_size(conv->isa->gemm, filter_rows(conv) * run_length(conv, abreast),
                           abreast * conv->group_outputs);
}

static size_t packed_floats(const tfc_conv *conv) {
    return tfc_conv_direct.packed_floats(conv) + wide_floats(conv);
}

static void pack_wide(const tfc_conv *conv, const float *filter, float *packed) {
    const size_t abreast = pixels_abreast(conv), outputs = conv->group_outputs;
    const size_t length = run_length(conv, abreast), depth = filter_rows(conv) * length;
    const size_t original = run_length(conv, 1), shift = conv->window.axes[TFC_WIDTH].stride * conv->group_inputs;
    for (size_t row = 0; row < depth; row++) {
        float weights[MOST_COLUMNS] = {0};
        for (size_t pixel = 0; pixel < abreast; pixel++) {
            const size_t at = row % length - pixel * shift; /* It wraps before this pixel's window. */
            if (at < original)
                memcpy(weights + pixel * outputs, filter + (row / length * original + at) * outputs,
                       outputs * sizeof *weights);
        }
        conv->isa->gemm->pack(&(tfc_matrix){weights, 1, abreast * outputs, 0, 1}, packed, row, depth);
    }
}

static void transfer(const tfc_conv *conv, tfc_transfer t) {
    tfc_conv_direct.transfer(conv, t);
    if (!t.unpacks)
        pack_wide(conv, t.from, (float *)t.to + tfc_conv_direct.packed_floats(conv));
}

static tfc_early_room early_room(const tfc_conv *conv) {
    return (tfc_early_room){conv->group_outputs, pixels_abreast(conv), .takes_addend = true};
}

/* Computes `groups` groups of pixels in each row, from pixel `first` on. */
static TF_Code run_groups(const tfc_call *k, const tfc_conv *conv, tfc_conv_data data, size_t first, size_t groups) {
    const size_t abreast = pixels_abreast(conv);
    tfc_window_product product = tfc_conv_as_product(conv);
    tfc_window_axis *width = &product.window.axes[TFC_WIDTH];
    width->size = widened(width, abreast);
    width->padding -= first * width->stride;
    width->stride *= abreast;
    width->output = groups;
    product.columns *= abreast;
    product.result_strides[1 + TFC_WIDTH] *= abreast;
    data.weights += tfc_conv_direct.packed_floats(conv);
    data.y += first * conv->group_outputs;
    data.position += first * conv->group_outputs;
    return tfc_multiply_windows(k, &product, &data);
}

/* A sum of squares is NaN only if one of them is. Every step of an epilogue passes a NaN on. */
static bool has_nan(const tfc_gemm_kernels *kernels, const float *values, size_t count) {
    float sum;
    kernels->dot_rows(&(tfc_matrix){values, 1, count, count, 1}, values, &sum, 1);
    return isnan(sum);
}

static TF_Code run(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data) {
    const size_t abreast = pixels_abreast(conv), width = conv->window.axes[TFC_WIDTH].output;
    TFC_TRY(run_groups(k, conv, *data, 0, width / abreast));
    /* The end of each row is one more group, which computes some pixels again. */
    if (width % abreast != 0)
        TFC_TRY(run_groups(k, conv, *data, width - abreast, 1));
    if (has_nan(k->isa->gemm, data->y, tfc_output_pixels(&conv->window) * conv->group_outputs))
        return tfc_conv_direct.run(k, conv, data);
    return TF_OK;
}

const tfc_conv_method tfc_conv_abreast = {
    .suits = suits, .packed_floats = packed_floats, .transfer = transfer, .early_room = early_room, .run = run};
