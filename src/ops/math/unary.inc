/* Loops of one operand that need only T's own arithmetic. */
#if T_KIND != TFC_SIGNED
TFC_TYPED_LOOP(neg) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T) - (WRAP_T)x[i];
}
#endif

#if T_KIND != TFC_SIGNED && !(T_KIND == TFC_FLOATS && T_BITS == 32)
static void TYPED(square)(size_t n, const void *const in[], void *out) {
    tfc_combine(tfc_arithmetic_loops[TFC_MUL][T_DTYPE], n, in[0], in[0], out);
}
#endif

#if T_KIND == TFC_COMPLEXES
static void TYPED(reciprocal)(size_t n, const void *const in[], void *out) {
    enum { BLOCK = 128 };
    T ones[BLOCK];
    for (size_t i = 0; i < TFC_MIN(n, BLOCK); i++)
        ones[i] = 1;
    for (size_t i = 0; i < n; i += BLOCK)
        tfc_combine(tfc_arithmetic_loops[TFC_DIV][T_DTYPE], TFC_MIN(n - i, BLOCK), ones, (const T *)in[0] + i,
                    (T *)out + i);
}
#endif

#if T_KIND & (TFC_FLOATS | TFC_SIGNED)
TFC_TYPED_LOOP(abs) {
    const T *x = in[0];
    TFC_EACH (i, n)
#if T_KIND == TFC_FLOATS
        ((T *)out)[i] = MATH(fabs)(x[i]);
#else
        ((T *)out)[i] = x[i] < 0 ? (T) - (WRAP_T)x[i] : x[i];
#endif
}

TFC_TYPED_LOOP(sign) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = x[i] > 0 ? 1 : x[i] < 0 ? -1 : (T)(x[i] + 0);
}
#endif

#if T_KIND == TFC_FLOATS
TFC_TYPED_LOOP(reciprocal) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = 1 / x[i];
}

TFC_TYPED_LOOP(sqrt) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = MATH(sqrt)(x[i]);
}

TFC_TYPED_LOOP(rsqrt) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = 1 / MATH(sqrt)(x[i]);
}

TFC_TYPED_LOOP(floor) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = MATH(floor)(x[i]);
}

TFC_TYPED_LOOP(ceil) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = MATH(ceil)(x[i]);
}

TFC_TYPED_LOOP(rint) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = MATH(rint)(x[i]);
}

TFC_TYPED_LOOP(is_nan) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((uint8_t *)out)[i] = isnan(x[i]) != 0;
}

TFC_TYPED_LOOP(is_inf) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((uint8_t *)out)[i] = MATH(fabs)(x[i]) == T_HIGHEST;
}

TFC_TYPED_LOOP(is_finite) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((uint8_t *)out)[i] = MATH(fabs)(x[i]) < T_HIGHEST;
}
#endif
