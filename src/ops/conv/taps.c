/* Each tap is a product of its own, for the box of outputs at which it lies inside the input. So no padding is
 * multiplied, and a tap's weights are packed just before they are used. */
#include "ops/conv/taps.h"

#include "compute/product/tiled_product.h"

/* The outputs at which a tap lies inside the input: `count` of them from `first` on, the first at `input`. */
static tfc_tap_range outputs_inside(const tfc_window_axis *axis, size_t tap) {
    const tfc_window_axis swapped = {axis->input, .size = axis->output, .stride = axis->dilation,
                                     .dilation = axis->stride, .padding = axis->padding};
    return tfc_taps_inside(&swapped, tap);
}

bool tfc_suits_single_taps(const tfc_runtime *runtime, const tfc_conv *conv, TF_DataType dtype) {
    enum { FEWEST_CHANNELS = 64 };
    if (conv->direction != TFC_TO_OUTPUT || conv->groups != 1 || !tfc_product_kernels(runtime, dtype) ||
        TFC_MIN(conv->group_inputs, conv->group_outputs) < FEWEST_CHANNELS)
        return false;
    double share_inside = 1;
    for (int i = 0; i < TFC_WINDOW_AXES; i++) {
        const tfc_window_axis *axis = &conv->window.axes[i];
        double inside = 0;
        for (size_t tap = 0; tap < axis->size; tap++)
            inside += (double)outputs_inside(axis, tap).count;
        share_inside *= inside / ((double)axis->size * (double)axis->output);
    }
    return share_inside < 0.85;
}

static TF_Code add_tap(const tfc_call *k, const tfc_conv_tensors *tensors, size_t tap, void *packed) {
    const tfc_window *w = &tensors->conv->window;
    const TF_DataType dtype = k->out[0]->dtype;
    const size_t inputs = w->channels, outputs = tensors->conv->group_outputs, size = tfc_dtype_size(dtype);
    tfc_product_axis rows[TFC_ROW_AXES], step = {.a = inputs, .c = outputs}, corner = {0};
    size_t pixels = w->batch;
    for (size_t i = TFC_WINDOW_AXES, rest = tap; i > 0; i--) {
        const tfc_window_axis *axis = &w->axes[i - 1];
        const tfc_tap_range range = outputs_inside(axis, rest % axis->size);
        rest /= axis->size;
        rows[i] = (tfc_product_axis){range.count, .a = axis->stride * step.a, .c = step.c};
        pixels *= range.count;
        corner.a += range.input * step.a;
        corner.c += range.first * step.c;
        step.a *= axis->input;
        step.c *= axis->output;
    }
    if (pixels == 0)
        return TF_OK;
    rows[0] = (tfc_product_axis){w->batch, .a = step.a, .c = step.c};
    const tfc_gemm_kernels *kernels = tfc_product_kernels(k->runtime, dtype);
    const char *weights = (const char *)tensors->filter + tap * inputs * outputs * size;
    kernels->pack(&(tfc_matrix){weights, inputs, outputs, outputs, 1}, packed, 0, inputs);
    const tfc_product product = {
        .dtype = dtype,
        .m = pixels,
        .n = outputs,
        .depth = inputs,
        .a = tfc_dense_factor((const char *)tensors->input + corner.a * size, inputs, false),
        .b = {packed},
        .c = (char *)tensors->output + corner.c * size,
        .c_stride = outputs,
        .accumulates = true,
    };
    return tfc_multiply_tiles(k, &product,
                              &(tfc_product_extras){kernels, &tfc_no_epilogue, .is_packed = true, .row_axes = rows});
}

TF_Code tfc_convolve_single_taps(const tfc_call *k, const tfc_conv_tensors *tensors) {
    const tfc_conv *conv = tensors->conv;
    const tfc_gemm_kernels *kernels = tfc_product_kernels(k->runtime, k->out[0]->dtype);
    void *packed = tfc_scratch(k, kernels->packed_bytes(conv->group_inputs, conv->group_outputs), 1);
    if (!packed)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t tap = 0; tap < tfc_window_taps(&conv->window); tap++)
        TFC_TRY(add_tap(k, tensors, tap, packed));
    return TF_OK;
}
