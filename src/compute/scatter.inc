/* Template: combining single elements, for which a call to an arithmetic loop would cost more than the arithmetic. */
#if T_BITS >= 32

/* The updates are `step` elements apart. */
static void TYPED(scatter_elements)(tfc_combiner combiner, size_t count, const int64_t *rows, const void *updates,
                                    size_t step, void *target) {
    for (size_t i = 0; i < count; i++) {
        if (rows[i] < 0)
            continue;
        T *to = (T *)target + rows[i];
        const T x = *to, y = ((const T *)updates)[i * step];
        const T least = x < y ? x : y, greatest = x > y ? x : y; /* Both are y if either is NaN. */
        if (combiner == TFC_COMBINE_ADD)
            *to = (T)((WRAP_T)x + (WRAP_T)y);
        else if (combiner == TFC_COMBINE_SUB)
            *to = (T)((WRAP_T)x - (WRAP_T)y);
        else if (combiner == TFC_COMBINE_MUL)
            *to = (T)((WRAP_T)x * (WRAP_T)y);
        else if (T_KIND != TFC_FLOATS || !isnan((double)x))
            *to = combiner == TFC_COMBINE_MIN ? least : greatest;
    }
}

#endif
