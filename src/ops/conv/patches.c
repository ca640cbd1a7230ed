/* The general method: the windows of a block of pixels are copied into a matrix of patches, for tfc_multiply. */
#include "compute/arithmetic.h"
#include "compute/product/product.h"
#include "ops/conv/patch_loops.h"

enum { BLOCK_ELEMENTS = 1 << 17, LEAST_BLOCK_PIXELS = 32 };

/* For one group, [pixels][taps][group_inputs], from pixel `first` on. */
typedef struct patches {
    const tfc_conv *conv;
    TF_DataType dtype;
    tfc_loop add;
    char *data, *image; /* The latter is at the group's first channel. */
    size_t first, depth;
} patches;

/* Copies the image into the patches, or for the input's gradient adds the patches to the image. */
static void exchange(const void *context, const tfc_window_run *run, size_t pixel) {
    const patches *p = context;
    const size_t size = tfc_dtype_size(p->dtype), length = p->conv->group_inputs;
    for (size_t tap = 0; tap < run->taps; tap++) {
        char *patch = p->data + ((pixel - p->first) * p->depth + run->weights[tap] / p->conv->groups) * size;
        char *window = p->image + run->inputs[tap] * size;
        for (size_t i = 0; i < run->pixels; i++, patch += p->depth * size, window += run->step * size) {
            if (p->conv->direction == TFC_TO_INPUT)
                tfc_combine(p->add, length, patch, window, window);
            else
                memcpy(patch, window, length * size);
        }
    }
}

/* `filter` and `output` are at the group's first column, and the latter at the block's first pixel. */
static tfc_product block_product(const patches *p, size_t pixels, void *filter, void *output) {
    const size_t n = p->conv->group_outputs, stride = tfc_conv_outputs(p->conv);
    const tfc_conv_direction direction = p->conv->direction;
    const tfc_factor x = tfc_dense_factor(p->data, p->depth, direction == TFC_TO_FILTER);
    const tfc_factor w = tfc_dense_factor(filter, stride, direction == TFC_TO_INPUT);
    const tfc_factor y = tfc_dense_factor(output, stride, false);
    if (direction == TFC_TO_OUTPUT)
        return (tfc_product){p->dtype, pixels, n, p->depth, x, w, output, stride};
    if (direction == TFC_TO_INPUT)
        return (tfc_product){p->dtype, pixels, p->depth, n, y, w, p->data, p->depth};
    return (tfc_product){p->dtype, p->depth, n, pixels, x, y, filter, stride, .accumulates = true};
}

static TF_Code convolve_block(const tfc_call *k, const patches *p, size_t pixels, void *filter, void *output,
                              size_t *table) {
    const bool scatters = p->conv->direction == TFC_TO_INPUT;
    if (!scatters) {
        tfc_clear_elements(p->dtype, p->data, pixels * p->depth);
        tfc_walk_window(&p->conv->window, p->first, p->first + pixels, table, exchange, p);
    }
    const tfc_product product = block_product(p, pixels, filter, output);
    TFC_TRY(tfc_multiply(k, &product));
    if (scatters)
        tfc_walk_window(&p->conv->window, p->first, p->first + pixels, table, exchange, p);
    return TF_OK;
}

TF_Code tfc_convolve_patches(const tfc_call *k, const tfc_conv *conv, const tfc_tensor *input, const tfc_tensor *filter,
                             const tfc_tensor *output) {
    static const tfc_window_sharing sharing[] = {
        [TFC_TO_OUTPUT] = TFC_SHARE_PIXELS, [TFC_TO_INPUT] = TFC_SHARE_IMAGES, [TFC_TO_FILTER] = TFC_SHARE_NOTHING};
    const tfc_window *w = &conv->window;
    if (conv->group_inputs == 1 && conv->groups > 1) {
        const tfc_channelwise job = {conv, input->data, filter->data, output->data};
        return tfc_visit_windows(k, w, sharing[conv->direction], tfc_convolve_channels[input->dtype], &job);
    }
    patches p = {conv, input->dtype, tfc_arithmetic_loop(k->isa, TFC_ADD, input->dtype),
                 .depth = tfc_window_taps(w) * conv->group_inputs};
    const size_t pixels = tfc_output_pixels(w);
    const size_t block = TFC_MIN(pixels, TFC_MAX(LEAST_BLOCK_PIXELS, BLOCK_ELEMENTS / p.depth));
    size_t *table = tfc_scratch(k, tfc_window_table_size(w), sizeof *table);
    p.data = tfc_scratch(k, block, p.depth * tfc_dtype_size(p.dtype));
    if (!table || !p.data)
        return TF_RESOURCE_EXHAUSTED;
    for (p.first = 0; p.first < pixels; p.first += block) {
        for (size_t group = 0; group < conv->groups; group++) {
            const size_t column = group * conv->group_outputs;
            p.image = tfc_tensor_at(input, group * conv->group_inputs);
            TFC_TRY(convolve_block(k, &p, TFC_MIN(block, pixels - p.first), tfc_tensor_at(filter, column),
                                   tfc_tensor_at(output, p.first * tfc_conv_outputs(conv) + column), table));
        }
    }
    return TF_OK;
}
