/* The general method: the windows of a block of pixels are copied into a matrix of patches, for tfc_multiply. */
#include "ops/conv/patches.h"

#include "compute/arithmetic.h"
#include "compute/product/product.h"
#include "compute/strided.h"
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

/* How many taps, from `first` on, lie side by side both in the image and in a patch. */
static size_t touching_taps(const patches *p, const tfc_window_run *run, size_t first) {
    const size_t step = p->conv->group_inputs;
    size_t end = first + 1;
    while (p->conv->groups == 1 && end < run->taps && run->inputs[end] == run->inputs[end - 1] + step &&
           run->weights[end] == run->weights[end - 1] + step)
        end++;
    return end - first;
}

/* A short run is a few moves that overlap, which are done before a call would have started. */
static inline void copy_run(char *to, const char *from, size_t bytes) {
    enum { SHORT = 8, LONG = 16 };
    if (bytes >= SHORT && bytes <= LONG) {
        memcpy(to, from, SHORT);
        memcpy(to + bytes - SHORT, from + bytes - SHORT, SHORT);
    } else if (bytes > LONG && bytes <= (size_t)3 * LONG) {
        memcpy(to, from, LONG);
        memcpy(to + (bytes - LONG) / 2, from + (bytes - LONG) / 2, LONG);
        memcpy(to + bytes - LONG, from + bytes - LONG, LONG);
    } else {
        memcpy(to, from, bytes);
    }
}

/* Copies the image into the patches, or for the input's gradient adds the patches to the image. */
static void exchange(const void *context, const tfc_window_run *run, size_t pixel) {
    const patches *p = context;
    const size_t size = tfc_dtype_size(p->dtype), patch_bytes = p->depth * size, step = run->step * size;
    const bool scatters = p->conv->direction == TFC_TO_INPUT;
    char *first_patch = p->data + (pixel - p->first) * patch_bytes;
    if (!scatters && run->taps * p->conv->group_inputs < p->depth)
        memset(first_patch, 0, run->pixels * patch_bytes);
    for (size_t tap = 0, taps; tap < run->taps; tap += taps) {
        taps = touching_taps(p, run, tap);
        const size_t length = taps * p->conv->group_inputs, groups = p->conv->groups;
        char *patch = first_patch + (groups > 1 ? run->weights[tap] / groups : run->weights[tap]) * size;
        char *window = p->image + run->inputs[tap] * size;
        for (size_t i = run->pixels; i > 0; i--, patch += patch_bytes, window += step) {
            if (scatters)
                tfc_combine(p->add, length, patch, window, window);
            else
                copy_run(patch, window, length * size);
        }
    }
}

/* One factor of a filter's gradient must be turned. Making the gradient transposed spares the patches that. */
static bool transposes_gradient(const patches *p) {
    return p->conv->direction == TFC_TO_FILTER && p->depth >= p->conv->group_outputs;
}

/* `filter` and `output` are at the group's first column, and the latter at the block's first pixel. */
static tfc_product block_product(const patches *p, size_t pixels, void *filter, void *output) {
    const size_t n = p->conv->group_outputs, stride = tfc_conv_outputs(p->conv);
    const tfc_conv_direction direction = p->conv->direction;
    const tfc_factor x = tfc_dense_factor(p->data, p->depth, direction == TFC_TO_FILTER && !transposes_gradient(p));
    const tfc_factor w = tfc_dense_factor(filter, stride, direction == TFC_TO_INPUT);
    const tfc_factor y = tfc_dense_factor(output, stride, transposes_gradient(p));
    if (direction == TFC_TO_OUTPUT)
        return (tfc_product){p->dtype, pixels, n, p->depth, x, w, output, stride};
    if (direction == TFC_TO_INPUT)
        return (tfc_product){p->dtype, pixels, p->depth, n, y, w, p->data, p->depth};
    if (transposes_gradient(p))
        return (tfc_product){p->dtype, n, p->depth, pixels, y, x, filter, p->depth, .accumulates = true};
    return (tfc_product){p->dtype, p->depth, n, pixels, x, y, filter, stride, .accumulates = true};
}

static void copy_patches(const patches *p, size_t pixels, size_t *table) {
    tfc_walk_window(&p->conv->window, p->first, p->first + pixels, table, exchange, p);
}

