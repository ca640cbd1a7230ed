/* Folding rows of T. */
TFC_INLINE T TYPED(step)(tfc_fold fold, T total, T x) {
#if T_KIND != TFC_COMPLEXES
    if (fold == TFC_FOLD_MIN || fold == TFC_FOLD_MAX) {
        T extreme = (fold == TFC_FOLD_MIN ? x < total : x > total) ? x : total;
        return T_KIND == TFC_FLOATS && isnan((double)x) ? x : extreme;
    }
#endif
    return (T)(fold == TFC_FOLD_SUM ? (WRAP_T)total + (WRAP_T)x : (WRAP_T)total * (WRAP_T)x);
}

TFC_INLINE T TYPED(neutral)(tfc_fold fold) {
#if T_KIND != TFC_COMPLEXES
    if (fold == TFC_FOLD_MIN || fold == TFC_FOLD_MAX)
        return fold == TFC_FOLD_MIN ? T_HIGHEST : T_LOWEST;
#endif
    return fold == TFC_FOLD_PRODUCT;
}

static void TYPED(fill_neutral)(tfc_fold fold, size_t count, void *out) {
    for (size_t i = 0; i < count; i++)
        ((T *)out)[i] = TYPED(neutral)(fold);
}

/* The compiler may reorder integer arithmetic by itself. The rest is written as several independent chains. */
TFC_INLINE void TYPED(across)(tfc_fold fold, size_t rows, size_t columns, const T *x, T *out) {
    enum { CHAINS = T_KIND & TFC_INTEGERS ? 1 : 8 };
    for (size_t row = 0; row < rows; row++, x += columns) {
        T total = TYPED(neutral)(fold);
        size_t i = 0;
        if (CHAINS > 1 && columns >= 2 * CHAINS) {
            T chains[CHAINS];
            memcpy(chains, x, sizeof chains);
            for (i = CHAINS; i + CHAINS <= columns; i += CHAINS)
                for (size_t c = 0; c < CHAINS; c++)
                    chains[c] = TYPED(step)(fold, chains[c], x[i + c]);
            for (size_t c = 0; c < CHAINS; c++)
                total = TYPED(step)(fold, total, chains[c]);
        }
        for (; i < columns; i++)
            total = TYPED(step)(fold, total, x[i]);
        out[row] = total;
    }
}

#if T_KIND != TFC_SIGNED
ROW_FOLD(sum) {
    TYPED(across)(TFC_FOLD_SUM, rows, columns, x, out);
}

ROW_FOLD(product) {
    TYPED(across)(TFC_FOLD_PRODUCT, rows, columns, x, out);
}
#endif

#if T_KIND != TFC_COMPLEXES
ROW_FOLD(least) {
    TYPED(across)(TFC_FOLD_MIN, rows, columns, x, out);
}

ROW_FOLD(greatest) {
    TYPED(across)(TFC_FOLD_MAX, rows, columns, x, out);
}
#endif

#if T_BITS == 64 && (T_KIND == TFC_UNSIGNED || T_KIND == TFC_FLOATS)
TFC_TYPED(add_rows, (size_t columns, size_t stride, const void *x, void *totals), (columns, stride, x, totals)) {
    const T *row = x;
    TFC_EACH (i, columns)
        ((T *)totals)[i] += (row[i] + row[stride + i]) + (row[2 * stride + i] + row[3 * stride + i]);
}
#endif

#if T_KIND == TFC_UNSIGNED && T_BITS >= 32
ROW_FOLD(squares) {
    for (size_t row = 0; row < rows; row++) {
        const T *element = (const T *)x + row * columns;
        T total = 0;
        for (size_t i = 0; i < columns; i++)
            total += element[i] * element[i];
        ((T *)out)[row] = total;
    }
}
#elif T_KIND == TFC_FLOATS
/* For a row of at least one vector. Two vectors of sums are kept, and the last vector overlaps the one before it. */
TFC_INLINE T TYPED(sum_of_squares)(size_t n, const T *x) {
    enum { LANES = 64 / sizeof(T) };
    T even[LANES] = {0}, odd[LANES] = {0};
    size_t i = 0;
    for (; i + (size_t)2 * LANES <= n; i += (size_t)2 * LANES) {
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++) {
            even[lane] += x[i + lane] * x[i + lane];
            odd[lane] += x[i + LANES + lane] * x[i + LANES + lane];
        }
    }
    const T *last = x + n - LANES, *before = i + LANES <= n ? x + i : last;
    const int whole = i + LANES <= n ? 0 : LANES, done = LANES - (int)(n % LANES);
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) {
        const T a = before[lane], b = last[lane];
        even[lane] = (even[lane] + (lane < whole ? 0 : a * a)) + (odd[lane] + (lane < done ? 0 : b * b));
    }
#pragma GCC unroll 4
    for (size_t half = LANES / 2; half > 0; half /= 2)
        for (size_t lane = 0; lane < half; lane++)
            even[lane] += even[half + lane];
    return even[0];
}

ROW_FOLD(squares) {
    for (size_t row = 0; row < rows; row++) {
        const T *element = (const T *)x + row * columns;
        if (columns >= 64 / sizeof(T)) {
            ((T *)out)[row] = TYPED(sum_of_squares)(columns, element);
            continue;
        }
        T total = 0;
#pragma GCC unroll 1
        for (size_t i = 0; i < columns; i++)
            total += element[i] * element[i];
        ((T *)out)[row] = total;
    }
}
#endif
