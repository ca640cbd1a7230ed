/* Conversions of T to and from the hub types. */

#define FITS_INT32 ((T_KIND & TFC_INTEGERS) && (T_BITS < 32 || (T_BITS == 32 && T_KIND == TFC_SIGNED)))

#if T_KIND == TFC_BOOLS
#define FROM_REAL(x) ((x) != 0)
#define FROM_INTEGER(x) ((x) != 0)
#elif T_KIND & TFC_INTEGERS
#define FROM_REAL(x) ((T)TYPED(truncate)(x))
#define FROM_INTEGER(x) ((T)(x))
/* C leaves a float that does not fit undefined. This gives what x86-64's instructions give. */
static inline WRAP_T TYPED(truncate)(double x) {
#if FITS_INT32
    return (WRAP_T)(int32_t)(fabs(x) < 0x1p31 ? x : -0x1p31);
#else
    if (T_KIND == TFC_UNSIGNED && x >= 0x1p63 && x < 0x1p64)
        return (WRAP_T)(uint64_t)x;
    return (WRAP_T)(int64_t)(x > -0x1p63 && x < 0x1p63 ? x : -0x1p63);
#endif
}
#else
#define FROM_REAL(x) ((T)(x))
#define FROM_INTEGER(x) ((T)(x))
#endif

static void TYPED(to_float)(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((float *)to)[i] = (float)((const T *)from)[i];
}

static void TYPED(to_double)(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((double *)to)[i] = (double)((const T *)from)[i];
}

static void TYPED(from_float)(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++) {
        const float x = ((const float *)from)[i];
#if FITS_INT32 /* As `truncate`, but without widening, which would halve the lanes of a vector. */
        ((T *)to)[i] = (T)(int32_t)(fabsf(x) < 0x1p31F ? x : -0x1p31F);
#else
        ((T *)to)[i] = FROM_REAL(x);
#endif
    }
}

static void TYPED(from_double)(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((T *)to)[i] = FROM_REAL(((const double *)from)[i]);
}

#if T_KIND & (TFC_INTEGERS | TFC_BOOLS)
static void TYPED(to_int64)(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((int64_t *)to)[i] = (int64_t)((const T *)from)[i];
}

static void TYPED(from_int64)(size_t n, const void *restrict from, void *restrict to) {
    for (size_t i = 0; i < n; i++)
        ((T *)to)[i] = FROM_INTEGER(((const int64_t *)from)[i]);
}
#endif

#undef FITS_INT32
#undef FROM_REAL
#undef FROM_INTEGER
