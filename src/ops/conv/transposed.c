/* The transposed convolution, with no product spent on the zeros between its inputs.
 *
 * Position q * stride + phase - padding of the result sees only the taps phase + j * stride, which it applies to
 * positions q - j of the source. So each combination of phases is a forward convolution with a part of the filter. */
#include "ops/conv/window_product.h"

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

bool tfc_phases_apply(const tfc_conv *conv) {
    for (int i = 0; i < TFC_WINDOW_AXES; i++)
        if (conv->window.axes[i].dilation != 1 || conv->window.axes[i].stride > conv->window.axes[i].input)
            return false;
    return conv->direction == TFC_TO_INPUT && conv->groups == 1;
}

/* Where a large filter spreads a small source, most taps of a phase fall outside the source, and patches are faster. */
static bool suits(const tfc_conv *conv) {
    enum { MOST_WASTE = 3, LEAST_PIXELS = 32 };
    double waste = 1;
    for (const tfc_window_axis *axis = conv->window.axes; axis < conv->window.axes + TFC_WINDOW_AXES; axis++)
        waste *= (double)axis->input / ((double)axis->stride * (double)axis->output);
    const bool pays_for_packing = conv->may_transform || tfc_output_pixels(&conv->window) >= LEAST_PIXELS;
    return tfc_phases_apply(conv) && waste <= MOST_WASTE && pays_for_packing;
}

static size_t phase_floats(const tfc_conv *conv, size_t taps) {
    return tfc_packed_size(conv->isa->gemm, taps * tfc_packed_depth(&conv->rounding, conv->group_outputs),
                           conv->group_inputs);
}

static size_t packed_floats(const tfc_conv *conv) {
    return phase_floats(conv, tfc_window_taps(&conv->window));
}

/* Each phase has a matrix of its own, whose taps are in the order of the source. */
static void transfer(const tfc_conv *conv, tfc_transfer whole) {
    const tfc_window *w = &conv->window;
    const size_t depth = conv->group_outputs, n = conv->group_inputs;
    size_t packed = 0;
    for (size_t index = 0; index < phase_count(w); index++) {
        const phase p = nth_phase(w, index);
        for (size_t t = 0; t < p.taps; t++) {
            size_t tap = 0, rest = p.taps - 1 - t, tap_stride = 1;
            for (int i = TFC_WINDOW_AXES - 1; i >= 0; i--) {
                tap += (p.offsets[i] + rest % p.counts[i] * w->axes[i].stride) * tap_stride;
                rest /= p.counts[i];
                tap_stride *= w->axes[i].size;
            }
            const tfc_transfer part = tfc_transfer_at(whole, tap * depth * n, packed);
            const tfc_matrix run = {part.from, depth, n, 1, depth};
            if (tfc_rounds(&conv->rounding))
                tfc_round_run(&conv->rounding, &run, part.to, t, p.taps);
            else
                tfc_transfer_matrix(conv->isa->gemm, part, run, t * depth, p.taps * depth);
        }
        packed += phase_floats(conv, p.taps);
    }
}

/* `data` has the phase's weights. */
static TF_Code run_phase(const tfc_call *k, const tfc_conv *conv, const phase *p, tfc_conv_data data) {
    const tfc_window *w = &conv->window;
    tfc_window_product product = {
        {w->batch, conv->group_outputs}, .groups = 1, .columns = w->channels, .rounding = conv->rounding};
    size_t result_stride = w->channels;
    for (int i = TFC_WINDOW_AXES - 1; i >= 0; i--) {
        const tfc_window_axis *axis = &w->axes[i];
        const size_t q = axis->padding > p->offsets[i] ? tfc_divide_up(axis->padding - p->offsets[i], axis->stride) : 0;
        const size_t first = q * axis->stride + p->offsets[i] - axis->padding;
        product.window.axes[i] = (tfc_window_axis){
            .input = axis->output,
            .output = tfc_divide_up(axis->input - first, axis->stride),
            .size = p->counts[i],
            .stride = 1,
            .dilation = 1,
            .padding = TFC_MAX(p->counts[i], 1) - 1 - q,
        };
        product.result_strides[1 + i] = axis->stride * result_stride;
        data.y += first * result_stride;
        data.position += first * result_stride;
        result_stride *= axis->input;
    }
    product.result_strides[0] = result_stride;
    return tfc_multiply_windows(k, &product, &data);
}

static TF_Code run(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data) {
    /* Each phase has done with its scratch memory before the next starts. */
    tfc_region scratch = {0};
    tfc_call call = *k;
    call.scratch = &scratch;
    tfc_conv_data part = *data;
    /* A phase's pixels lie apart. If they are short, the late steps wait until they can take them all in a row. */
    const bool defers = conv->window.channels < conv->isa->gemm->lanes;
    tfc_epilogue early = *data->epilogue;
    early.late_count = defers ? 0 : early.late_count;
    part.epilogue = &early;
    TF_Code code = TF_OK;
    for (size_t index = 0; index < phase_count(&conv->window) && code == TF_OK; index++) {
        const phase p = nth_phase(&conv->window, index);
        code = run_phase(&call, conv, &p, part);
        part.weights += phase_floats(conv, p.taps);
        tfc_region_reset(&scratch);
    }
    tfc_region_free(&scratch);
    if (defers && code == TF_OK)
        tfc_take_late_steps(conv->isa, data->epilogue, data->y, data->position,
                            tfc_input_pixels(&conv->window) * conv->window.channels);
    return code;
}

const tfc_conv_method tfc_conv_transposed = {
    .suits = suits, .packed_floats = packed_floats, .transfer = transfer, .run = run};
