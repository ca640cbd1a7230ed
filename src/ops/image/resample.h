/* The inner loops of resizing and cropping, each over one row. */
#pragma once

#include "ops/image/taps.h"

/* Interpolates `count` pixels, each between a pair of taps. It rounds as a + (b - a) * weight, so flat areas stay flat.
 */
void tfc_lerp_columns(size_t count, const tfc_tap *pairs, size_t channels, const float *row, float *restrict out);
void tfc_lerp_rows(size_t n, const float *top, const float *bottom, float weight, float *restrict out);

void tfc_add_weighted_row(size_t n, const float *row, float weight, float *restrict sums);
void tfc_sum_columns(const tfc_taps *taps, size_t channels, const float *row, float factor, float *restrict out);

/* Copies the source pixel of each tap. */
void tfc_pick_columns(size_t count, const tfc_tap *taps, size_t pixel_bytes, const char *row, char *restrict out);
