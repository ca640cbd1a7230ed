/* The transforms of a lone line, which is shared among the lanes. */
#define POINT TYPED(point)
#define ROOT TYPED(root)
#define LANES (sizeof(TYPED(lanes)) / sizeof(T))

/* A number for each lane, `step` apart. */
TFC_INLINE POINT TYPED(load_lanes)(const ROOT *first, ptrdiff_t step) {
    TYPED(lanes) re = {0}, im = {0};
#pragma GCC unroll 4
    for (ptrdiff_t lane = 0; lane < (ptrdiff_t)LANES; lane++) {
        re[lane] = first[lane * step].re;
        im[lane] = first[lane * step].im;
    }
    return (POINT){re, im};
}

TFC_INLINE void TYPED(store_lanes)(ROOT *first, ptrdiff_t step, POINT point) {
#pragma GCC unroll 4
    for (ptrdiff_t lane = 0; lane < (ptrdiff_t)LANES; lane++)
        first[lane * step] = (ROOT){point.re[lane], point.im[lane]};
}

/* The radix of the first pass is the number of lanes. That leaves a shorter transform in each, and their terms take
 * turns in the result. An inverse is the conjugate of the transform of the conjugate. */
static void TYPED(transform_lone)(const tfc_fft *fft, const ROOT *from, ROOT *to, POINT *x) {
    const size_t gap = fft->padded;
    const POINT *butterfly = fft->lane_roots, *twiddles = butterfly + LANES;
    const T sign = fft->spec.is_inverse ? -1 : 1, scale = (T)fft->scale;
    for (size_t p = 0; p < gap; p++) {
        POINT sum = TYPED(in_each_lane)(from[p]);
#pragma GCC unroll 4
        for (size_t j = 1; j < LANES; j++)
            sum = TYPED(plus)(sum, TYPED(times)(butterfly[j], from[p + j * gap]));
        x[p] = TYPED(product)((POINT){sum.re, sum.im * sign}, twiddles[p]);
    }
    const POINT *z = TYPED(mixed_radix)(fft, x, x + gap + 1);
    for (size_t k = 0; k < gap; k++)
        TYPED(store_lanes)(to + k * LANES, 1, (POINT){z[k].re * scale, z[k].im * (scale * sign)});
}

/* For terms 1 to points - 1. */
static void TYPED(untangle_lone)(const tfc_fft *fft, const ROOT *from, ROOT *to) {
    const ROOT *roots = fft->untangling_roots;
    for (size_t k = 1, last = fft->points - 1; k < last; k += LANES, last -= LANES) {
        POINT term = TYPED(load_lanes)(from + k, 1), mirror = TYPED(load_lanes)(from + last, -1);
        TYPED(untangle_pair)(fft->spec.is_inverse, TYPED(load_lanes)(roots + k, 1), &term, &mirror);
        TYPED(store_lanes)(to + last, -1, mirror);
        TYPED(store_lanes)(to + k, 1, term);
    }
}

static void TYPED(run_lone)(const tfc_fft *fft, const tfc_fft_lines *lines, void *work) {
    const ROOT *from = lines->from[0];
    ROOT *to = lines->to[0];
    const bool is_real = fft->spec.is_real, is_inverse = fft->spec.is_inverse;
    if (is_real && is_inverse) {
        const T first = from[0].re, last = from[fft->points].re;
        to[0] = (ROOT){(first + last) / 2, (first - last) / 2};
        TYPED(untangle_lone)(fft, from, to);
        from = to;
    }
    TYPED(transform_lone)(fft, from, to, work);
    if (is_real && !is_inverse) {
        TYPED(untangle_lone)(fft, to, to);
        to[fft->points] = (ROOT){to[0].re - to[0].im, 0};
        to[0] = (ROOT){to[0].re + to[0].im, 0};
    }
}

#undef LANES
#undef POINT
#undef ROOT
