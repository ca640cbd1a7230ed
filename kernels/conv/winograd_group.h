/* The part of the Winograd family that needs 32 registers and a multiplier that can broadcast. */
#pragma once

#include "kernels/conv/winograd.h"
#include "kernels/vec/vec.h"

#define WINOGRAD_HAS_GROUPS (VEC_REGISTERS >= 32 && VF32_LANES >= 16)

/* The points are 0, A, -A, 2A, -2A and infinity. A = 1 / sqrt(2) loses less precision than the usual 1, at no cost
 * given FMA. */
#define WINOGRAD_POINT 0.70710678118654752F

void ISA(tfc_winograd_multiply)(tfc_winograd_group *group);
