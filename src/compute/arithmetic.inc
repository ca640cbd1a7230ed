/* The basic binary loops for T. Signed integers borrow the unsigned sums and products, whose bits are the same. */
#if T_KIND != TFC_SIGNED
TFC_TYPED_LOOP(add) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)((WRAP_T)x[i] + (WRAP_T)y[i]);
}

TFC_TYPED_LOOP(sub) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)((WRAP_T)x[i] - (WRAP_T)y[i]);
}
#endif

#if T_KIND == TFC_COMPLEXES
/* The textbook product, or Smith's quotient, of at most COMPLEX_BLOCK pairs. `is_done` says that all was finite, and
 * nothing is written otherwise. */
TFC_VECTORIZED(TYPED(by_formula),
               (bool divides, size_t n, const REAL_T *x, const REAL_T *y, REAL_T *out, bool *is_done),
               (divides, n, x, y, out, is_done)) {
    REAL_T re[COMPLEX_BLOCK], im[COMPLEX_BLOCK];
    int strays = 0;
    for (size_t i = 0; !divides && i < n; i++) {
        const REAL_T a = x[2 * i], b = x[2 * i + 1], c = y[2 * i], d = y[2 * i + 1];
        re[i] = a * c - b * d;
        im[i] = a * d + b * c;
        strays |= (re[i] + im[i]) * 0 != 0;
    }
    for (size_t i = 0; divides && i < n; i++) {
        const REAL_T a = x[2 * i], b = x[2 * i + 1], c = y[2 * i], d = y[2 * i + 1];
        const bool is_steep = (c < 0 ? -c : c) < (d < 0 ? -d : d);
        const REAL_T large = is_steep ? d : c, small = is_steep ? c : d, ratio = small / large;
        const REAL_T divisor = large + small * ratio;
        re[i] = (is_steep ? a * ratio + b : a + b * ratio) / divisor;
        im[i] = (is_steep ? b * ratio - a : b - a * ratio) / divisor;
        strays |= (re[i] + im[i] + divisor) * 0 != 0;
    }
    *is_done = !strays;
    for (size_t i = 0; !strays && i < n; i++) {
        out[2 * i] = re[i];
        out[2 * i + 1] = im[i];
    }
}

/* C's operators take care of infinities, but cannot be vectorised. So they get only the blocks that need them. */
static void TYPED(in_blocks)(bool divides, size_t n, const T *x, const T *y, T *out) {
    for (size_t first = 0, end; first < n; first = end) {
        end = TFC_MIN(first + COMPLEX_BLOCK, n);
        bool is_done = false;
        if (TFC_TYPE_KERNELS)
            TYPED(by_formula)
        (divides, end - first, (const REAL_T *)(x + first), (const REAL_T *)(y + first), (REAL_T *)(out + first),
         &is_done);
        for (size_t i = first; !is_done && i < end; i++)
            out[i] = divides ? x[i] / y[i] : x[i] * y[i];
    }
}

static void TYPED(mul)(size_t n, const void *const in[], void *out) {
    TYPED(in_blocks)(false, n, in[0], in[1], out);
}

static void TYPED(div)(size_t n, const void *const in[], void *out) {
    TYPED(in_blocks)(true, n, in[0], in[1], out);
}
#endif

#if T_KIND & (TFC_FLOATS | TFC_UNSIGNED)
TFC_TYPED_LOOP(mul) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)((WRAP_T)x[i] * (WRAP_T)y[i]);
}
#endif

#if T_KIND != TFC_COMPLEXES
TFC_TYPED_LOOP(div) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
#if T_KIND == TFC_SIGNED /* The lowest value over -1 would trap. */
        ((T *)out)[i] = ((y[i] == 0) | (y[i] == -1)) ? (T)((WRAP_T)x[i] * (WRAP_T)y[i]) : TFC_QUOTIENT(x[i], y[i]);
#elif T_KIND == TFC_UNSIGNED
        ((T *)out)[i] = y[i] == 0 ? 0 : (T)(x[i] / y[i]);
#else
        ((T *)out)[i] = x[i] / y[i];
#endif
}

/* Bytes are bools and quantized numbers too. */
#define EXTREME_LOOP(name)                                                                                             \
    TFC_VECTORIZED_IF(T_BITS != 16, TYPED(name), (size_t n, const void *const in[], void *out), (n, in, out))

EXTREME_LOOP(minimum) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = ((x[i] < y[i]) | (T_KIND == TFC_FLOATS && isnan((double)x[i]))) ? x[i] : y[i];
}

EXTREME_LOOP(maximum) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = ((x[i] > y[i]) | (T_KIND == TFC_FLOATS && isnan((double)x[i]))) ? x[i] : y[i];
}

#undef EXTREME_LOOP
#endif

#if T_KIND == TFC_UNSIGNED
TFC_TYPED_LOOP(find_zero) {
    const T *x = in[0];
    T found = 0;
    for (size_t i = 0; i < n; i++)
        found |= x[i] == 0;
    *(bool *)out = found;
}
#endif
