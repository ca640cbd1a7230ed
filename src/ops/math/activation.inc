/* The piecewise linear activations of T, and their gradients. NaN passes through the activations. */
static void TYPED(relu)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = x[i] <= 0 ? 0 : x[i];
}

static void TYPED(relu6)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    TFC_EACH (i, n)
        ((T *)out)[i] = x[i] <= 0 ? 0 : x[i] > 6 ? 6 : x[i];
}

static void TYPED(relu_grad)(size_t n, const void *const in[], void *out) {
    const T *dy = in[0], *x = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)(dy[i] * (T)(x[i] > 0));
}

static void TYPED(relu6_grad)(size_t n, const void *const in[], void *out) {
    const T *dy = in[0], *x = in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = (T)(dy[i] * (T)(x[i] > 0 && x[i] < 6));
}

#if T_KIND == TFC_FLOATS
static void TYPED(leaky_relu)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], slope = *(const float *)in[1];
    TFC_EACH (i, n)
        ((T *)out)[i] = x[i] * (x[i] > 0 ? 1 : slope);
}

static void TYPED(leaky_relu_grad)(size_t n, const void *const in[], void *out) {
    const T *dy = in[0], *x = in[1], slope = *(const float *)in[2];
    TFC_EACH (i, n)
        ((T *)out)[i] = dy[i] * (x[i] > 0 ? 1 : slope);
}
#endif
