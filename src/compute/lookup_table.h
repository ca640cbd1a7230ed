/* Lookup tables. All kinds are one resource, with the same entries. */
#pragma once

#include "compute/row_table.h"
#include "op/op.h"

typedef enum tfc_table_kind {
    TFC_FIXED_TABLE = 1, /* Filled once. */
    TFC_MUTABLE_TABLE,
    TFC_DENSE_TABLE, /* Mutable too, but it has reserved keys, and is exported and imported as an array of buckets. */
} tfc_table_kind;

/* Only the entries, `is_filled` and `bucket_count` change once a handle exists. */
typedef struct tfc_table {
    tfc_resource resource;
    tfc_table_kind kind;
    tfc_shape key_shape, value_shape; /* Scalars or vectors, whose dimensions are here: */
    int64_t key_length, value_length;
    tfc_entries entries;
    atomic_bool is_filled; /* A fixed table never changes again, so it is then read without the lock. */

    /* Of a dense table. */
    tfc_tensor *empty_key, *deleted_key; /* The latter may be NULL. */
    int64_t bucket_count;
    float max_load;
} tfc_table;

extern const tfc_object_class tfc_table_class;

/* Fails unless the table has those types, where TFC_NO_DTYPE takes any. */
TFC_NODISCARD TF_Code tfc_check_table_dtypes(const tfc_call *k, const tfc_table *table, TF_DataType key,
                                             TF_DataType value);

/* The table that an input leads to, which must have those types. It cannot change until the kernel
 * returns, except through it. */
TFC_NODISCARD TF_Code tfc_input_table(const tfc_call *k, int input, TF_DataType key_dtype, TF_DataType value_dtype,
                                      tfc_table **table);
