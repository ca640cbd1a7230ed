/* The tables of roots that a transform needs. */
#define POINT TYPED(point)
#define ROOT TYPED(root)

/* The first powers of the root of unity of that order, which is no less than their count. */
static ROOT *TYPED(new_roots)(tfc_region *region, size_t count, size_t order) {
    ROOT *roots = tfc_region_buffer(region, count, sizeof *roots);
    if (!roots)
        return NULL;
    const size_t computed = TFC_MIN(count, order % 4 == 0 ? order / 4 : order);
    root_f64 fine[FINE_ROOTS];
    for (size_t k = 0; k < TFC_MIN(computed, FINE_ROOTS); k++)
        fine[k] = root_of_unity(k, order);
    for (size_t first = 0; first < computed; first += FINE_ROOTS) {
        const root_f64 coarse = first > 0 ? root_of_unity(first, order) : fine[0];
        for (size_t k = 0; k < TFC_MIN(computed - first, FINE_ROOTS); k++)
            roots[first + k] = (ROOT){(T)(coarse.re * fine[k].re - coarse.im * fine[k].im),
                                      (T)(coarse.re * fine[k].im + coarse.im * fine[k].re)};
    }
    for (size_t k = computed; k < TFC_MIN(count, order); k++)
        roots[k] = (ROOT){roots[k - computed].im, -roots[k - computed].re};
    return roots;
}

/* The factors of a lone line's first pass: those of its butterfly, and then the twiddle of each point. */
static POINT *TYPED(new_lane_roots)(const tfc_fft *fft, tfc_region *region) {
    enum { LANES = sizeof(TYPED(lanes)) / sizeof(T) };
    tfc_region temporary = {0};
    const ROOT *all = TYPED(new_roots)(&temporary, fft->points, fft->points);
    POINT *roots = all ? tfc_region_buffer(region, LANES + fft->padded, sizeof *roots) : NULL;
    for (size_t j = 0; roots && j < LANES; j++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            const ROOT root = all[j * lane % LANES * fft->padded];
            roots[j].re[lane] = root.re;
            roots[j].im[lane] = fft->spec.is_inverse ? -root.im : root.im;
        }
    }
    for (size_t p = 0; roots && p < fft->padded; p++)
        roots[LANES + p] = TYPED(load_lanes)(all, (ptrdiff_t)p);
    tfc_region_free(&temporary);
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
            const root_f64 root = root_of_unity(square, 2 * fft->points);
            chirp[k] = (ROOT){(T)root.re, (T)root.im};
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
    if (fft->padded < fft->points) {
        fft->run = TYPED(run_lone);
        return (fft->lane_roots = TYPED(new_lane_roots)(fft, region)) != NULL;
    }
    return fft->padded == fft->points || TYPED(make_chirp)(fft, region);
}

#undef POINT
#undef ROOT
