/* The typed loops of pooling and morphological dilation. Each is a visitor of windows, and each table is by type. */
#pragma once

#include "compute/window/window.h"

typedef struct tfc_pool_job {
    const void *x;
    void *y;
} tfc_pool_job;

/* For real types but float, which has kernels. A maximum ignores NaN, and is never below the lowest finite value. */
extern const tfc_window_visitor tfc_pool_maximum[TFC_DTYPE_COUNT];
/* The first is for double. The second is for float too, and adds to each window of y its share of the gradient x. */
extern const tfc_window_visitor tfc_pool_average[TFC_DTYPE_COUNT], tfc_spread_average[TFC_DTYPE_COUNT];

/* Picks one element of each window. All results are laid out like the output, and only `values` is required. */
typedef struct tfc_pick_job {
    const void *x;
    const void *filter; /* If set, it is added to the window first. */
    const void *wanted; /* If set, the first element that equals this one is picked, and not the first maximum. */
    void *values;       /* Not written if `wanted` is set. */
    int64_t *positions, *taps; /* In x and in the filter; -1 where nothing was picked. */
} tfc_pick_job;

extern const tfc_window_visitor tfc_pick[TFC_DTYPE_COUNT];

/* A rectangle of pixels, whose rows start `row_step` elements apart. */
typedef struct tfc_pool_region {
    size_t rows, columns, channels, row_step;
} tfc_pool_region;

/* Writes one pixel: the region's average, or else its maximum, which ignores NaN and is never below the lowest
 * finite value. */
typedef void (*tfc_region_pooler)(const tfc_pool_region *region, bool averages, const void *corner, void *pixel);
/* For float, double, int32 and int64. */
extern const tfc_region_pooler tfc_pool_regions[TFC_DTYPE_COUNT];

/* Adds each element of the gradient to the sum where its window of x has its first maximum. It is what picking and then
 * scattering gives, but for whole vectors of channels. */
typedef struct tfc_route_job {
    const float *x, *gradient;
    float *sums;
} tfc_route_job;

enum { TFC_LEAST_ROUTED_CHANNELS = 8 };
void tfc_route_to_maxima(const void *context, const tfc_window_run *run, size_t pixel);
