/* Template: the loops of the general convolution. int32 wraps around, as uint32 does. */
#if T_KIND == TFC_FLOATS || T_BITS == 32

static void TYPED(multiply_add)(size_t count, const T *a, const T *b, T *restrict sums) {
    for (size_t i = 0; i < count; i++)
        sums[i] += a[i] * b[i];
}

/* One tap of one pixel. */
static void TYPED(convolve_tap)(const tfc_conv *conv, T *x, T *w, T *y) {
    const tfc_conv_direction direction = conv->direction;
    const T *other = direction == TFC_TO_OUTPUT ? w : y;
    T *sums = direction == TFC_TO_OUTPUT ? y : w;
    const size_t multiplier = conv->group_outputs;
    if (multiplier == 1) {
        TYPED(multiply_add)
        (conv->groups, direction == TFC_TO_INPUT ? w : x, other, direction == TFC_TO_INPUT ? x : sums);
        return;
    }
    for (size_t channel = 0; channel < conv->groups; channel++) {
        for (size_t i = channel * multiplier; i < (channel + 1) * multiplier; i++) {
            if (direction == TFC_TO_INPUT)
                x[channel] += w[i] * y[i];
            else
                sums[i] += x[channel] * other[i];
        }
    }
}

static void TYPED(convolve_channels)(const void *context, const tfc_window_run *run, size_t pixel) {
    const tfc_conv_tensors *job = context;
    for (size_t i = 0; i < run->pixels; i++) {
        T *y = (T *)job->output + (pixel + i) * tfc_conv_outputs(job->conv);
        for (size_t tap = 0; tap < run->taps; tap++) {
            T *x = (T *)job->input + run->inputs[tap] + i * run->step;
            TYPED(convolve_tap)(job->conv, x, (T *)job->filter + run->weights[tap] * job->conv->group_outputs, y);
        }
    }
}

#endif
