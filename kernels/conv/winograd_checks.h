/* The checks that keep Winograd's method as accurate as the direct one. */
#pragma once

#include "kernels/conv/winograd.h"
#include "kernels/vec/vec.h"

/* Of two that are not negative. As integers they have the same order, with NaN above infinity. */
VEC_INLINE vf32 larger_magnitude(vf32 a, vf32 b) {
    return vf32_from_bits(vi32_max(vf32_bits(a), vf32_bits(b)));
}

/* Between their lanes, the largest magnitude in a patch: as it is, and times its channel's gain. */
typedef struct patch_peaks {
    vf32 plain, weighted;
} patch_peaks;

/* Takes in the peaks of `lanes` channels from `channel` on. */
VEC_INLINE void note_peaks(patch_peaks *peaks, const tfc_winograd_patch *patch, size_t channel, size_t lanes,
                           vf32 magnitudes) {
    const vf32 gains = vf32_load_upto(patch->findings->gains + channel, lanes);
    peaks->plain = larger_magnitude(peaks->plain, magnitudes);
    peaks->weighted = vf32_max(vf32_mul(magnitudes, gains), peaks->weighted);
}

void ISA(tfc_winograd_examine)(const float *filter, size_t inputs, size_t outputs, tfc_winograd_findings *findings);
bool ISA(tfc_winograd_is_accurate)(const tfc_winograd_patch *patch, const patch_peaks *peaks);
