/* The two 16-bit float formats, held as uint16_t. Narrowing rounds to the nearest even and keeps NaN. */
#pragma once

#include <stdint.h>

typedef union tfc_float_bits {
    float value;
    uint32_t bits;
} tfc_float_bits;

static inline float tfc_bfloat16_to_float(uint16_t x) {
    return (tfc_float_bits){.bits = (uint32_t)x << 16}.value;
}

static inline uint16_t tfc_float_to_bfloat16(float x) {
    uint32_t bits = (tfc_float_bits){x}.bits;
    if ((bits & 0x7fffffff) > 0x7f800000)
        return (uint16_t)((bits >> 16 & 0x8000) | 0x7fc0);
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static inline float tfc_half_to_float(uint16_t x) {
    uint32_t magnitude = x & 0x7fffU;
    uint32_t rebased = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    uint32_t subnormal = (tfc_float_bits){(float)(int32_t)magnitude * 0x1p-24F}.bits;
    return (tfc_float_bits){.bits = (magnitude < 0x400 ? subnormal : rebased) | (x & 0x8000U) << 16}.value;
}

static inline uint16_t tfc_float_to_half(float x) {
    uint32_t bits = (tfc_float_bits){x}.bits, magnitude = bits & 0x7fffffff, half;
    if (magnitude >= 143U << 23) /* 65536 */
        half = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    else if (magnitude < 113U << 23) /* Adding 0.5 rounds at a subnormal half's last place. */
        half = (tfc_float_bits){(tfc_float_bits){.bits = magnitude}.value + 0.5F}.bits - (126U << 23);
    else
        half = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    return (uint16_t)(half | (bits >> 16 & 0x8000));
}
