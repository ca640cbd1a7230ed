/* The transposed convolution, with no product spent on the zeros between its inputs.
 *
 * Position q * stride + phase - padding of the result sees only the taps phase + j * stride, which it applies to
 * positions q - j of the source. So each combination of phases is a forward convolution with a part of the filter. */
#include "compute/product/float_product.h"
#include "ops/conv/canvas.h"
#include "ops/conv/convolution.h"

static size_t taps_of_phase(const tfc_window_axis *axis, size_t phase) {
    return phase < axis->size ? tfc_divide_up(axis->size - phase, axis->stride) : 0;
}

static size_t phase_count(const tfc_window *w) {
    return w->axes[TFC_DEPTH].stride * w->axes[TFC_HEIGHT].stride * w->axes[TFC_WIDTH].stride;
}

/* One combination of phases, and how many taps it has along each axis. */
typedef struct phase {
    size_t offsets[TFC_WINDOW_AXES], counts[TFC_WINDOW_AXES], taps;
} phase;

static phase nth_phase(const tfc_window *w, size_t index) {
    phase p = {.taps = 1};
    for (int i = TFC_WINDOW_AXES - 1; i >= 0; i--) {
        p.offsets[i] = index % w->axes[i].stride;
        p.counts[i] = taps_of_phase(&w->axes[i], p.offsets[i]);
        p.taps *= p.counts[i];
        index /= w->axes[i].stride;
    }
    return p;
}

static tfc_canvas source_canvas(const tfc_conv *conv) {
    tfc_canvas v = {conv->window.batch, tfc_conv_outputs(conv)};
    for (int i = 0; i < TFC_WINDOW_AXES; i++) {
        const tfc_window_axis *axis = &conv->window.axes[i];
        const size_t reach = taps_of_phase(axis, 0) - 1, first = axis->padding / axis->stride;
        v.image[i] = axis->output;
        v.before[i] = reach > first ? reach - first : 0;
        v.padded[i] = v.before[i] + TFC_MAX(axis->output, (axis->input - 1 + axis->padding) / axis->stride + 1);
    }
    return v;
}

static bool suits(const tfc_conv *conv) {
    for (int i = 0; i < TFC_WINDOW_AXES; i++)
        if (conv->window.axes[i].dilation != 1 || conv->window.axes[i].stride > conv->window.axes[i].input)
            return false;
    tfc_canvas v = source_canvas(conv);
    return conv->direction == TFC_TO_INPUT && conv->groups == 1 && tfc_canvas_lay_out(&v);
}

static size_t phase_floats(const tfc_conv *conv, size_t taps) {
    return tfc_packed_size(conv->isa->gemm, taps * conv->group_outputs, conv->group_inputs);
}

static size_t packed_floats(const tfc_conv *conv) {
    return phase_floats(conv, tfc_window_taps(&conv->window));
}

/* Each phase has a matrix of its own, whose taps are in the order of the source. */
static void pack(const void *context, void *result) {
    const tfc_conv_packing *packing = context;
    const tfc_conv *conv = packing->conv;
    const tfc_window *w = &conv->window;
    const size_t depth = conv->group_outputs, n = conv->group_inputs;
    float *packed = result;
    for (size_t index = 0; index < phase_count(w); index++) {
        const phase p = nth_phase(w, index);
        for (size_t t = 0; t < p.taps; t++) {
            size_t tap = 0, rest = p.taps - 1 - t, tap_stride = 1;
            for (int i = TFC_WINDOW_AXES - 1; i >= 0; i--) {
                tap += (p.offsets[i] + rest % p.counts[i] * w->axes[i].stride) * tap_stride;
                rest /= p.counts[i];
                tap_stride *= w->axes[i].size;
            }
            const tfc_matrix b = {packing->filter + tap * depth * n, depth, n, 1, depth};
            conv->isa->gemm->pack(&b, conv->epilogue.scale, packed, t * depth, p.taps * depth);
        }
        packed += phase_floats(conv, p.taps);
    }
}

/* `data` has the padded source, and the phase's weights. */
static TF_Code run_phase(const tfc_call *k, const tfc_conv *conv, const tfc_canvas *v, const phase *p,
                         const tfc_conv_data *data, size_t *tap_offsets) {
    const tfc_window *w = &conv->window;
    tfc_product_axis rows[TFC_ROW_AXES];
    size_t pixels = w->batch, source = 0, result = 0, result_stride = w->channels;
    for (int i = TFC_WINDOW_AXES - 1; i >= 0; i--) {
        const tfc_window_axis *axis = &w->axes[i];
        const size_t q = axis->padding > p->offsets[i] ? tfc_divide_up(axis->padding - p->offsets[i], axis->stride) : 0;
        const size_t first = q * axis->stride + p->offsets[i] - axis->padding;
        rows[i + 1] = (tfc_product_axis){tfc_divide_up(axis->input - first, axis->stride), v->strides[i], 0,
                                         axis->stride * result_stride};
        pixels *= rows[i + 1].size;
        source += (v->before[i] + q + 1 - TFC_MAX(p->counts[i], 1)) * v->strides[i];
        result += first * result_stride;
        result_stride *= axis->input;
    }
    rows[0] = (tfc_product_axis){w->batch, v->image_stride, 0, result_stride};
    const tfc_product product = {
        .dtype = TF_FLOAT,
        .m = pixels,
        .n = w->channels,
        .depth = p->taps * v->channels,
        .a = tfc_dense_factor(data->x + source, v->channels, false),
        .b = {data->weights},
        .c = data->y + result,
    };
    const tfc_float_extras extras = {
        .epilogue = &conv->epilogue,
        .addend = data->addend ? data->addend + result : NULL,
        .is_packed = true,
        .taps = tfc_list_tap_offsets(p->counts, v->strides, tap_offsets),
        .tap_offsets = tap_offsets,
        .row_axes = rows,
    };
    return tfc_multiply_floats(k, &product, &extras);
}

static TF_Code run(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data) {
    tfc_canvas v = source_canvas(conv);
    tfc_canvas_lay_out(&v);
    tfc_conv_data part = *data;
    part.x = tfc_canvas_paint(k, &v, data->x);
    size_t *tap_offsets = tfc_scratch(k, tfc_window_taps(&conv->window), sizeof *tap_offsets);
    if (!part.x || !tap_offsets)
        return TF_RESOURCE_EXHAUSTED;
    for (size_t index = 0; index < phase_count(&conv->window); index++) {
        const phase p = nth_phase(&conv->window, index);
        TFC_TRY(run_phase(k, conv, &v, &p, &part, tap_offsets));
        part.weights += phase_floats(conv, p.taps);
    }
    return TF_OK;
}

const tfc_conv_method tfc_conv_transposed = {suits, packed_floats, pack, run};
