/* Template: convolutions of bundles. int32 wraps around, as uint32 does. */
#if T_KIND == TFC_FLOATS || T_BITS == 32

typedef T TYPED(bundle)[BUNDLE_VECTORS][VECTOR_BYTES / sizeof(T)];

/* Its vectors are spelled out, so that sums can stay in registers. */
TFC_INLINE void TYPED(add_multiple)(TYPED(bundle) sums, TYPED(bundle) x, T factor) {
#pragma GCC unroll 1
    for (size_t lane = 0; lane < TFC_COUNT_OF(x[0]); lane++) {
        sums[0][lane] += x[0][lane] * factor;
        sums[1][lane] += x[1][lane] * factor;
        sums[2][lane] += x[2][lane] * factor;
        sums[3][lane] += x[3][lane] * factor;
    }
}

TFC_INLINE void TYPED(add_product)(T *restrict sums, const T *x, const T *y) {
#pragma GCC unroll 4
    for (size_t lane = 0; lane < BUNDLE_BYTES / sizeof(T); lane++)
        sums[lane] += x[lane] * y[lane];
}

/* For one output channel of a run. `x` is at the first channel of its group, and the other two at its own. */
TFC_VECTORIZED(TYPED(convolve_channel), (const tfc_conv_tensors *at, const tfc_window_run *run), (at, run)) {
    const size_t inputs = at->conv->group_inputs, outputs = tfc_conv_outputs(at->conv);
    const size_t tap_step = at->conv->group_outputs; /* For each unit of run->weights. */
    TYPED(bundle) *x = at->input, *y = at->output;
    for (size_t pixel = 0; pixel < run->pixels; pixel++, x += run->step, y += outputs) {
        if (T_KIND == TFC_FLOATS && at->conv->direction == TFC_TO_FILTER) { /* No such op takes integers. */
            TYPED(bundle) *gradients = at->filter;
            for (size_t tap = 0; tap < run->taps; tap++) {
                for (size_t i = 0; i < inputs; i++) {
                    T *gradient = (T *)(gradients + run->weights[tap] * tap_step + i * outputs);
                    TYPED(add_product)(gradient, (T *)(x + run->inputs[tap] + i), (T *)y);
                }
            }
            continue;
        }
        const T *weights = at->filter;
        TYPED(bundle) sums = {{0}};
        for (size_t tap = 0; tap < run->taps; tap++)
            for (size_t i = 0; i < inputs; i++)
                TYPED(add_multiple)(sums, x[run->inputs[tap] + i], weights[run->weights[tap] * tap_step + i * outputs]);
        memcpy(y, sums, sizeof sums);
    }
}

static void TYPED(convolve_bundles)(const void *context, const tfc_window_run *run, size_t pixel) {
    const tfc_conv_tensors *block = context;
    const tfc_conv *conv = block->conv;
    const size_t weight_bytes = conv->direction == TFC_TO_FILTER ? BUNDLE_BYTES : sizeof(T);
    tfc_conv_tensors at = *block;
    at.output = (TYPED(bundle) *)at.output + pixel * tfc_conv_outputs(conv);
    for (size_t group = 0; group < conv->groups; group++) {
        for (size_t i = 0; i < conv->group_outputs; i++) {
            TYPED(convolve_channel)(&at, run);
            at.filter = (char *)at.filter + weight_bytes;
            at.output = (TYPED(bundle) *)at.output + 1;
        }
        at.input = (TYPED(bundle) *)at.input + conv->group_inputs;
    }
}

#endif
