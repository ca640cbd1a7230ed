/* Where the extreme of each column of T first occurs. A NaN is never the extreme. */
static void TYPED(find_extremes)(bool wants_least, size_t rows, size_t columns, size_t stride, const void *data,
                                 int64_t *places) {
#if T_KIND == TFC_FLOATS
    const T highest = (T)(T_BITS == 32 ? FLT_MAX : DBL_MAX), lowest = -highest;
#else
    const T highest = T_HIGHEST, lowest = T_LOWEST;
#endif
    T best[TILE];
    for (size_t j = 0; j < columns; j++) {
        best[j] = wants_least ? highest : lowest;
        places[j] = 0;
    }
    const T *x = data;
    for (size_t i = 0; i < rows; i++, x += stride)
        for (size_t j = 0; j < columns; j++)
            if (wants_least ? x[j] < best[j] : x[j] > best[j]) {
                best[j] = x[j];
                places[j] = (int64_t)i;
            }
}
