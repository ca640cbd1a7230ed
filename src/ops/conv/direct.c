/* Convolutions as matrix products, with a packed matrix of [taps * inputs][outputs] for each group. */
#include "ops/conv/window_product.h"

static bool suits(const tfc_conv *conv) {
    return conv->direction == TFC_TO_OUTPUT;
}

static size_t group_floats(const tfc_conv *conv) {
    const size_t rows = tfc_window_taps(&conv->window) * tfc_packed_depth(&conv->rounding, conv->group_inputs);
    return tfc_packed_size(conv->isa->gemm, rows, conv->group_outputs);
}

static size_t packed_floats(const tfc_conv *conv) {
    return conv->groups * group_floats(conv);
}

static void round_taps(const tfc_conv *conv, const float *filter, void *packed) {
    const size_t taps = tfc_window_taps(&conv->window), inputs = conv->group_inputs, outputs = conv->group_outputs;
    for (size_t tap = 0; tap < taps; tap++) {
        const tfc_matrix run = {filter + tap * inputs * outputs, inputs, outputs, outputs, 1};
        tfc_round_run(&conv->rounding, &run, packed, tap, taps);
    }
}

static void transfer(const tfc_conv *conv, tfc_transfer t) {
    if (tfc_rounds(&conv->rounding)) {
        round_taps(conv, t.from, t.to);
        return;
    }
    const size_t depth = tfc_window_taps(&conv->window) * conv->group_inputs;
    const tfc_matrix b = {NULL, depth, conv->group_outputs, tfc_conv_outputs(conv), 1};
    for (size_t group = 0; group < conv->groups; group++)
        tfc_transfer_matrix(conv->isa->gemm, tfc_transfer_at(t, group * b.columns, group * group_floats(conv)), b, 0,
                            depth);
}

static TF_Code run(const tfc_call *k, const tfc_conv *conv, const tfc_conv_data *data) {
    const tfc_window_product product = tfc_conv_as_product(conv);
    return tfc_multiply_windows(k, &product, data);
}

const tfc_conv_method tfc_conv_direct = {
    .suits = suits, .packed_floats = packed_floats, .transfer = transfer, .run = run};
