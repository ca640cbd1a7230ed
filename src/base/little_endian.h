/* Little-endian fields at any address. The caller has checked that the bytes are there. */
#pragma once

#include <stdint.h>

static inline uint16_t tfc_load_le16(const char *bytes) {
    return (uint16_t)((uint8_t)bytes[0] | (uint8_t)bytes[1] << 8);
}

static inline uint32_t tfc_load_le32(const char *bytes) {
    return tfc_load_le16(bytes) | (uint32_t)tfc_load_le16(bytes + 2) << 16;
}

static inline uint64_t tfc_load_le64(const char *bytes) {
    return tfc_load_le32(bytes) | (uint64_t)tfc_load_le32(bytes + 4) << 32;
}

static inline void tfc_store_le16(char *bytes, uint16_t value) {
    bytes[0] = (char)(value & 0xff);
    bytes[1] = (char)(value >> 8);
}

static inline void tfc_store_le32(char *bytes, uint32_t value) {
    tfc_store_le16(bytes, (uint16_t)value);
    tfc_store_le16(bytes + 2, (uint16_t)(value >> 16));
}

static inline void tfc_store_le64(char *bytes, uint64_t value) {
    tfc_store_le32(bytes, (uint32_t)value);
    tfc_store_le32(bytes + 4, (uint32_t)(value >> 32));
}
