/* Positions are 64 bits wide, so that adding the format's 32-bit offsets to them cannot wrap. */
#include "format/flat_buffer.h"

#define NOWHERE UINT64_MAX

static bool holds(tfc_bytes buffer, uint64_t position, uint64_t size) {
    return position <= buffer.size && size <= buffer.size - position;
}

/* Where the offset at that position leads. */
static uint64_t follow(tfc_bytes buffer, uint64_t position) {
    return holds(buffer, position, 4) ? position + tfc_load_le32(buffer.data + position) : NOWHERE;
}

/* A table starts with the distance back to a list of 16-bit words: that list's size, the table's, and the offsets. */
static tfc_flat_table table_at(tfc_bytes buffer, uint64_t start) {
    tfc_flat_table table = {.buffer = buffer};
    if (!holds(buffer, start, 4))
        return table;
    const uint64_t list = start - (uint64_t)(int64_t)(int32_t)tfc_load_le32(buffer.data + start);
    const size_t size = holds(buffer, list, 4) ? tfc_load_le16(buffer.data + list) : 0;
    if (size >= 4 && holds(buffer, list, size)) {
        table.start = (size_t)start;
        table.offsets = (tfc_bytes){buffer.data + list + 4, size - 4};
    }
    return table;
}

static uint64_t position_of(const tfc_flat_table *table, size_t field) {
    const uint16_t offset = field < table->offsets.size / 2 ? tfc_load_le16(table->offsets.data + 2 * field) : 0;
    return offset ? (uint64_t)table->start + offset : NOWHERE;
}

static tfc_flat_vector vector_at(tfc_bytes buffer, uint64_t start, size_t element_size) {
    const uint32_t count = holds(buffer, start, 4) ? tfc_load_le32(buffer.data + start) : 0;
    if (count == 0 || !holds(buffer, start + 4, (uint64_t)count * element_size))
        return (tfc_flat_vector){"", 0};
    return (tfc_flat_vector){buffer.data + start + 4, count};
}

bool tfc_flat_root(tfc_bytes buffer, tfc_flat_table *out) {
    *out = table_at(buffer, follow(buffer, 0));
    return out->offsets.data != NULL;
}

uint32_t tfc_flat_scalar(const tfc_flat_table *table, size_t field, size_t size, uint32_t fallback) {
    const uint64_t position = position_of(table, field);
    if (!holds(table->buffer, position, size))
        return fallback;
    return size == 1 ? (uint8_t)table->buffer.data[position] : tfc_load_le32(table->buffer.data + position);
}

tfc_flat_table tfc_flat_subtable(const tfc_flat_table *table, size_t field) {
    return table_at(table->buffer, follow(table->buffer, position_of(table, field)));
}

tfc_flat_vector tfc_flat_elements(const tfc_flat_table *table, size_t field, size_t element_size) {
    return vector_at(table->buffer, follow(table->buffer, position_of(table, field)), element_size);
}

tfc_bytes tfc_flat_bytes(const tfc_flat_table *table, size_t field) {
    const tfc_flat_vector bytes = tfc_flat_elements(table, field, 1);
    return (tfc_bytes){bytes.data, bytes.count};
}

tfc_bytes tfc_flat_string_at(const tfc_flat_table *table, tfc_flat_vector strings, size_t index) {
    const uint64_t position = index < strings.count ? (size_t)(strings.data - table->buffer.data) + 4 * index : NOWHERE;
    const tfc_flat_vector bytes = vector_at(table->buffer, follow(table->buffer, position), 1);
    return (tfc_bytes){bytes.data, bytes.count};
}
