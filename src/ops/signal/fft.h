/* Discrete Fourier transforms of any length, in float or double, a few lines at a time. */
#pragma once

#include <stdint.h>

#include "base/memory/region.h"
#include "base/status.h"
#include "tensor/dtype.h"

/* Each vector lane carries one line, or a share of a lone one. */
enum { TFC_FFT_VECTOR_BYTES = 16, TFC_FFT_MAX_LINES = TFC_FFT_VECTOR_BYTES / sizeof(float) };

typedef struct tfc_fft_spec {
    TF_DataType precision; /* TF_FLOAT or TF_DOUBLE. */
    size_t length;         /* Of the signal; at least 1. */
    bool is_inverse;       /* Divides by the length. */
    bool is_real;          /* The signal is real, and the spectrum only its first length / 2 + 1 terms. */
    bool is_lone;          /* There is only one line, and it is contiguous. */
} tfc_fft_spec;

/* Steps count the real numbers from one element to the next. A line may be transformed in place. */
typedef struct tfc_fft_lines {
    size_t count;
    const void *from[TFC_FFT_MAX_LINES];
    void *to[TFC_FFT_MAX_LINES];
    size_t from_step, to_step;
} tfc_fft_lines;

typedef struct tfc_fft {
    tfc_fft_spec spec;
    size_t max_lines;
    size_t work_bytes; /* A multiple of the cache line. */
    size_t cycles;     /* Roughly, for one call. */
    void (*run)(const struct tfc_fft *fft, const tfc_fft_lines *lines, void *work);

    size_t points; /* Of the complex transform: half the length of an even real signal. */
    size_t
        padded; /* Of the mixed-radix transform: `points`, the length of Bluestein's convolution, or a lane's share. */
    uint8_t radices[8 * sizeof(size_t)];                          /* Of its passes, and then zeros. */
    double scale;                                                 /* Of the result of the complex transform. */
    void *roots;                                                  /* The roots of unity of order `padded`. */
    void *lane_roots, *untangling_roots, *chirp, *chirp_spectrum; /* NULL where they are not needed. */
} tfc_fft;

/* The tables last as long as `region`. */
TFC_NODISCARD TF_Code tfc_fft_plan(tfc_fft *fft, tfc_fft_spec spec, tfc_region *region, TF_Status *status);
