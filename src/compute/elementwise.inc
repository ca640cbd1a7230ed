/* Loops that call a function of scalars, in double precision. */
#if T_KIND == TFC_FLOATS
#define FUNCTION_T tfc_real_function
#else
#define FUNCTION_T tfc_complex_function
#endif

static void TYPED(call_unary)(size_t n, const void *const in[], void *out) {
    const T *x = in[0];
    const FUNCTION_T *function = in[1];
    for (size_t i = 0; i < n; i++)
        ((T *)out)[i] = (T)function->unary(x[i]);
}

static void TYPED(call_binary)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    const FUNCTION_T *function = in[2];
    for (size_t i = 0; i < n; i++)
        ((T *)out)[i] = (T)function->binary(x[i], y[i]);
}

#if T_KIND == TFC_FLOATS
static void TYPED(call_ternary)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1], *z = in[2];
    const FUNCTION_T *function = in[3];
    for (size_t i = 0; i < n; i++)
        ((T *)out)[i] = (T)function->ternary(x[i], y[i], z[i]);
}
#endif

#undef FUNCTION_T
