/* Reads a FlatBuffer in place. It is not trusted: what is absent or lies outside it reads as the default, or as empty.
 */
#pragma once

#include "base/bytes.h"
#include "base/little_endian.h"

typedef struct tfc_flat_table {
    tfc_bytes buffer;
    size_t start;
    tfc_bytes offsets; /* Of its fields, two bytes each. */
} tfc_flat_table;

/* All its `count` elements lie within the buffer. */
typedef struct tfc_flat_vector {
    const char *data;
    size_t count;
} tfc_flat_vector;

/* False if the buffer holds no table. */
bool tfc_flat_root(tfc_bytes buffer, tfc_flat_table *out);

/* Fields are numbered from 0, in the schema's order. A scalar is one of `size` bytes, which is 1 or 4. */
uint32_t tfc_flat_scalar(const tfc_flat_table *table, size_t field, size_t size, uint32_t fallback);
tfc_flat_table tfc_flat_subtable(const tfc_flat_table *table, size_t field);
tfc_flat_vector tfc_flat_elements(const tfc_flat_table *table, size_t field, size_t element_size);
/* A string, or a vector of bytes. */
tfc_bytes tfc_flat_bytes(const tfc_flat_table *table, size_t field);
/* An element of a vector of strings, each of which takes four bytes there. */
tfc_bytes tfc_flat_string_at(const tfc_flat_table *table, tfc_flat_vector strings, size_t index);

/* An element of a vector of 32-bit words, or `fallback` past its end. */
static inline uint32_t tfc_flat_word_at(tfc_flat_vector words, size_t index, uint32_t fallback) {
    return index < words.count ? tfc_load_le32(words.data + 4 * index) : fallback;
}
