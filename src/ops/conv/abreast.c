/* Convolutions with too few output channels to fill a vector. Several neighbouring pixels are computed abreast, as the
 * channels of one, by a wider filter that holds a shifted copy of the original for each of them. */
#include "ops/conv/direct.h"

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

static size_t packed_floats(const tfc_conv *conv) {
    const size_t abreast = pixels_abreast(conv);
    return tfc_packed_size(conv->isa->gemm, filter_rows(conv) * run_length(conv, abreast),
                           abreast * conv->group_outputs);
}

static void pack(const void *context, void *packed) {
    const tfc_conv_packing *packing = context;
    const tfc_conv *conv = packing->conv;
    const size_t abreast = pixels_abreast(conv), outputs = conv->group_outputs;
    const size_t length = run_length(conv, abreast), depth = filter_rows(conv) * length;
    const size_t original = run_length(conv, 1), shift = conv->window.axes[TFC_WIDTH].stride * conv->group_inputs;
    const float *scale = conv->epilogue.scale;
    for (size_t row = 0; row < depth; row++) {
        float weights[MOST_COLUMNS] = {0};
        for (size_t pixel = 0; pixel < abreast; pixel++) {
            const size_t at = row % length - pixel * shift; /* It wraps before this pixel's window. */
            for (size_t i = 0; at < original && i < outputs; i++)
                weights[pixel * outputs + i] =
                    packing->filter[(row / length * original + at) * outputs + i] * (scale ? scale[i] : 1);
        }
        conv->isa->gemm->pack(&(tfc_matrix){weights, 1, abreast * outputs, 0, 1}, NULL, packed, row, depth);
    }
}

static TF_Code run(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data) {
    const size_t abreast = pixels_abreast(conv);
    tfc_conv_product p;
    TFC_TRY(tfc_conv_as_product(k, conv, data, &p));
    const tfc_product_axis pixels = p.rows[1 + TFC_WIDTH];
    const size_t image_rows = p.product.m / pixels.size;
    p.product.n *= abreast;
    p.product.depth = filter_rows(conv) * run_length(conv, abreast);

    float bias[MOST_COLUMNS];
    for (size_t i = 0; i < p.product.n; i++)
        bias[i] = conv->epilogue.bias ? conv->epilogue.bias[i % conv->group_outputs] : 0;
    tfc_epilogue epilogue = conv->epilogue;
    epilogue.bias = bias;
    p.extras.epilogue = &epilogue;

    p.rows[1 + TFC_WIDTH] = (tfc_product_axis){pixels.size / abreast, pixels.a * abreast, 0, pixels.c * abreast};
    p.product.m = image_rows * (pixels.size / abreast);
    TFC_TRY(tfc_multiply_floats(k, &p.product, &p.extras));
    if (pixels.size % abreast == 0)
        return TF_OK;

    /* The end of each row is one more group, which computes some pixels again. */
    const size_t first = pixels.size - abreast;
    p.rows[1 + TFC_WIDTH].size = 1;
    p.product.m = image_rows;
    p.product.a.data = (const float *)p.product.a.data + first * pixels.a;
    p.product.c = data->y + first * pixels.c;
    p.extras.addend = data->addend ? data->addend + first * pixels.c : NULL;
    return tfc_multiply_floats(k, &p.product, &p.extras);
}

const tfc_conv_method tfc_conv_abreast = {suits, packed_floats, pack, run};
