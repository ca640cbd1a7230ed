/* Template: one row of a product, in plain C. Floats come here only as tiny matrices. */
#if !(T_KIND == TFC_FLOATS && T_BITS == 32)

static inline WRAP_T TYPED(element)(const T *at, bool conjugate) {
#if T_KIND == TFC_COMPLEXES
    return conjugate ? (T)conj(*at) : *at;
#else
    (void)conjugate;
    return *at;
#endif
}

/* Like BLAS, it makes no effort to recover a complex infinity. */
static inline WRAP_T TYPED(times)(WRAP_T x, WRAP_T y) {
#if T_KIND == TFC_COMPLEXES
    const REAL_T a = (REAL_T)creal(x), b = (REAL_T)cimag(x), c = (REAL_T)creal(y), d = (REAL_T)cimag(y);
    return __builtin_complex(a * c - b * d, a * d + b * c);
#else
    return x * y;
#endif
}

/* Adds up multiples of the rows of B, which must be contiguous. Four at a time spare most loads and stores of C. */
TFC_TYPED(combine_rows, (const tfc_product *p, const T *a, const T *b, T *c), (p, a, b, c)) {
    const size_t n = p->n, a_stride = p->a.column_stride, b_stride = p->b.row_stride;
    const bool conjugate = p->b.conjugate;
    size_t depth = p->depth;
#if T_KIND != TFC_COMPLEXES && T_BITS >= 32
    for (; depth >= 4; depth -= 4, a += 4 * a_stride, b += 4 * b_stride) {
        const T f[] = {a[0], a[a_stride], a[2 * a_stride], a[3 * a_stride]};
        TFC_EACH (j, n)
            c[j] += (f[0] * b[j] + f[1] * b[b_stride + j]) + (f[2] * b[2 * b_stride + j] + f[3] * b[3 * b_stride + j]);
    }
#endif
    for (size_t k = 0; k < depth; k++) {
        const WRAP_T factor = TYPED(element)(a + k * a_stride, p->a.conjugate);
        TFC_EACH (j, n)
            c[j] = (T)(c[j] + TYPED(times)(factor, TYPED(element)(b + k * b_stride + j, conjugate)));
    }
}

static inline WRAP_T TYPED(term)(const tfc_product *p, const T *a, const T *b, size_t k) {
    return TYPED(times)(TYPED(element)(a + k * p->a.column_stride, p->a.conjugate),
                        TYPED(element)(b + k * p->b.row_stride, p->b.conjugate));
}

#if T_KIND == TFC_FLOATS
/* In independent chains, which the compiler may turn into vectors. */
static T TYPED(dense_dot)(size_t n, const T *a, const T *b) {
    enum { CHAINS = 8 };
    T sums[CHAINS] = {0}, total = 0;
    for (; n >= CHAINS; n -= CHAINS, a += CHAINS, b += CHAINS)
        for (size_t i = 0; i < CHAINS; i++)
            sums[i] += a[i] * b[i];
    for (size_t i = 0; i < CHAINS; i++)
        total += sums[i];
    for (size_t i = 0; i < n; i++)
        total += a[i] * b[i];
    return total;
}
#endif

static WRAP_T TYPED(dot)(const tfc_product *p, const T *a, const T *b) {
#if T_KIND == TFC_FLOATS
    if (p->a.column_stride == 1 && p->b.row_stride == 1 && p->depth >= 16)
        return TYPED(dense_dot)(p->depth, a, b);
#endif
    WRAP_T even = 0, odd = 0;
    for (size_t k = 1; k < p->depth; k += 2) {
        even += TYPED(term)(p, a, b, k - 1);
        odd += TYPED(term)(p, a, b, k);
    }
    if (p->depth % 2)
        even += TYPED(term)(p, a, b, p->depth - 1);
    return even + odd;
}

static void TYPED(add_row)(const tfc_product *p, size_t a_offset, size_t b_offset, size_t c_offset) {
    const T *a = (const T *)p->a.data + a_offset, *b = (const T *)p->b.data + b_offset;
    T *c = (T *)p->c + c_offset;
    if (p->b.column_stride == 1 && p->n > 2) {
        TYPED(combine_rows)(p, a, b, c);
        return;
    }
    for (size_t j = 0; j < p->n; j++)
        c[j] = (T)(c[j] + TYPED(dot)(p, a, b + j * p->b.column_stride));
}
#endif

#if T_KIND == TFC_FLOATS
static void TYPED(multiply_tiny)(void *product, size_t begin, size_t end, int worker) {
    (void)worker;
    const tfc_product p = *(const tfc_product *)product;
    for (size_t item = begin; item < end; item++) {
        const tfc_product_axis at = tfc_product_offsets(p.batch_rank, p.batch, item);
        const T *a = (const T *)p.a.data + at.a, *b = (const T *)p.b.data + at.b;
        T *c = (T *)p.c + at.c;
        for (size_t i = 0; i < p.m; i++) {
            for (size_t j = 0; j < p.n; j++) {
                T sum = 0;
#pragma GCC unroll 4
                for (size_t k = 0; k < TFC_MIN(p.depth, TFC_TINY_DEPTH); k++)
                    sum +=
                        a[i * p.a.row_stride + k * p.a.column_stride] * b[k * p.b.row_stride + j * p.b.column_stride];
                c[i * p.c_stride + j] = sum;
            }
        }
    }
}
#endif
