/* Plans and runs Fourier transforms: Stockham's mixed-radix passes, under Bluestein's convolution for awkward lengths.
 */
#include "ops/signal/fft.h"

#include <math.h>

#include "base/checked.h"
#include "base/memory/alloc.h"
#include "kernels/dispatch/vectorized.h"

/* A pass costs the square of its radix, so beyond this one the convolution is cheaper. */
enum { MAX_RADIX = 31 };

/* Sines are slow, so a table of roots holds the products of this many with every such power. */
enum { FINE_ROOTS = 32 };

/* The radix of the next pass over n > 1 points, or 0 if all their factors are too large. */
static size_t next_radix(size_t n) {
    if (n % 4 == 0)
        return 4;
    for (size_t radix = 2; radix <= MAX_RADIX; radix++)
        if (n % radix == 0)
            return radix;
    return 0;
}

static size_t padded_length(size_t points) {
    size_t rest = points;
    for (size_t radix; rest > 1 && (radix = next_radix(rest)) != 0;)
        rest /= radix;
    if (rest == 1)
        return points;
    /* The convolution takes the least power of two that holds it, or 5/8 or 3/4 of that if they do. */
    size_t padded = 1;
    while (padded < 2 * points - 1)
        padded *= 2;
    return padded / 8 * 5 >= 2 * points - 1   ? padded / 8 * 5
           : padded / 4 * 3 >= 2 * points - 1 ? padded / 4 * 3
                                              : padded;
}

#define TFC_TEMPLATE "ops/signal/fft_passes.inc"
#define TFC_KINDS TFC_FLOATS
#include "tensor/each_type.h"

#define TFC_TEMPLATE "ops/signal/fft_lines.inc"
#define TFC_KINDS TFC_FLOATS
#include "tensor/each_type.h"

#define TFC_TEMPLATE "ops/signal/fft_lone.inc"
#define TFC_KINDS TFC_FLOATS
#include "tensor/each_type.h"

/* exp(-2 pi i k / order) for k < order. Whole quarter turns are exact. */
TFC_COLD static root_f64 root_of_unity(uint64_t k, uint64_t order) {
    const double angle = M_PI_2 * (double)(4 * k % order) / (double)order;
    root_f64 root = {cos(angle), -sin(angle)};
    for (uint64_t quarter = 4 * k / order; quarter > 0; quarter--)
        root = (root_f64){root.im, -root.re};
    return root;
}

#define TFC_TEMPLATE "ops/signal/fft_tables.inc"
#define TFC_KINDS TFC_FLOATS
#include "tensor/each_type.h"

TF_Code tfc_fft_plan(tfc_fft *fft, tfc_fft_spec spec, tfc_region *region, TF_Status *status) {
    if (spec.length > SIZE_MAX / 512) /* No size below can overflow. */
        return tfc_out_of_memory(status);
    *fft = (tfc_fft){.spec = spec, .max_lines = TFC_FFT_VECTOR_BYTES / tfc_dtype_size(spec.precision)};
    fft->points = spec.is_real && spec.length % 2 == 0 ? spec.length / 2 : spec.length;
    fft->padded = padded_length(fft->points);
    if (spec.is_lone && fft->padded == fft->points && fft->points % (2 * fft->max_lines) == 0)
        fft->padded /= fft->max_lines;
    for (size_t pass = 0, rest = fft->padded; rest > 1; rest /= fft->radices[pass++])
        fft->radices[pass] = (uint8_t)next_radix(rest);
    fft->scale = spec.is_inverse ? 1 / (double)fft->points : 1;
    fft->work_bytes = tfc_round_up(2 * (fft->padded + 1) * 2 * TFC_FFT_VECTOR_BYTES, TFC_ALIGNMENT);
    fft->cycles = 40 * fft->padded;
    bool planned = spec.precision == TF_FLOAT ? make_tables_f32(fft, region) : make_tables_f64(fft, region);
    return planned ? TF_OK : tfc_out_of_memory(status);
}
