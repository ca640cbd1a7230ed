/* The forward complex transform of one vector of lines. */
#define POINT TYPED(point)
#define ROOT TYPED(root)

typedef T TYPED(lanes) __attribute__((vector_size(TFC_FFT_VECTOR_BYTES)));

/* One element of each line. */
typedef struct {
    TYPED(lanes) re, im;
} POINT;

typedef struct {
    T re, im;
} ROOT;

static inline POINT TYPED(plus)(POINT a, POINT b) {
    return (POINT){a.re + b.re, a.im + b.im};
}

static inline POINT TYPED(minus)(POINT a, POINT b) {
    return (POINT){a.re - b.re, a.im - b.im};
}

static inline POINT TYPED(scaled)(POINT a, T factor) {
    return (POINT){a.re * factor, a.im * factor};
}

static inline POINT TYPED(in_each_lane)(ROOT w) {
    const TYPED(lanes) zero = {0};
    return (POINT){w.re - zero, w.im - zero};
}

static inline POINT TYPED(product)(POINT a, POINT b) {
    return (POINT){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static inline POINT TYPED(times)(POINT a, ROOT w) {
    return TYPED(product)(a, TYPED(in_each_lane)(w));
}

static inline POINT TYPED(times_minus_i)(POINT a) {
    return (POINT){a.im, -a.re};
}

static inline POINT TYPED(conjugate)(POINT a) {
    return (POINT){a.re, -a.im};
}

/* Each pass splits `done` interleaved transforms, of radix * gap points in all, into radix * done shorter ones. */
static void TYPED(pass_of_2)(size_t done, size_t gap, const ROOT *roots, const POINT *restrict x, POINT *restrict y) {
    for (size_t p = 0; p < gap; p += done) {
        for (size_t q = 0; q < done; q++) {
            POINT a = x[p + q], b = x[p + q + gap];
            y[2 * p + q] = TYPED(plus)(a, b);
            y[2 * p + q + done] = TYPED(times)(TYPED(minus)(a, b), roots[p]);
        }
    }
}

static void TYPED(pass_of_4)(size_t done, size_t gap, const ROOT *roots, const POINT *restrict x, POINT *restrict y) {
    for (size_t p = 0; p < gap; p += done) {
        const ROOT w1 = roots[p], w2 = roots[2 * p], w3 = roots[3 * p];
        for (size_t q = 0; q < done; q++) {
            const POINT *in = x + p + q;
            POINT *out = y + 4 * p + q;
            POINT even_sum = TYPED(plus)(in[0], in[2 * gap]), even_difference = TYPED(minus)(in[0], in[2 * gap]);
            POINT odd_sum = TYPED(plus)(in[gap], in[3 * gap]);
            POINT odd_difference = TYPED(times_minus_i)(TYPED(minus)(in[gap], in[3 * gap]));
            out[0] = TYPED(plus)(even_sum, odd_sum);
            out[done] = TYPED(times)(TYPED(plus)(even_difference, odd_difference), w1);
            out[2 * done] = TYPED(times)(TYPED(minus)(even_sum, odd_sum), w2);
            out[3 * done] = TYPED(times)(TYPED(minus)(even_difference, odd_difference), w3);
        }
    }
}

/* Terms k and radix - k share their cosine and sine sums. Inlined, so that a constant radix unrolls. */
TFC_INLINE void TYPED(odd_pass)(size_t radix, size_t done, size_t gap, const ROOT *roots, const POINT *restrict x,
                                POINT *restrict y) {
    const size_t pairs = radix / 2;
    for (size_t p = 0; p < gap; p += done) {
        for (size_t q = 0; q < done; q++) {
            const POINT *in = x + p + q;
            POINT *out = y + radix * p + q;
            POINT sums[MAX_RADIX / 2], differences[MAX_RADIX / 2], total = in[0];
            for (size_t j = 1; j <= pairs; j++) {
                sums[j - 1] = TYPED(plus)(in[j * gap], in[(radix - j) * gap]);
                differences[j - 1] = TYPED(times_minus_i)(TYPED(minus)(in[(radix - j) * gap], in[j * gap]));
                total = TYPED(plus)(total, sums[j - 1]);
            }
            out[0] = total;
            for (size_t k = 1; k <= pairs; k++) {
                POINT cosines = in[0], sines = {0};
                for (size_t j = 0, turn = k; j < pairs; j++, turn += turn + k < radix ? k : k - radix) {
                    cosines = TYPED(plus)(cosines, TYPED(scaled)(sums[j], roots[turn * gap].re));
                    sines = TYPED(plus)(sines, TYPED(scaled)(differences[j], roots[turn * gap].im));
                }
                out[k * done] = TYPED(times)(TYPED(plus)(cosines, sines), roots[k * p]);
                out[(radix - k) * done] = TYPED(times)(TYPED(minus)(cosines, sines), roots[(radix - k) * p]);
            }
        }
    }
}

/* Transforms the `padded` points at x, going back and forth with y. Returns the one that holds the result. */
static POINT *TYPED(mixed_radix)(const tfc_fft *fft, POINT *x, POINT *y) {
    for (size_t pass = 0, done = 1; done < fft->padded; pass++) {
        const size_t radix = fft->radices[pass];
        if (radix == 4)
            TYPED(pass_of_4)(done, fft->padded / 4, fft->roots, x, y);
        else if (radix == 2)
            TYPED(pass_of_2)(done, fft->padded / 2, fft->roots, x, y);
        else if (radix == 3)
            TYPED(odd_pass)(3, done, fft->padded / 3, fft->roots, x, y);
        else if (radix == 5)
            TYPED(odd_pass)(5, done, fft->padded / 5, fft->roots, x, y);
        else
            TYPED(odd_pass)(radix, done, fft->padded / radix, fft->roots, x, y);
        done *= radix;
        POINT *result = y;
        y = x;
        x = result;
    }
    return x;
}

/* Bluestein's convolution transforms back by conjugating around a forward transform. */
static POINT *TYPED(convolve_with_chirp)(const tfc_fft *fft, POINT *x, POINT *y) {
    const ROOT *chirp = fft->chirp, *chirp_spectrum = fft->chirp_spectrum;
    for (size_t i = 0; i < fft->padded; i++)
        x[i] = i < fft->points ? TYPED(times)(x[i], chirp[i]) : (POINT){0};
    POINT *z = TYPED(mixed_radix)(fft, x, y);
    for (size_t i = 0; i < fft->padded; i++)
        z[i] = TYPED(conjugate)(TYPED(times)(z[i], chirp_spectrum[i]));
    z = TYPED(mixed_radix)(fft, z, z == x ? y : x);
    for (size_t i = 0; i < fft->points; i++)
        z[i] = TYPED(times)(TYPED(conjugate)(z[i]), chirp[i]);
    return z;
}

/* As mixed_radix, for `points` points. */
static inline POINT *TYPED(transform)(const tfc_fft *fft, POINT *x, POINT *y) {
    if (fft->points == 1)
        return x;
    return fft->chirp ? TYPED(convolve_with_chirp)(fft, x, y) : TYPED(mixed_radix)(fft, x, y);
}

#undef POINT
#undef ROOT
