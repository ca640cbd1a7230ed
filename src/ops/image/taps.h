/* Resampling along one axis, as a table of the source pixels and weights behind each new pixel. */
#pragma once

#include "op/op.h"

typedef struct tfc_tap {
    uint32_t source;
    float weight;
} tfc_tap;

typedef struct tfc_taps {
    size_t count; /* Of new pixels. */
    size_t *starts;
    tfc_tap *items;
    float divisor; /* Of each weighted sum. */
} tfc_taps;

/* A pixel's taps end where those of the next begin. */
static inline const tfc_tap *tfc_taps_of(const tfc_taps *taps, size_t pixel) {
    return taps->items + taps->starts[pixel];
}

/* Axis 0 is the height and 1 the width. Both sizes are in [1, 2^31). */
typedef struct tfc_resized_axis {
    int axis;
    int64_t source_size, size;
} tfc_resized_axis;

/* For `prepare`. Each reads the attributes and inputs of its own op, which its gradient op has too. */
typedef TF_Code (*tfc_make_taps)(tfc_infer *c, tfc_resized_axis axis, tfc_taps *taps);

/* One tap a pixel. */
TF_Code tfc_nearest_taps(tfc_infer *c, tfc_resized_axis axis, tfc_taps *taps);
/* Two taps a pixel, whose weights add up to 1. */
TF_Code tfc_bilinear_taps(tfc_infer *c, tfc_resized_axis axis, tfc_taps *taps);
TF_Code tfc_bicubic_taps(tfc_infer *c, tfc_resized_axis axis, tfc_taps *taps);
TF_Code tfc_area_taps(tfc_infer *c, tfc_resized_axis axis, tfc_taps *taps);
/* ScaleAndTranslate's. */
TF_Code tfc_filter_taps(tfc_infer *c, tfc_resized_axis axis, tfc_taps *taps);
