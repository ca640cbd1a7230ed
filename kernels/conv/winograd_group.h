/* The part of the Winograd family that needs 32 registers and a multiplier that can broadcast. */
#pragma once

#include "kernels/conv/winograd.h"
#include "kernels/vec/vec.h"

#define WINOGRAD_HAS_GROUPS (VEC_REGISTERS >= 32 && VF32_LANES >= 16)

void ISA(tfc_winograd_pack)(const float *filter, size_t inputs, size_t outputs, const float *scale, float *packed);
void ISA(tfc_winograd_multiply)(tfc_winograd_group *group);
