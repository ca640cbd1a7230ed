/* Remainders, rounded quotients, powers and other loops of several operands. Integer divisors are not zero. */
#if T_KIND & TFC_REALS
static inline T TYPED(remainder)(T x, T y) {
#if T_KIND == TFC_FLOATS
    return MATH(fmod)(x, y);
#else /* The lowest value over -1 would trap. */
    return T_KIND == TFC_SIGNED && y == (T)-1 ? 0 : (T)(x % y);
#endif
}

static void TYPED(mod)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    for (size_t i = 0; i < n; i++)
        ((T *)out)[i] = TYPED(remainder)(x[i], y[i]);
}

static void TYPED(clip)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *low = in[1], *high = in[2];
    TFC_EACH (i, n) {
        T capped = high[i] < x[i] ? high[i] : x[i];
        ((T *)out)[i] = capped < low[i] ? low[i] : capped;
    }
}
#endif

#if T_KIND & (TFC_FLOATS | TFC_SIGNED)
static void TYPED(floor_mod)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    for (size_t i = 0; i < n; i++) {
        T rest = TYPED(remainder)(x[i], y[i]);
        ((T *)out)[i] = rest != 0 && (rest < 0) != (y[i] < 0) ? (T)(rest + y[i]) : rest;
    }
}

static void TYPED(floor_div)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    for (size_t i = 0; i < n; i++)
#if T_KIND == TFC_FLOATS
        ((T *)out)[i] = MATH(floor)(x[i] / y[i]);
#else
        ((T *)out)[i] =
            y[i] == -1 ? (T) - (WRAP_T)x[i] : (T)(x[i] / y[i] - (x[i] % y[i] != 0 && (x[i] < 0) != (y[i] < 0)));
#endif
}

static void TYPED(pow)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    for (size_t i = 0; i < n; i++) {
#if T_KIND == TFC_FLOATS
        ((T *)out)[i] = y[i] == 2 ? x[i] * x[i] : MATH(pow)(x[i], y[i]);
#else
        WRAP_T power = 1, base = (WRAP_T)x[i];
        for (T rest = y[i]; rest > 0; rest /= 2, base *= base)
            power *= rest % 2 ? base : 1;
        ((T *)out)[i] = (T)power;
#endif
    }
}

static void TYPED(squared_difference)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n) {
        WRAP_T difference = (WRAP_T)x[i] - (WRAP_T)y[i];
        ((T *)out)[i] = (T)(difference * difference);
    }
}
#endif

#if T_KIND & TFC_INTEGERS
static void TYPED(truncate_div)(size_t n, const void *const in[], void *out) {
    tfc_arithmetic_loops[TFC_DIV][T_DTYPE](n, in, out);
}
#endif

#if T_KIND == TFC_FLOATS
static void TYPED(truncate_div)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    for (size_t i = 0; i < n; i++)
        ((T *)out)[i] = MATH(trunc)(x[i] / y[i]);
}

static void TYPED(next_after)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    for (size_t i = 0; i < n; i++)
        ((T *)out)[i] = MATH(nextafter)(x[i], y[i]);
}
#endif

#if T_KIND & (TFC_FLOATS | TFC_COMPLEXES)
/* These load both operands before they choose, or the loops would stay scalar. */
static void TYPED(div_no_nan)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n) {
        const T a = x[i], b = y[i];
        ((T *)out)[i] = b == 0 ? 0 : a / b;
    }
}

static void TYPED(mul_no_nan)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n) {
        const T a = x[i], b = y[i];
        ((T *)out)[i] = b == 0 ? 0 : a * b;
    }
}

static void TYPED(xdivy)(size_t n, const void *const in[], void *out) {
    const T *x = in[0], *y = in[1];
    TFC_EACH (i, n) {
        const T a = x[i], b = y[i];
        ((T *)out)[i] = a == 0 ? 0 : a / b;
    }
}
#endif

#if T_KIND == TFC_COMPLEXES
/* Each part is clipped by itself. */
static void TYPED(clip)(size_t n, const void *const in[], void *out) {
    (T_BITS == 64 ? clip_f32 : clip_f64)(2 * n, in, out);
}
#endif
