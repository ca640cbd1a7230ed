/* Loops over the bits of T. */

/* A shift by less than nothing or by the whole width is the nearest one that exists. */
static inline unsigned TYPED(distance)(T y) {
    return y < 1 ? 0 : y < T_BITS ? (unsigned)y : T_BITS - 1;
}

static void TYPED(shift_left)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)((WRAP_T)x[i] << TYPED(distance)(y[i]));
}

static void TYPED(shift_right)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)(x[i] >> TYPED(distance)(y[i]));
}

#if T_KIND == TFC_UNSIGNED
static void TYPED(bit_and)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = x[i] & y[i];
}

static void TYPED(bit_or)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = x[i] | y[i];
}

static void TYPED(bit_xor)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = x[i] ^ y[i];
}

static void TYPED(invert)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)~x[i];
}

static void TYPED(count_ones)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((uint8_t *)out)[i] = (uint8_t)__builtin_popcountll(x[i]);
}
#endif
