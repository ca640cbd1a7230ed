/* The gradients of functions, from their results y. Where a derivative may be infinite, a zero dy still gives zero. */
#if T_KIND == TFC_COMPLEXES
#define CONJUGATE(z) ((T)conj(z))
#else
#define CONJUGATE(x) (x)
#endif

static void TYPED(sigmoid_grad)(size_t n, const void *const in[], void *out) {
    const T *y = in[0], *dy = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = dy[i] * y[i] * (1 - y[i]);
}

static void TYPED(tanh_grad)(size_t n, const void *const in[], void *out) {
    const T *y = in[0], *dy = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = dy[i] * (1 - y[i] * y[i]);
}

static void TYPED(reciprocal_grad)(size_t n, const void *const in[], void *out) {
    const T *y = in[0], *dy = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = dy[i] == 0 ? 0 : -dy[i] * CONJUGATE(y[i] * y[i]);
}

static void TYPED(sqrt_grad)(size_t n, const void *const in[], void *out) {
    const T *y = in[0], *dy = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = dy[i] == 0 ? 0 : dy[i] / 2 / CONJUGATE(y[i]);
}

static void TYPED(rsqrt_grad)(size_t n, const void *const in[], void *out) {
    const T *y = in[0], *dy = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = dy[i] == 0 ? 0 : -dy[i] / 2 * CONJUGATE(y[i]) * CONJUGATE(y[i] * y[i]);
}

#undef CONJUGATE
