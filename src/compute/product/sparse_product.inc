/* Adds to each row of C the rows of B that the entries in that row of A pick, weighted by their values. */
static void TYPED(multiply_rows)(void *context, size_t begin, size_t end, int worker) {
    const tfc_sparse_product *p = context;
    const T *values = p->values;
    (void)worker;
    for (size_t row = begin; row < end; row++) {
        T *restrict c = (T *)p->c + row * p->width;
        for (int64_t i = p->rows.at[row]; i < p->rows.at[row + 1]; i++) {
            int64_t entry = p->order[i];
            const T *restrict b = (const T *)p->b + (size_t)p->columns[2 * entry] * p->width;
            WRAP_T weight = (WRAP_T)values[entry];
            for (size_t j = 0; j < p->width; j++)
                c[j] = (T)((WRAP_T)c[j] + weight * (WRAP_T)b[j]);
        }
    }
}