void tfc_copy_patches(const tfc_conv *conv, const float *image, size_t first, size_t count, size_t *table,
                      float *rows) {
    patches p = {conv, TF_FLOAT, .image = (char *)image, .first = first};
    p.data = (char *)rows;
    p.depth = tfc_window_taps(&conv->window) * conv->group_inputs;
    copy_patches(&p, count, table);
}

static TF_Code convolve_block(const tfc_call *k, const patches *p, size_t pixels, void *filter, void *output,
                              size_t *table) {
    const bool scatters = p->conv->direction == TFC_TO_INPUT;
    if (!scatters)
        copy_patches(p, pixels, table);
    const tfc_product product = block_product(p, pixels, filter, output);
    TFC_TRY(tfc_multiply(k, &product));
    if (scatters)
        tfc_walk_window(&p->conv->window, p->first, p->first + pixels, table, exchange, p);
    return TF_OK;
}

/* Each weight's gradient is a sum over all pixels, and so is made of partial ones. */
static TF_Code sum_channelwise_gradient(const tfc_call *k, const tfc_conv_tensors *tensors) {
    const tfc_window *w = &tensors->conv->window;
    const tfc_tensor *result = k->out[0];
    tfc_conv_tensors slice = *tensors;
    slice.filter = tfc_scratch(k, result->count, tfc_dtype_size(result->dtype));
    size_t *table = tfc_scratch(k, tfc_window_table_size(w), sizeof *table);
    if (!slice.filter || !table)
        return TF_RESOURCE_EXHAUSTED;
    const tfc_loop add = tfc_arithmetic_loop(k->isa, TFC_ADD, result->dtype);
    for (size_t first = 0, pixels = tfc_output_pixels(w); first < pixels; first += TFC_WINDOW_SLICE) {
        tfc_clear_elements(result->dtype, slice.filter, result->count);
        tfc_walk_window(w, first, TFC_MIN(first + TFC_WINDOW_SLICE, pixels), table,
                        tfc_convolve_channels[result->dtype], &slice);
        tfc_combine(add, result->count, slice.filter, tensors->filter, tensors->filter);
    }
    return TF_OK;
}

TF_Code tfc_convolve_patches(const tfc_call *k, const tfc_conv_tensors *tensors) {
    const tfc_conv *conv = tensors->conv;
    const tfc_window *w = &conv->window;
    const TF_DataType dtype = k->out[0]->dtype;
    if (conv->group_inputs == 1 && conv->groups > 1) {
        if (conv->direction == TFC_TO_FILTER)
            return sum_channelwise_gradient(k, tensors);
        const tfc_window_sharing sharing = conv->direction == TFC_TO_OUTPUT ? TFC_SHARE_PIXELS : TFC_SHARE_IMAGES;
        return tfc_visit_windows(k, w, sharing, tfc_convolve_channels[dtype], tensors);
    }
    patches p = {conv, dtype, tfc_arithmetic_loop(k->isa, TFC_ADD, dtype),
                 .depth = tfc_window_taps(w) * conv->group_inputs};
    const size_t size = tfc_dtype_size(dtype);
    const size_t pixels = tfc_output_pixels(w);
    const bool transposes = transposes_gradient(&p);
    const size_t block = TFC_MIN(pixels, TFC_MAX(LEAST_BLOCK_PIXELS, BLOCK_ELEMENTS / p.depth));
    size_t *table = tfc_scratch(k, tfc_window_table_size(w), sizeof *table);
    p.data = tfc_scratch(k, block, p.depth * size);
    char *filter = transposes ? tfc_scratch(k, k->out[0]->count, size) : tensors->filter;
    if (!table || !p.data || !filter)
        return TF_RESOURCE_EXHAUSTED;
    if (transposes)
        tfc_clear_elements(dtype, filter, k->out[0]->count);
    for (p.first = 0; p.first < pixels; p.first += block) {
        for (size_t group = 0; group < conv->groups; group++) {
            const size_t column = group * conv->group_outputs;
            p.image = (char *)tensors->input + group * conv->group_inputs * size;
            TFC_TRY(convolve_block(
                k, &p, TFC_MIN(block, pixels - p.first), filter + column * (transposes ? p.depth : 1) * size,
                (char *)tensors->output + (p.first * tfc_conv_outputs(conv) + column) * size, table));
        }
    }
    const tfc_shape made = TFC_SHAPE((int64_t)tfc_conv_outputs(conv), (int64_t)p.depth);
    return transposes ? tfc_transpose(k, dtype, tensors->filter, filter, made, (const int64_t[]){1, 0}) : TF_OK;
}
