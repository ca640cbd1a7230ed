/* The four kinds of transform in terms of the forward complex one, and the tables that they need. */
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

/* An even real signal is transformed as half as many complex points. This turns terms 1 to points - 1 of that spectrum
 * into those of the signal's own, or back. */
static void TYPED(untangle)(const tfc_fft *fft, POINT *z) {
    const ROOT *roots = fft->untangling_roots;
    for (size_t k = 1, mirror = fft->points - 1; k <= mirror; k++, mirror--) {
        POINT a = TYPED(scaled)(z[k], (T)0.5), b = TYPED(scaled)(TYPED(conjugate)(z[mirror]), (T)0.5);
        ROOT w = {fft->spec.is_inverse ? -roots[k].re : roots[k].re, roots[k].im};
        POINT even = TYPED(plus)(a, b), odd = TYPED(times)(TYPED(times_minus_i)(TYPED(minus)(a, b)), w);
        z[mirror] = TYPED(conjugate)(TYPED(minus)(even, odd));
        z[k] = TYPED(plus)(even, odd);
    }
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

/* exp(-2 pi i k / order) for k < order. Whole quarter turns are exact. */
TFC_COLD static ROOT TYPED(root_of_unity)(uint64_t k, uint64_t order) {
    double angle = M_PI_2 * (double)(4 * k % order) / (double)order;
    ROOT root = {(T)cos(angle), (T)-sin(angle)};
    for (uint64_t quarter = 4 * k / order; quarter > 0; quarter--)
        root = (ROOT){root.im, -root.re};
    return root;
}

static ROOT *TYPED(new_roots)(tfc_region *region, size_t count, size_t order) {
    ROOT *roots = tfc_region_new(region, ROOT, count);
    for (size_t k = 0; roots && k < count; k++) {
        if (order % 4 == 0 && k >= order / 4)
            roots[k] = (ROOT){roots[k - order / 4].im, -roots[k - order / 4].re};
        else
            roots[k] = TYPED(root_of_unity)(k, order);
    }
    return roots;
}

TFC_COLD static bool TYPED(make_chirp)(tfc_fft *fft, tfc_region *region) {
    ROOT *chirp = fft->chirp = tfc_region_new(region, ROOT, fft->points);
    ROOT *spectrum = fft->chirp_spectrum = tfc_region_new(region, ROOT, fft->padded);
    tfc_region temporary = {0};
    POINT *x = chirp && spectrum ? tfc_region_buffer(&temporary, 2 * fft->padded, sizeof *x) : NULL;
    if (x) {
        memset(x, 0, fft->padded * sizeof *x);
        for (size_t k = 0, square = 0; k < fft->points; square = (square + 2 * k + 1) % (2 * fft->points), k++) {
            chirp[k] = TYPED(root_of_unity)(square, 2 * fft->points);
            x[k] = x[k ? fft->padded - k : 0] = (POINT){{chirp[k].re}, {-chirp[k].im}};
        }
        const POINT *z = TYPED(mixed_radix)(fft, x, x + fft->padded);
        for (size_t k = 0; k < fft->padded; k++)
            spectrum[k] = (ROOT){z[k].re[0] / (T)fft->padded, z[k].im[0] / (T)fft->padded};
    }
    tfc_region_free(&temporary);
    return x != NULL;
}

/* False without memory. */
TFC_COLD static bool TYPED(make_tables)(tfc_fft *fft, tfc_region *region) {
    fft->run = !fft->spec.is_real     ? TYPED(run_complex)
               : fft->spec.is_inverse ? TYPED(run_to_real)
                                      : TYPED(run_from_real);
    if (!(fft->roots = TYPED(new_roots)(region, fft->padded, fft->padded)))
        return false;
    if (fft->points != fft->spec.length &&
        !(fft->untangling_roots = TYPED(new_roots)(region, fft->points / 2 + 1, fft->spec.length)))
        return false;
    return fft->padded == fft->points || TYPED(make_chirp)(fft, region);
}

#undef POINT
#undef ROOT
