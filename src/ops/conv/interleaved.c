/* A few channels would leave vectors mostly empty. So a block of images is interleaved, with one in each lane, and the
 * loops for a single image then work on whole vectors. */
#include "ops/conv/interleaved.h"

#include "compute/arithmetic.h"
#include "compute/reduce.h"
#include "compute/transpose_doubles.h"
#include "kernels/dispatch/vectorized.h"

/* A bundle is one element of each image of a block. It has enough vectors to hide the latency of an addition. */
enum { VECTOR_BYTES = 64, BUNDLE_VECTORS = 4, BUNDLE_BYTES = BUNDLE_VECTORS * VECTOR_BYTES };

#define TFC_TEMPLATE "ops/conv/interleaved.inc"
#define TFC_KINDS (TFC_FLOATS | TFC_UNSIGNED)
#include "tensor/each_type.h"

/* Visitors of tfc_conv_tensors whose images hold bundles. */
static const tfc_window_visitor convolve_bundles[TFC_DTYPE_COUNT] = {
    [TF_FLOAT] = convolve_bundles_f32, [TF_DOUBLE] = convolve_bundles_f64, [TF_INT32] = convolve_bundles_u32};

static tfc_window one_image(const tfc_conv *conv) {
    tfc_window w = conv->window;
    w.batch = 1;
    return w;
}

static size_t filter_count(const tfc_conv *conv) {
    return tfc_window_taps(&conv->window) * conv->group_inputs * tfc_conv_outputs(conv);
}

/* The work grows with the output channels and with the spare lanes, and that of a product with neither. */
bool tfc_suits_interleaving(const tfc_conv *conv) {
    enum { FEWEST_IMAGES = 32, MOST_OUTPUTS = 5, MOST_CHANNELS = 8, MOST_BUNDLES = 2048 };
    const tfc_window w = one_image(conv);
    const size_t outputs = tfc_conv_outputs(conv), images = conv->window.batch;
    const double lanes_per_image = (double)tfc_round_up(images, BUNDLE_BYTES / sizeof(float)) / (double)images;
    return conv->direction != TFC_TO_INPUT && images >= FEWEST_IMAGES &&
           (double)outputs * lanes_per_image <= MOST_OUTPUTS && w.channels <= MOST_CHANNELS &&
           filter_count(conv) <= MOST_BUNDLES &&
           tfc_input_pixels(&w) * w.channels + tfc_output_pixels(&w) * outputs <= MOST_BUNDLES;
}

typedef struct job {
    const tfc_conv_tensors *tensors;
    TF_DataType dtype;
    tfc_window image;
    size_t lanes, inputs, outputs; /* The latter two count the elements of one image. */
    char *bundles;                 /* For each worker, those of the input and then those of the output. */
    size_t *tables;
} job;

static void transpose(const job *j, size_t rows, size_t columns, void *to, size_t to_stride, const void *from,
                      size_t from_stride) {
    if (j->dtype == TF_DOUBLE)
        tfc_transpose_doubles(rows, columns, to, (ptrdiff_t)(to_stride * sizeof(double)), from,
                              (ptrdiff_t)(from_stride * sizeof(double)));
    else
        j->tensors->conv->isa->transpose(rows, columns, to, (ptrdiff_t)to_stride, from, (ptrdiff_t)from_stride);
}

/* Copies the images of a block, of `count` elements each, to their bundles or back. Spare lanes get zeros. */
static void exchange(const job *j, size_t block, void *images, size_t count, void *bundles, bool interleaves) {
    const size_t used = TFC_MIN(j->lanes, j->tensors->conv->window.batch - block * j->lanes);
    char *first = (char *)images + block * count * BUNDLE_BYTES;
    if (interleaves && used < j->lanes)
        memset(bundles, 0, count * BUNDLE_BYTES);
    if (interleaves)
        transpose(j, count, used, bundles, j->lanes, first, count);
    else
        transpose(j, used, count, first, count, bundles, j->lanes);
}

static void convolve_block(const job *j, size_t block, void *filter, size_t worker) {
    const tfc_conv_tensors *whole = j->tensors;
    char *input = j->bundles + worker * (j->inputs + j->outputs) * BUNDLE_BYTES;
    const tfc_conv_tensors part = {whole->conv, input, filter, input + j->inputs * BUNDLE_BYTES};
    const bool is_forward = whole->conv->direction == TFC_TO_OUTPUT;
    exchange(j, block, whole->input, j->inputs, part.input, true);
    if (!is_forward)
        exchange(j, block, whole->output, j->outputs, part.output, true);
    tfc_walk_window(&j->image, 0, tfc_output_pixels(&j->image), j->tables + worker * tfc_window_table_size(&j->image),
                    convolve_bundles[j->dtype], &part);
    if (is_forward)
        exchange(j, block, whole->output, j->outputs, part.output, false);
}

static void convolve_blocks(void *context, size_t begin, size_t end, int worker) {
    const job *j = context;
    for (size_t block = begin; block < end; block++)
        convolve_block(j, block, j->tensors->filter, (size_t)worker);
}

/* Each weight's gradient is a bundle until the end. It is summed from zero in each block, which keeps it accurate. */
static TF_Code sum_filter_gradient(const tfc_call *k, const job *j, size_t blocks) {
    const size_t count = filter_count(j->tensors->conv), bytes = count * BUNDLE_BYTES;
    char *totals = tfc_scratch(k, 2, bytes);
    if (!totals)
        return TF_RESOURCE_EXHAUSTED;
    const tfc_loop add = tfc_arithmetic_loop(k->isa, TFC_ADD, j->dtype);
    memset(totals, 0, bytes);
    for (size_t block = 0; block < blocks; block++) {
        memset(totals + bytes, 0, bytes);
        convolve_block(j, block, totals + bytes, 0);
        tfc_combine(add, count * j->lanes, totals + bytes, totals, totals);
    }
    return tfc_reduce_axis(k, TFC_FOLD_SUM, j->dtype, count, j->lanes, 1, totals, j->tensors->filter);
}

TF_Code tfc_convolve_interleaved(const tfc_call *k, const tfc_conv_tensors *tensors) {
    const tfc_conv *conv = tensors->conv;
    const size_t workers = (size_t)tfc_pool_width(k->pool);
    job j = {tensors, k->out[0]->dtype, one_image(conv)};
    j.lanes = BUNDLE_BYTES / tfc_dtype_size(j.dtype);
    j.inputs = tfc_input_pixels(&j.image) * j.image.channels;
    j.outputs = tfc_output_pixels(&j.image) * tfc_conv_outputs(conv);
    j.bundles = tfc_scratch(k, workers, (j.inputs + j.outputs) * BUNDLE_BYTES);
    j.tables = tfc_scratch(k, workers, tfc_window_table_size(&j.image) * sizeof *j.tables);
    if (!j.bundles || !j.tables)
        return TF_RESOURCE_EXHAUSTED;
    const size_t blocks = tfc_divide_up(conv->window.batch, j.lanes);
    if (conv->direction == TFC_TO_FILTER)
        return sum_filter_gradient(k, &j, blocks);
    const size_t cycles = BUNDLE_VECTORS * tfc_output_pixels(&j.image) * filter_count(conv) + j.lanes * j.inputs;
    tfc_parallel_for(k->pool, blocks, cycles, convolve_blocks, &j);
    return TF_OK;
}
