/* Convolutions as matrix products that read the image where it lies: a row of A is the window of one output pixel. */
#include "ops/common/float_product.h"
#include "ops/nn/canvas.h"
#include "ops/nn/convolution.h"

typedef struct direct_plan {
    tfc_canvas canvas;
    bool is_pointwise;
    size_t taps;
    tfc_product_axis rows[TFC_ROW_AXES];
    size_t tap_offsets[];
} direct_plan;

static tfc_canvas input_canvas(const tfc_window *w) {
    tfc_canvas v = {w->batch, w->channels};
    for (int i = 0; i < TFC_WINDOW_AXES; i++) {
        const tfc_window_axis *axis = &w->axes[i];
        v.image[i] = axis->input;
        v.before[i] = axis->padding;
        v.padded[i] = tfc_greater(axis->padding + axis->input,
                                  (axis->output - 1) * axis->stride + (axis->size - 1) * axis->dilation + 1);
    }
    return v;
}

static bool direct_suits(const tfc_conv *conv) {
    tfc_canvas v = input_canvas(&conv->window);
    return conv->direction == TFC_TO_OUTPUT && tfc_canvas_lay_out(&v);
}

static TF_Code direct_prepare(tfc_infer *c, tfc_conv *conv) {
    const tfc_window *w = &conv->window;
    direct_plan *plan = tfc_region_alloc(c->region, 1, sizeof *plan + tfc_window_taps(w) * sizeof(size_t));
    if (!plan)
        return tfc_out_of_memory(c->status);
    plan->canvas = input_canvas(w);
    tfc_canvas_lay_out(&plan->canvas);
    plan->is_pointwise = true;
    size_t counts[TFC_WINDOW_AXES], steps[TFC_WINDOW_AXES], output_stride = tfc_conv_outputs(conv);
    for (int i = TFC_WINDOW_AXES - 1; i >= 0; i--) {
        const tfc_window_axis *axis = &w->axes[i];
        counts[i] = axis->size;
        steps[i] = axis->dilation * plan->canvas.strides[i];
        plan->rows[i + 1] = (tfc_product_axis){axis->output, axis->stride * plan->canvas.strides[i], 0, output_stride};
        plan->is_pointwise &= axis->size == 1 && axis->stride == 1;
        output_stride *= axis->output;
    }
    plan->rows[0] = (tfc_product_axis){w->batch, plan->canvas.image_stride, 0, output_stride};
    if (steps[TFC_WIDTH] == conv->group_inputs)
        counts[TFC_WIDTH] = 1; /* The taps of a row are one run, which matters when there are few channels. */
    plan->taps = tfc_list_tap_offsets(counts, steps, plan->tap_offsets);
    conv->plan = plan;
    return TF_OK;
}

static size_t direct_group_floats(const tfc_conv *conv) {
    return tfc_packed_size(conv->isa->gemm, tfc_window_taps(&conv->window) * conv->group_inputs, conv->group_outputs);
}

static size_t direct_packed_floats(const tfc_conv *conv) {
    return conv->groups * direct_group_floats(conv);
}

static void direct_pack(const void *context, void *packed) {
    const tfc_conv_packing *packing = context;
    const tfc_conv *conv = packing->conv;
    const size_t depth = tfc_window_taps(&conv->window) * conv->group_inputs;
    const float *scale = conv->epilogue.scale;
    for (size_t group = 0; group < conv->groups; group++) {
        const size_t first = group * conv->group_outputs;
        const tfc_matrix b = {packing->filter + first, depth, conv->group_outputs, tfc_conv_outputs(conv), 1};
        conv->isa->gemm->pack(&b, scale ? scale + first : NULL, (float *)packed + group * direct_group_floats(conv), 0,
                              depth);
    }
}

static TF_Code direct_run(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data) {
    const direct_plan *plan = conv->plan;
    const float *x = tfc_canvas_paint(k, &plan->canvas, data->x);
    if (!x)
        return TF_RESOURCE_EXHAUSTED;
    const tfc_product_axis groups = {conv->groups, conv->group_inputs, direct_group_floats(conv), conv->group_outputs};
    const tfc_product product = {
        .dtype = TF_FLOAT,
        .m = tfc_output_pixels(&conv->window),
        .n = conv->group_outputs,
        .depth = tfc_window_taps(&conv->window) * conv->group_inputs,
        .a = tfc_dense_operand(x, conv->window.channels, false),
        .b = {data->weights},
        .c = data->y,
        .c_stride = tfc_conv_outputs(conv),
        .batch_rank = 1,
        .batch = &groups,
    };
    const tfc_float_extras extras = {
        .epilogue = &conv->epilogue,
        .addend = data->addend,
        .is_packed = true,
        .is_grouped = true,
        .taps = plan->taps,
        .tap_offsets = plan->tap_offsets,
        .row_axes = plan->is_pointwise ? NULL : plan->rows,
    };
    return tfc_multiply_floats(k, &product, &extras);
}

const tfc_conv_method tfc_conv_direct = {direct_suits, direct_prepare, direct_packed_floats, direct_pack, direct_run};
