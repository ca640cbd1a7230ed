/* Loops of one operand that need only T's own arithmetic. */
#if T_KIND != TFC_SIGNED
static void TYPED(neg)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T) - (WRAP_T)x[i];
}

static void TYPED(square)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)((WRAP_T)x[i] * (WRAP_T)x[i]);
}
#endif

#if T_KIND & (TFC_FLOATS | TFC_SIGNED)
static void TYPED(abs)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
#if T_KIND == TFC_FLOATS
        ((T *)out)[i] = MATH(fabs)(x[i]);
#else
        ((T *)out)[i] = x[i] < 0 ? (T) - (WRAP_T)x[i] : x[i];
#endif
}

static void TYPED(sign)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = x[i] > 0 ? 1 : x[i] < 0 ? -1 : (T)(x[i] + 0);
}
#endif

#if T_KIND == TFC_SIGNED && T_BITS >= 32
static void TYPED(keep)(size_t n, const void *const in[], void *out) {
    memmove(out, in[0], n * sizeof(T));
}
#endif

#if T_KIND == TFC_FLOATS
static void TYPED(reciprocal)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = 1 / x[i];
}

static void TYPED(sqrt)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = MATH(sqrt)(x[i]);
}

static void TYPED(is_nan)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((uint8_t *)out)[i] = isnan(x[i]) != 0;
}

static void TYPED(is_inf)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((uint8_t *)out)[i] = MATH(fabs)(x[i]) == T_HIGHEST;
}

static void TYPED(is_finite)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((uint8_t *)out)[i] = MATH(fabs)(x[i]) < T_HIGHEST;
}
#endif
