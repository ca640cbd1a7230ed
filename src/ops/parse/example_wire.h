/* Reads tf.Example and tf.SequenceExample where they lie, without unpacking the features that nobody asked for. */
#pragma once

#include "base/bytes.h"
#include "format/proto/wire.h"
#include "tensor/tensor.h"

/* Field numbers. Each of the lists and maps below an example is field 1 of a message of its own. */
enum {
    TFC_EXAMPLE_FEATURES = 1, /* Also a sequence's context. */
    TFC_EXAMPLE_FEATURE_LISTS = 2,
    TFC_EXAMPLE_ITEM = 1,
    TFC_MAP_KEY = 1,
    TFC_MAP_VALUE = 2,
    TFC_FEATURE_BYTES = 1,
    TFC_FEATURE_FLOATS = 2,
    TFC_FEATURE_INTS = 3,
};

typedef struct tfc_field_reader {
    tfc_bytes rest;
    bool is_malformed;
} tfc_field_reader;

/* False at the end, and at bytes that are malformed. */
static inline __attribute__((always_inline)) bool tfc_next_of_any_number(tfc_field_reader *reader,
                                                                         tfc_wire_field *field) {
    if (reader->rest.size == 0)
        return false;
    reader->is_malformed = !tfc_wire_next_inline(&reader->rest, field);
    return !reader->is_malformed;
}

/* The same for the next length-delimited field with this number. */
static inline __attribute__((always_inline)) bool tfc_next_field(tfc_field_reader *reader, uint32_t number,
                                                                 tfc_bytes *payload) {
    tfc_wire_field field;
    while (tfc_next_of_any_number(reader, &field)) {
        if (field.number == number && field.type == TFC_WIRE_BYTES) {
            *payload = field.payload;
            return true;
        }
    }
    return false;
}

/* False if malformed. A key or value that is left out is empty, with data that is not NULL. */
static inline bool tfc_read_map_entry(tfc_bytes entry, tfc_bytes *key, tfc_bytes *value) {
    tfc_field_reader reader = {entry};
    tfc_wire_field field;
    *key = *value = tfc_bytes_of("");
    while (tfc_next_of_any_number(&reader, &field)) {
        if (field.type == TFC_WIRE_BYTES && field.number == TFC_MAP_KEY)
            *key = field.payload;
        if (field.type == TFC_WIRE_BYTES && field.number == TFC_MAP_VALUE)
            *value = field.payload;
    }
    return !reader.is_malformed;
}

/* Counts the values of a Feature, and stores them at `values` unless that is NULL. A feature without a type has none,
 * and one of another type than `dtype` is an error. */
TFC_NODISCARD TF_Code tfc_read_feature(tfc_bytes feature, TF_DataType dtype, void *values, size_t *count,
                                       TF_Status *status);
