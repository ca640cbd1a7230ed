/* Consecutive 2-D convolutions, run a band of rows at a time so that the images between them never leave the cache. */
#pragma once

#include "ops/conv/convolution.h"

/* How many of the first `count` convolutions it pays to run in bands. Below 2, the first is best run alone. */
int tfc_count_banded(const tfc_conv *convs, int count, size_t threads);

/* For a count that the above gave. */
TFC_NODISCARD TF_Code tfc_convolve_in_bands(const tfc_call *k, const tfc_conv *convs, int count, const float *x,
                                            float *y);
