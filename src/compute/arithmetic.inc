/* The basic binary loops for T. Signed integers borrow the unsigned sums and products, whose bits are the same. */
#if T_KIND != TFC_SIGNED
static void TYPED(add)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)((WRAP_T)x[i] + (WRAP_T)y[i]);
}

static void TYPED(sub)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)((WRAP_T)x[i] - (WRAP_T)y[i]);
}

static void TYPED(mul)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)((WRAP_T)x[i] * (WRAP_T)y[i]);
}
#endif

static void TYPED(div)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
#if T_KIND == TFC_SIGNED /* The lowest value over -1 would trap. */
        ((T *)out)[i] = y[i] == 0 || y[i] == -1 ? (T)((WRAP_T)x[i] * (WRAP_T)y[i]) : (T)(x[i] / y[i]);
#elif T_KIND == TFC_UNSIGNED
        ((T *)out)[i] = y[i] == 0 ? 0 : (T)(x[i] / y[i]);
#else
        ((T *)out)[i] = x[i] / y[i];
#endif
}

#if T_KIND != TFC_COMPLEXES
static void TYPED(minimum)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = ((x[i] < y[i]) | (T_KIND == TFC_FLOATS && isnan((double)x[i]))) ? x[i] : y[i];
}

static void TYPED(maximum)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = ((x[i] > y[i]) | (T_KIND == TFC_FLOATS && isnan((double)x[i]))) ? x[i] : y[i];
}
#endif
