/* Instantiates the loops of pooling. */
#include "ops/pool/pool_loops.h"

#include <float.h>
#include <math.h>

#include "kernels/dispatch/vectorized.h"

enum { CHANNEL_GROUP = 8 };

#define TFC_TEMPLATE "ops/pool/pool.inc"
#define TFC_KINDS TFC_REALS
#include "tensor/each_type.h"

const tfc_window_visitor tfc_pool_maximum[TFC_DTYPE_COUNT] = {
    TFC_BY_INTEGERS(maximum), [TF_DOUBLE] = maximum_f64, [TF_QINT8] = maximum_i8};
const tfc_window_visitor tfc_pool_average[TFC_DTYPE_COUNT] = {[TF_DOUBLE] = average_f64};
const tfc_window_visitor tfc_spread_average[TFC_DTYPE_COUNT] = {TFC_BY_FLOATS(spread_average)};
const tfc_window_visitor tfc_pick[TFC_DTYPE_COUNT] = {TFC_BY_REALS(pick)};
const tfc_region_pooler tfc_pool_regions[TFC_DTYPE_COUNT] = {
    TFC_BY_FLOATS(pool_region), [TF_INT32] = pool_region_i32, [TF_INT64] = pool_region_i64};

enum { LANES = TFC_LEAST_ROUTED_CHANNELS };

TFC_INLINE uint32_t bits_of(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* One vector of channels, whose first `done` lanes are left out. Each share goes to the first element that
 * equals the maximum, and is then used up. A maximum is NaN only if the first element is. */
TFC_INLINE void route_vector(const tfc_window_run *run, const float *x, const float *gradient, float *restrict sums,
                             uint32_t done) {
    float maxima[LANES];
    uint32_t shares[LANES];
#pragma GCC unroll 1
    for (uint32_t j = 0; j < LANES; j++) {
        shares[j] = bits_of(gradient[j]) & -(uint32_t)(j >= done);
        maxima[j] = x[run->inputs[0] + j] + 0; /* A plain copy would go through memory, in narrow pieces. */
    }
    for (size_t tap = 1; tap < run->taps; tap++) {
        const float *elements = x + run->inputs[tap];
#pragma GCC unroll 1
        for (size_t j = 0; j < LANES; j++) {
            const float element = elements[j], maximum = maxima[j];
            maxima[j] = element > maximum ? element : maximum;
        }
    }
    for (size_t tap = 0; tap < run->taps; tap++) {
        const size_t at = run->inputs[tap];
#pragma GCC unroll 1
        for (size_t j = 0; j < LANES; j++) {
            const uint32_t given = shares[j] & -(uint32_t)((x[at + j] == maxima[j]) | (isnan(maxima[j]) != 0));
            float share;
            memcpy(&share, &given, sizeof share);
            sums[at + j] += share;
            shares[j] ^= given;
        }
    }
}

/* The last vector of channels may overlap the one before it. */
TFC_VECTORIZED(route_to_maxima, (const tfc_route_job *job, const tfc_window_run *run, size_t pixel),
               (job, run, pixel)) {
    for (size_t next = 0; next < run->channels && run->taps > 0; next += LANES) {
        const size_t first = TFC_MIN(next, run->channels - LANES);
        for (size_t i = 0, at = first; i < run->pixels; i++, at += run->step)
            route_vector(run, job->x + at, job->gradient + (pixel + i) * run->channels + first, job->sums + at,
                         (uint32_t)(next - first));
    }
}

void tfc_route_to_maxima(const void *context, const tfc_window_run *run, size_t pixel) {
    route_to_maxima(context, run, pixel);
}
