/* The four kinds of transform in terms of the forward complex one. */
#define POINT TYPED(point)
#define ROOT TYPED(root)

/* Point i takes its parts from reals i * step and i * step + im_offset of each line. Spare lanes repeat line 0. */
TFC_INLINE void TYPED(gather)(const tfc_fft_lines *lines, size_t count, size_t step, size_t im_offset, POINT *x) {
    enum { LANES = sizeof x->re / sizeof(T) };
    const T *from[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        from[lane] = lines->from[lane < lines->count ? lane : 0];
    for (size_t i = 0; i < count; i++) {
        POINT point = {0};
        for (size_t lane = 0; lane < LANES; lane++) {
            point.re[lane] = from[lane][i * step];
            point.im[lane] = from[lane][i * step + im_offset];
        }
        x[i] = point;
    }
}

/* The reverse. With an im_offset of 0 only the real parts remain. */
TFC_INLINE void TYPED(scatter)(const tfc_fft_lines *lines, size_t count, size_t step, size_t im_offset,
                               const POINT *x) {
    enum { LANES = sizeof x->re / sizeof(T) };
    T *to[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        to[lane] = lines->to[lane < lines->count ? lane : 0];
    for (size_t i = 0; i < count; i++) {
        const POINT point = x[i];
        for (size_t lane = 0; lane < LANES; lane++) {
            to[lane][i * step + im_offset] = point.im[lane];
            to[lane][i * step] = point.re[lane];
        }
    }
}

static POINT *TYPED(inverse)(const tfc_fft *fft, POINT *x, POINT *y) {
    for (size_t i = 0; i < fft->points; i++)
        x[i] = TYPED(conjugate)(x[i]);
    POINT *z = TYPED(transform)(fft, x, y);
    const T scale = (T)fft->scale;
    for (size_t i = 0; i < fft->points; i++)
        z[i] = TYPED(scaled)(TYPED(conjugate)(z[i]), scale);
    return z;
}

/* An even real signal is transformed as half as many complex points. This turns a term of that spectrum and its mirror
 * image into those of the signal's own, or back. The two may be the same. */
static inline void TYPED(untangle_pair)(bool is_inverse, POINT root, POINT *term, POINT *mirror) {
    const POINT a = TYPED(scaled)(*term, (T)0.5), b = TYPED(scaled)(TYPED(conjugate)(*mirror), (T)0.5);
    const POINT w = {is_inverse ? -root.re : root.re, root.im};
    const POINT even = TYPED(plus)(a, b), odd = TYPED(product)(TYPED(times_minus_i)(TYPED(minus)(a, b)), w);
    *mirror = TYPED(conjugate)(TYPED(minus)(even, odd));
    *term = TYPED(plus)(even, odd);
}

/* For terms 1 to points - 1. */
static void TYPED(untangle)(const tfc_fft *fft, POINT *z) {
    const ROOT *roots = fft->untangling_roots;
    for (size_t k = 1, mirror = fft->points - 1; k <= mirror; k++, mirror--)
        TYPED(untangle_pair)(fft->spec.is_inverse, TYPED(in_each_lane)(roots[k]), &z[k], &z[mirror]);
}

static void TYPED(run_complex)(const tfc_fft *fft, const tfc_fft_lines *lines, void *work) {
    POINT *x = work, *y = x + fft->padded + 1;
    TYPED(gather)(lines, fft->points, lines->from_step, 1, x);
    POINT *z = fft->spec.is_inverse ? TYPED(inverse)(fft, x, y) : TYPED(transform)(fft, x, y);
    TYPED(scatter)(lines, fft->points, lines->to_step, 1, z);
}

static void TYPED(run_from_real)(const tfc_fft *fft, const tfc_fft_lines *lines, void *work) {
    POINT *x = work, *y = x + fft->padded + 1, *z;
    const TYPED(lanes) zero = {0};
    if (fft->untangling_roots) {
        TYPED(gather)(lines, fft->points, 2 * lines->from_step, lines->from_step, x);
        z = TYPED(transform)(fft, x, y);
        TYPED(untangle)(fft, z);
        z[fft->points] = (POINT){z[0].re - z[0].im, zero};
        z[0].re += z[0].im;
    } else {
        TYPED(gather)(lines, fft->points, lines->from_step, 0, x);
        for (size_t i = 0; i < fft->points; i++)
            x[i].im = zero;
        z = TYPED(transform)(fft, x, y);
    }
    z[0].im = zero;
    TYPED(scatter)(lines, fft->spec.length / 2 + 1, lines->to_step, 1, z);
}

/* Ignores the imaginary parts that no real signal has: those of the first term, and of an even signal's last. */
static void TYPED(run_to_real)(const tfc_fft *fft, const tfc_fft_lines *lines, void *work) {
    POINT *x = work, *y = x + fft->padded + 1;
    const size_t points = fft->points, terms = fft->spec.length / 2 + 1;
    TYPED(gather)(lines, terms, lines->from_step, 1, x);
    if (fft->untangling_roots) {
        x[0] = TYPED(scaled)((POINT){x[0].re + x[points].re, x[0].re - x[points].re}, (T)0.5);
        TYPED(untangle)(fft, x);
        TYPED(scatter)(lines, points, 2 * lines->to_step, lines->to_step, TYPED(inverse)(fft, x, y));
    } else {
        x[0] = (POINT){.re = x[0].re};
        for (size_t k = terms; k < points; k++)
            x[k] = TYPED(conjugate)(x[points - k]);
        TYPED(scatter)(lines, points, lines->to_step, 0, TYPED(inverse)(fft, x, y));
    }
}

#undef POINT
#undef ROOT
