/* Dividing sums of T. */
static void TYPED(divide)(size_t n, void *sums, size_t count) {
    T *x = sums;
    for (size_t i = 0; i < n; i++)
#if T_KIND == TFC_SIGNED
        x[i] = count ? (T)(x[i] / (int64_t)count) : x[i];
#elif T_KIND == TFC_UNSIGNED
        x[i] = count ? (T)(x[i] / count) : x[i];
#else
        x[i] /= (REAL_T)count;
#endif
}
