/* Convolutions as matrix products that read the image where it lies: a row of A is the window of one output pixel. */
#include "ops/conv/direct.h"

#include "ops/conv/canvas.h"

static tfc_canvas input_canvas(const tfc_window *w) {
    tfc_canvas v = {w->batch, w->channels};
    for (int i = 0; i < TFC_WINDOW_AXES; i++) {
        const tfc_window_axis *axis = &w->axes[i];
        v.image[i] = axis->input;
        v.before[i] = axis->padding;
        v.padded[i] = TFC_MAX(axis->padding + axis->input,
                              (axis->output - 1) * axis->stride + (axis->size - 1) * axis->dilation + 1);
    }
    return v;
}

static bool suits(const tfc_conv *conv) {
    tfc_canvas v = input_canvas(&conv->window);
    return conv->direction == TFC_TO_OUTPUT && tfc_canvas_lay_out(&v);
}

static size_t group_floats(const tfc_conv *conv) {
    return tfc_packed_size(conv->isa->gemm, tfc_window_taps(&conv->window) * conv->group_inputs, conv->group_outputs);
}

static size_t packed_floats(const tfc_conv *conv) {
    return conv->groups * group_floats(conv);
}

static void pack(const void *context, void *packed) {
    const tfc_conv_packing *packing = context;
    const tfc_conv *conv = packing->conv;
    const size_t depth = tfc_window_taps(&conv->window) * conv->group_inputs;
    const float *scale = conv->epilogue.scale;
    for (size_t group = 0; group < conv->groups; group++) {
        const size_t first = group * conv->group_outputs;
        const tfc_matrix b = {packing->filter + first, depth, conv->group_outputs, tfc_conv_outputs(conv), 1};
        conv->isa->gemm->pack(&b, scale ? scale + first : NULL, (float *)packed + group * group_floats(conv), 0, depth);
    }
}

/* Then the pixels of the input are the rows of A as they are. */
static bool is_pointwise(const tfc_window *w) {
    for (int i = 0; i < TFC_WINDOW_AXES; i++)
        if (w->axes[i].size != 1 || w->axes[i].stride != 1 || w->axes[i].input != w->axes[i].output)
            return false;
    return true;
}

/* Says where the windows lie on the canvas. Returns the number of runs in each. */
static size_t place_windows(const tfc_conv *conv, const tfc_canvas *v, tfc_product_axis rows[TFC_ROW_AXES],
                            size_t *tap_offsets) {
    size_t counts[TFC_WINDOW_AXES], steps[TFC_WINDOW_AXES], output_stride = tfc_conv_outputs(conv);
    for (int i = TFC_WINDOW_AXES - 1; i >= 0; i--) {
        const tfc_window_axis *axis = &conv->window.axes[i];
        counts[i] = axis->size;
        steps[i] = axis->dilation * v->strides[i];
        rows[i + 1] = (tfc_product_axis){axis->output, axis->stride * v->strides[i], 0, output_stride};
        output_stride *= axis->output;
    }
    rows[0] = (tfc_product_axis){v->batch, v->image_stride, 0, output_stride};
    if (steps[TFC_WIDTH] == conv->group_inputs)
        counts[TFC_WIDTH] = 1; /* The taps of a row are one run, which matters when there are few channels. */
    return tfc_list_tap_offsets(counts, steps, tap_offsets);
}

/* Says where the windows lie, and pads the image if they overhang it. */
static TF_Code address_windows(const tfc_call *k, const tfc_conv *conv, tfc_conv_product *p) {
    tfc_canvas v = input_canvas(&conv->window);
    tfc_canvas_lay_out(&v);
    size_t *tap_offsets = tfc_scratch(k, tfc_window_taps(&conv->window), sizeof *tap_offsets);
    p->product.a.data = tfc_canvas_paint(k, &v, p->product.a.data);
    if (!tap_offsets || !p->product.a.data)
        return TF_RESOURCE_EXHAUSTED;
    p->extras.taps = place_windows(conv, &v, p->rows, tap_offsets);
    p->extras.tap_offsets = tap_offsets;
    p->extras.row_axes = p->rows;
    return TF_OK;
}

TF_Code tfc_conv_as_product(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data, tfc_conv_product *out) {
    const tfc_window *w = &conv->window;
    out->groups = (tfc_product_axis){conv->groups, conv->group_inputs, group_floats(conv), conv->group_outputs};
    out->product = (tfc_product){
        .dtype = TF_FLOAT,
        .m = tfc_output_pixels(w),
        .n = conv->group_outputs,
        .depth = tfc_window_taps(w) * conv->group_inputs,
        .a = tfc_dense_factor(data->x, w->channels, false),
        .b = {data->weights},
        .c = data->y,
        .c_stride = tfc_conv_outputs(conv),
        .batch_rank = 1,
        .batch = &out->groups,
    };
    out->extras = (tfc_float_extras){&conv->epilogue, data->addend, .is_packed = true, .is_grouped = true};
    return is_pointwise(w) ? TF_OK : address_windows(k, conv, out);
}

static TF_Code run(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data) {
    tfc_conv_product p;
    TFC_TRY(tfc_conv_as_product(k, conv, data, &p));
    return tfc_multiply_floats(k, &p.product, &p.extras);
}

const tfc_conv_method tfc_conv_direct = {suits, packed_floats, pack, run};
